"""Shows the caller's objects as plain values, and makes others like them.

No framework is imported here unless one of its objects is at hand.
"""

from __future__ import annotations

import copy
import numbers
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import cache
from typing import Any

from ._errors import Unreadable

# The application's own data, which may be anything, and is never sent to a model.
UNSENT = {
    "langchain_core.messages": ("artifact", "response_metadata", "usage_metadata"),
    "pydantic_ai.messages": ("metadata", "usage", "failed_attempts", "retry"),
}


@cache
def family_of(kind: type) -> str:
    """The module of the framework's class that it is or derives from, if it is one of interest."""
    known = (*UNSENT, "langchain_core.tools")
    modules = (base.__module__ for base in kind.__mro__)
    return next((it for module in modules for it in known if module.startswith(it)), "")


def view(value: Any) -> Any:
    """A dict, a list or a scalar that stands for `value`. What is inside it is left as it is."""
    kind: type = type(value)
    if kind is dict or kind is list:
        return value
    family = family_of(kind)
    if family == "langchain_core.tools":
        from langchain_core.utils.function_calling import convert_to_openai_tool

        return convert_to_openai_tool(value)
    if (fields := fields_of(value)) is not None:
        for name in UNSENT.get(family, ()):
            fields.pop(name, None)
        return fields
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Enum):
        return view(value.value)
    if isinstance(value, (bytearray, memoryview)):
        return bytes(value)
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if isinstance(value, Iterator):
        raise TypeError(f"reading its {kind.__name__} would use that up; make it a list")
    if isinstance(value, Collection) and kind.__module__ in ("builtins", "collections"):
        return list(value)
    if isinstance(value, (list, tuple)):
        return list(value)
    is_record = kind.__str__ is object.__str__ and not callable(value)
    public = {k: v for k, v in getattr(value, "__dict__", {}).items() if not k.startswith("_")}
    return public if is_record and public else str(value)


@cache
def dumped_otherwise(model: Any) -> tuple[set[str], list[str]]:
    """The fields that a pydantic model leaves out of its JSON, and those that it computes."""
    hidden = {name for name, field in model.model_fields.items() if field.exclude}
    return hidden, list(model.model_computed_fields)


@cache
def plan(kind: type) -> tuple[set[str], set[str] | None] | None:
    """How the native code may read a pydantic model without `view`, if it may.

    It has the fields to leave out, and those to show even if empty. If that is None, all are
    that were given.
    """
    family = family_of(kind)
    is_plain = is_model(kind) and hasattr(kind, "__pydantic_fields_set__")
    if not is_plain or family == "langchain_core.tools":
        return None
    hidden, computed = dumped_otherwise(kind)
    always = {"content"} if family == "langchain_core.messages" else None
    return None if computed else ({*hidden, *UNSENT.get(family, ())}, always)


def is_model(kind: type) -> bool:
    return hasattr(kind, "model_fields") and hasattr(kind, "model_dump")


def fields_of(value: Any) -> dict[str, Any] | None:
    """Those of a pydantic model, a dataclass or a named tuple."""
    kind: type = type(value)
    if is_model(kind):
        given = value.model_fields_set
        own = {**value.__dict__, **(value.model_extra or {})}
        hidden, computed = dumped_otherwise(kind)
        own = {name: it for name, it in own.items() if name not in hidden and (name in given or it)}
        return own | {name: getattr(value, name) for name in computed} if computed else own
    names = getattr(kind, "__dataclass_fields__", None) or getattr(kind, "_fields", None)
    if names is None:
        return None
    fields = ((name, getattr(value, name, None)) for name in names if not name.startswith("_"))
    return {name: it for name, it in fields if it is not None}


def unreadable(index: int, cause: Exception) -> Unreadable:
    error = Unreadable(f"message {index} cannot be read: {cause}")
    error.index, error.__cause__ = index, cause
    return error


def own_key(members: Mapping[Any, Any], key: str) -> Any:
    """JSON has only strings for keys."""
    return key if key in members else next((it for it in members if str(it) == key), key)


def child(value: Any, step: str | int) -> Any:
    inner = view(value)
    return inner[step if isinstance(step, int) else own_key(inner, step)]


def edited(original: Any, changes: dict[str, Any], removed: list[str]) -> Any:
    """A copy of `original` with these members set, and those removed."""
    if isinstance(original, Mapping):
        result = copy.copy(original) if isinstance(original, dict) else dict(original)
        result.update({own_key(original, key): it for key, it in changes.items()})
        for key in removed:
            del result[own_key(original, key)]
        return result
    twin = copy_with(original, changes, removed)
    if holds(twin, changes):
        return twin
    return edited(view(original), changes, removed)  # A computed field cannot be set.


def holds(value: Any, members: dict[str, Any]) -> bool:
    """Whether a class has kept what it was given. It may have turned a dict into an object."""
    shown = view(value)
    given = ((shown.get(key), it) for key, it in members.items() if it)
    return all(kept == it if isinstance(it, str) else kept is not None for kept, it in given)


def copy_with(original: Any, changes: dict[str, Any], removed: list[str]) -> Any:
    changes = {**dict.fromkeys(removed), **changes}
    if hasattr(original, "model_copy"):
        model = original.model_copy(update=changes)
        model.model_fields_set.difference_update(removed)
        return model
    if hasattr(original, "_replace"):
        return original._replace(**changes)
    twin = copy.copy(original)
    for name, it in changes.items():
        object.__setattr__(twin, name, it)  # It may be frozen.
    return twin


def like(neighbour: Any, members: dict[str, Any]) -> Any:
    """A new message or part of the same type as `neighbour`, if that type can hold it.

    The SDKs have classes only for what a model says, and take the rest as dicts.
    """
    kind: type = type(neighbour)
    if family_of(kind) == "langchain_core.messages":
        from langchain_core.messages import convert_to_messages

        return convert_to_messages([members])[0]
    if family_of(kind) == "pydantic_ai.messages":
        from pydantic_ai.messages import ModelMessagesTypeAdapter as Adapter

        if "part_kind" not in members:
            return Adapter.validate_python([members])[0]
        return Adapter.validate_python([{"kind": "request", "parts": [members]}])[0].parts[0]
    # A class for one role may have a base for all.
    for base in () if isinstance(neighbour, (Mapping, str)) else kind.__mro__[:2]:
        with suppress(Exception):  # A class refuses in its own way.
            if holds(made := base(**members), members):
                return made
    return members
