"""Answers the protocol's requests (docs/protocol.md) by calling one function."""

from __future__ import annotations

import importlib
import inspect
import json
import math
import operator
import os
import re
import time
import traceback
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any

from .conversion import FRAMEWORKS, Conversion, Json, JsonLoan, NeedsRestore, ObjectLoan
from .signature import CannotStart, adapt

# Finds the function that a setting names.
Load = Callable[[str], Callable[..., Any]]
# Runs an awaitable to its end.
Finish = Callable[[Awaitable[Any]], Any]

# Quoted words and attributes, which tell what the function expects of its messages.
WORD = re.compile(r"""(?<=["'.])[A-Za-z_][\w-]*|messages_from_dict""")
LANGCHAIN_CLASS = re.compile(r"\b(AI|Base|Human|System|Tool)Message\b")
LANGCHAIN_LOADER = re.compile(r"convert_to_messages|messages_from_dict|Message\(|\bloads?\(")
OWN_REFUSAL = "trimcheck.CannotFit"
encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def describe(error: BaseException) -> str:
    """The traceback, without the frames of the shim and of the import machinery."""
    report = traceback.TracebackException.from_exception(error)
    here = os.path.dirname(__file__)
    hidden = (
        here,
        os.path.join(os.path.dirname(here), "shim.py"),
        importlib.__file__,
        "<frozen importlib",
    )
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(hidden)]
    return "".join(report.format()).rstrip()


def load_conversion(settings: Json, load: Load) -> Conversion | None:
    convert, restore = settings.get("convert"), settings.get("restore")
    if type(convert) is str and convert in FRAMEWORKS:
        if settings.setdefault("format", convert) != convert:
            raise CannotStart(f"those objects are made from the format `{convert}` alone")
        try:
            return FRAMEWORKS[convert]()
        except ImportError as error:
            raise CannotStart(f"{error}{settings['advice']['missing_package']}") from None
    convert, restore = (load(it) if type(it) is str else it for it in (convert, restore))
    if not all(callable(it) for it in (convert, restore) if it) or (restore and not convert):
        raise CannotStart("`convert` must be a function or `langchain`, and `restore` needs one")
    return Conversion(convert, restore) if convert else None


def refusal_to_start(error: Exception) -> str:
    """The greeting that says why there is no target."""
    why = str(error) if isinstance(error, CannotStart) else describe(error)
    return encode({"protocol": 1, "error": why})


def explain(error: BaseException, refusals: set[str]) -> Json:
    """The part of a reply that says what was raised."""
    for kind in type(error).__mro__:
        names = {kind.__name__, f"{kind.__module__}.{kind.__qualname__}"}
        if names & {*refusals, OWN_REFUSAL}:
            return {"refused": f"{type(error).__name__}: {error}"}
    return {"error": describe(error), **({"refused": False} if refusals else {})}


def source_of(thing: Any) -> str:
    try:
        return inspect.getsource(thing)
    except (OSError, TypeError):
        return ""


async def collect(stream: Any) -> list[Any]:
    return [item async for item in stream]


def settle(result: Any, finish: Finish) -> Any:
    """Runs an awaitable or a generator to its end."""
    if result is None or type(result) is list:
        return result
    if inspect.isawaitable(result):
        return settle(finish(result), finish)
    if hasattr(result, "__aiter__"):
        return settle(collect(result), finish)
    if isinstance(result, Iterable) and not isinstance(result, (str, bytes, Mapping)):
        return list(result)
    return result


class Target:
    """The user's function, ready to answer requests."""

    def __init__(
        self,
        module: object,
        function: Callable[..., Any],
        settings: Json,
        load: Load,
        finish: Finish,
    ) -> None:
        self.finish = finish
        declared = getattr(module, "TRIMCHECK", {})
        if not isinstance(declared, dict):
            raise CannotStart("TRIMCHECK must be a dict of settings")
        self.declared: Json = dict(declared)
        self.advice: Json = settings["advice"]
        self.refusals = {*(settings.get("refusal") or ()), *self.declared.pop("refusal", ())}
        if package := self.declared.pop("package", None):
            from importlib import metadata

            self.declared["name"] = f"{package} {metadata.version(package)}"
        given = {key: value for key, value in settings.items() if value is not None}
        settings = {"op": "trim", "unit": "tokens", **self.declared, **given}
        self.counter: Any = getattr(module, "counter", None)
        if "counter" in given:
            settings["unit"], self.counter = "counter", load(given["counter"])
        if settings["unit"] == "counter" and not callable(self.counter):
            raise CannotStart(
                f"the unit `counter` needs a function named `counter`{self.advice['no_counter']}"
            )
        self.call, parameter = adapt(function, settings)
        if parameter:
            self.declared.setdefault("about", f"the number was passed as `{parameter}`")
        self.conversion = load_conversion(settings, load)
        self.summarizes = settings["op"] == "cutoff" or bool(settings.get("summarizes"))

        own, whole = source_of(function), source_of(module)
        names_classes = bool(LANGCHAIN_CLASS.search(own)) and not LANGCHAIN_LOADER.search(own)
        self.declared.update(
            convert=None,
            restore=None,
            format=settings.get("format"),
            words=[] if self.conversion else [sorted({*WORD.findall(it)}) for it in (own, whole)],
            expects_objects=names_classes and not self.conversion,
        )

    def greeting(self) -> str:
        return encode({"protocol": 1, **self.declared})

    def answer(self, line: bytes) -> str:
        request = json.loads(line)
        reply: Json = {"id": request["id"]}
        if request["op"] == "count":
            reply.update(self.measure(request["messages"]))
        else:
            reply.update(self.trim(request, line))
        if len(reply) == 3 and None not in reply.get("keep", [None]):
            # The usual reply, which takes the encoder five times as long.
            return '{{"id":{id},"nanos":{nanos},"keep":{keep}}}'.format_map(reply)
        try:
            return encode(reply)
        except (TypeError, ValueError, RecursionError) as error:
            del reply["messages"], reply["sources"]
            return encode({**reply, "malformed": f"returned a message that is not JSON: {error}"})

    def measure(self, messages: list[Json]) -> Json:
        try:
            if self.conversion:
                messages = list(map(self.conversion.convert, messages))
            total = settle(self.counter(messages), self.finish)
        except Exception as error:
            return {"error": describe(error)}
        try:
            if total >= 0:
                return {"count": math.ceil(total)}
        except (TypeError, ValueError, OverflowError):
            pass
        return {"error": f"the counter returned {total!r:.80}, not a count for the whole list"}

    def trim(self, request: Json, line: bytes) -> Json:
        try:
            loan: JsonLoan | ObjectLoan = (
                ObjectLoan(line, self.conversion, self.summarizes)
                if self.conversion
                else JsonLoan(request["messages"], line)
            )
        except Exception as error:
            return {"unusable": f"{self.culprit(line)}\n{describe(error)}"}
        is_cutoff = request["op"] == "cutoff"
        number = request["keep" if is_cutoff else "budget"]
        weight = request.get("weight")
        count = (lambda message: weight * loan.count(message)) if weight else loan.count
        start = time.perf_counter_ns()
        try:
            result = settle(self.call(loan.given, number, count), self.finish)
        except (SystemExit, KeyboardInterrupt):
            raise
        except BaseException as error:
            return {"nanos": time.perf_counter_ns() - start, **self.explain(error)}
        reply: Json = {"nanos": time.perf_counter_ns() - start}

        if result is None or isinstance(result, list):
            reply.update(self.trace(loan, result))
        elif is_cutoff and hasattr(result, "__index__") and not isinstance(result, bool):
            index = operator.index(result)
            reply.update({"cutoff": index} if index >= 0 else {"malformed": f"returned {index}"})
        else:
            hint = self.advice["index_for_trim"] if type(result) is int else ""
            reply["malformed"] = f"returned a value of type {type(result).__name__}{hint}"
        return reply

    def culprit(self, line: bytes) -> str:
        """Names the first message that `convert` fails on."""
        for message in json.loads(line)["messages"]:
            shown = f"{encode(message):.300}"
            try:
                if self.conversion:
                    self.conversion.convert(message)
            except Exception:
                return f"this message could not be converted{self.advice['unconverted']}: {shown}"
        return "a converted message could not be restored:"

    def trace(self, loan: JsonLoan | ObjectLoan, result: list[Any] | None) -> Json:
        try:
            reply, is_changed = loan.trace(loan.given if result is None else result)
        except NeedsRestore as error:
            return {"unusable": f"{error}{self.advice['no_restore']}"}
        except Exception as error:
            return {"malformed": f"returned what cannot be restored: {error!r}"}
        if result is None and not is_changed:
            reply["silent"] = True
        elif result is not None and result is not loan.given and is_changed:
            reply["mutated"] = True
        return reply

    def explain(self, error: BaseException) -> Json:
        return explain(error, self.refusals)
