"""Lends a function its messages, as JSON or in its own type, and traces what it returns."""

from __future__ import annotations

import json
import marshal
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

Json = dict[str, Any]
State = tuple[tuple[str, str], ...]


class NeedsRestore(Exception):
    """The function returned an object that only the user can turn into JSON."""


class Conversion(NamedTuple):
    """From a message to the user's own type, and back."""

    convert: Callable[[Json], Any]
    restore: Callable[[Any], Json] | None


def langchain() -> Conversion:
    from langchain_core.messages import message_to_dict, messages_from_dict

    return Conversion(lambda message: messages_from_dict([message])[0], message_to_dict)


def pydantic_ai() -> Conversion:
    from pydantic_ai.messages import ModelMessagesTypeAdapter as Adapter

    return Conversion(
        lambda message: Adapter.validate_json(json.dumps([message]))[0],
        lambda item: json.loads(Adapter.dump_json([item]))[0],
    )


# Each is made from the format of its name.
FRAMEWORKS = {"langchain": langchain, "pydantic-ai": pydantic_ai}


def characters(value: object) -> int:
    if isinstance(value, str):
        return len(value)
    if isinstance(value, dict):
        return sum(map(characters, value.values()))
    return sum(map(characters, value)) if isinstance(value, (list, tuple)) else 0


def count(message: object) -> int:
    """The cost of one message, by the same formula as the harness."""
    return 1 + characters(message) // 100


def fingerprint(messages: list[Json]) -> bytes | None:
    """The same only if nothing was edited. It also changes if a part has gained a reference."""
    try:
        return marshal.dumps(messages, 4)
    except ValueError:
        return None


class JsonLoan:
    """The messages of one request, lent as they were parsed."""

    count = staticmethod(count)

    def __init__(self, messages: list[Json], line: bytes) -> None:
        self.given, self.line = messages, line
        self.originals, self.before = messages.copy(), fingerprint(messages)

    def trace(self, result: list[Any]) -> tuple[Json, bool]:
        """The reply for what the function returned, and whether it changed what it was lent."""
        given, originals = self.given, self.originals
        untouched = fingerprint(given) == self.before and all(map(operator.is_, given, originals))
        index_of = dict(zip(map(id, originals), range(len(originals))))
        sources = list(map(index_of.get, map(id, result)))
        if untouched and None not in sources:
            return {"keep": sources}, False
        pristine = originals if untouched else json.loads(self.line)["messages"]
        is_selection = all(i is not None and originals[i] == pristine[i] for i in sources)
        reply = {"keep": sources} if is_selection else {"messages": result, "sources": sources}
        return reply, not untouched and given != pristine


def texts_in(value: object, path: str, seen: set[int]) -> Iterator[tuple[str, str]]:
    """Every text that an object holds, however deep, with the way to it."""
    if isinstance(value, str):
        yield path, value
    elif id(value) not in seen and not callable(value):
        seen.add(id(value))
        if isinstance(value, (list, tuple)):
            inner: Mapping[Any, Any] = dict(enumerate(value))
        elif isinstance(value, Mapping):
            inner = value
        else:
            kinds = type(value).__mro__
            slots = [name for kind in kinds for name in vars(kind).get("__slots__", ())]
            inner = {name: getattr(value, name, None) for name in slots if name[:2] != "__"}
            inner = {**inner, **getattr(value, "__dict__", {})}
        for key, item in inner.items():
            yield from texts_in(item, f"{path}.{key}", seen)


class ObjectLoan:
    """The messages of one request, lent as the user's own objects."""

    def __init__(self, line: bytes, conversion: Conversion, summarizes: bool) -> None:
        self.restore, self.summarizes = conversion.restore, summarizes
        self.messages: list[Json] = json.loads(line)["messages"]
        self.given = [conversion.convert(message) for message in json.loads(line)["messages"]]
        self.originals = self.given.copy()
        self.index_of = {id(item): index for index, item in enumerate(self.originals)}
        self.before = [self.state(item) for item in self.originals]
        # A copy is known again only if no other message looks the same as an object.
        self.equal_to: dict[State, int | None] = {}
        for index, state in enumerate(self.before):
            other = self.equal_to.setdefault(state, index)
            if other is None or self.messages[other] != self.messages[index]:
                self.equal_to[state] = None

    def state(self, item: object) -> State:
        if self.restore:
            return (("", json.dumps(self.restore(item), sort_keys=True, default=repr)),)
        return tuple(texts_in(item, "", set()))

    def unchanged(self, item: object) -> int | None:
        """The message that it still is, or is a copy of. A framework may have added notes to it."""
        index, state = self.index_of.get(id(item)), self.state(item)
        if index is not None and {*self.before[index]} <= {*state}:
            return index
        return self.equal_to.get(state) if index is None else None

    def count(self, item: object) -> int:
        if (index := self.unchanged(item)) is not None:
            return count(self.messages[index])
        return count(self.restore(item) if self.restore else [text for _, text in self.state(item)])

    def trace(self, result: list[Any]) -> tuple[Json, bool]:
        """The reply for what the function returned, and whether it changed what it was lent."""
        is_changed = list(map(id, self.given)) != list(map(id, self.originals)) or any(
            self.unchanged(item) is None for item in self.originals
        )
        sources = [self.index_of.get(id(item)) for item in result]
        equals = [self.unchanged(item) for item in result]
        if sources == equals and None not in sources:
            return {"keep": sources}, is_changed
        unknown = [item for item, equal in zip(result, equals) if equal is None]
        if self.restore or not unknown:
            restore = self.restore or dict
            pairs = zip(result, equals)
            messages = [restore(item) if at is None else self.messages[at] for item, at in pairs]
            return {"messages": messages, "sources": sources}, is_changed
        if self.summarizes and len(unknown) == 1 and self.is_summary(unknown[0]):
            return {"keep": equals}, is_changed
        how = "copied" if self.state(unknown[0]) in self.equal_to else "new or edited"
        raise NeedsRestore(f"the function returned a {how} {type(unknown[0]).__name__}")

    def is_summary(self, item: object) -> bool:
        """A copy would equal a message, or if edited begin with a marker or hold a call's id."""
        state = self.state(item)
        ids = {text for old in self.before for _, text in old if re.search(r"\d", text)}
        is_old = state in self.equal_to or any(
            re.match(r"\[m\d+\]", text) or text in ids for _, text in state
        )
        return id(item) not in self.index_of and not is_old
