"""Serves one Python function over trimcheck's JSON-lines protocol (docs/protocol.md).

Run as `python shim.py SETTINGS_JSON`. Standard library only, Python 3.9 or later.
"""

from __future__ import annotations

import ast
import importlib
import importlib.util
import inspect
import json
import marshal
import math
import operator
import os
import re
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO

Json = dict[str, Any]
Parameter = inspect.Parameter

COUNTER_NAME = re.compile(r"^count(_|$)|counter|cost|measure|estimat|_(fn|func|function)$")
encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


class CannotStart(Exception):
    """The target cannot be called as asked; the message says what to change."""


def characters(value: object) -> int:
    if isinstance(value, str):
        return len(value)
    if isinstance(value, dict):
        return sum(map(characters, value.values()))
    return sum(map(characters, value)) if isinstance(value, (list, tuple)) else 0


def count(message: object) -> int:
    """The cost of one message, by the same formula as the harness."""
    return 1 + characters(message) // 100


def describe(error: BaseException) -> str:
    """The traceback, without the frames of this file and of the import machinery."""
    report = traceback.TracebackException.from_exception(error)
    hidden = (__file__, importlib.__file__, "<frozen importlib")
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(hidden)]
    return "".join(report.format()).rstrip()


@cache
def import_file(path: Path, is_preset: bool) -> ModuleType:
    """Imports a file so that its relative, sibling and package imports all resolve."""
    tree = ast.parse(path.read_bytes(), str(path))
    dots = max((n.level for n in ast.walk(tree) if isinstance(n, ast.ImportFrom)), default=0)
    root = path.parents[min(dots, len(path.parents) - 1)]
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent

    # A file named after a package that it imports, such as litellm.py, must not hide it.
    name = path.stem.replace(".", "_")
    namesake = None if name in sys.modules else importlib.util.find_spec(name)
    taken = name in sys.modules or (namesake is not None and namesake.origin != str(path))
    if not is_preset:
        for folder in (Path.cwd(), root):
            hides = taken and folder == path.parent
            sys.path.insert(len(sys.path) if hides else 0, str(folder))
        sys.path.append(str(path.parent))
    if dots:
        parts = path.relative_to(root).with_suffix("").parts
        return importlib.import_module(".".join(part for part in parts if part != "__init__"))

    # Without relative imports the package's __init__.py, and all that it needs, can stay unread.
    spec = importlib.util.spec_from_file_location(f"_trimcheck_{name}" if taken else name, path)
    if spec is None or spec.loader is None:
        raise CannotStart(f"{path} is not a Python file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def load(reference: str, settings: Json) -> tuple[ModuleType, Callable[..., Any]]:
    """Resolves `WHERE:FUNC`, where FUNC may be dotted."""
    where, _, dotted = reference.rpartition(":")
    if not where or not dotted:
        raise CannotStart(f"expected FILE:FUNCTION or MODULE:FUNCTION, got {reference!r}")
    is_file = where.endswith(".py") or "/" in where or os.sep in where
    if is_file and not os.path.isfile(where):
        raise CannotStart(f"no such file: {where}")
    sys.argv = [where]
    try:
        if is_file:
            is_preset = bool(settings.get("preset")) and reference == settings["target"]
            module = import_file(Path(where).resolve(), is_preset)
        else:
            sys.path.insert(0, os.getcwd())
            module = importlib.import_module(where)
    except ImportError as error:
        install = settings.get("install")
        cause = f"{error}\nInstall it with: {install}" if install else describe(error)
        raise CannotStart(
            f"{sys.executable} cannot import what {Path(where).name} needs"
            f"{settings['advice']['missing_package']}:\n{cause}"
        ) from None
    except (Exception, SystemExit) as error:
        raise CannotStart(f"importing {where} failed:\n{describe(error)}") from None

    found: Any = module
    for name in dotted.split("."):
        if not hasattr(found, name):
            known = [key for key, value in vars(found).items() if inspect.isroutine(value)]
            listing = ", ".join(key for key in known if not key.startswith("__")) or "none"
            raise CannotStart(f"{where} has no {dotted}; the functions there are: {listing}")
        if inspect.isclass(found) and inspect.isfunction(inspect.getattr_static(found, name, None)):
            try:
                found = found()
            except Exception as error:
                raise CannotStart(
                    f"{dotted} needs an instance, but {found.__name__}() failed: {error}\n"
                    f"Make one in the module, and name it: {where}:instance.{name}"
                ) from None
        found = getattr(found, name)
    if not callable(found) or inspect.isclass(found):
        raise CannotStart(f"{reference} is not a function or a Class.method")
    return module, found


def can_take(role: str, parameter: Parameter) -> bool:
    """Whether a parameter is meant for this argument, and is not some other setting."""
    default = parameter.default
    if role == "messages":
        return True
    if default is Parameter.empty:
        others = ("str", "bool", "int", "float") if role == "count" else ("str", "bool")
        return getattr(parameter.annotation, "__name__", parameter.annotation) not in others
    is_counter = callable(default) or (
        default is None and bool(COUNTER_NAME.search(parameter.name))
    )
    if role == "count":
        return is_counter
    is_number = isinstance(default, (int, float)) and not isinstance(default, bool)
    return is_number or (default is None and not is_counter and parameter.name != "model")


def assign(signature: inspect.Signature, roles: list[str]) -> list[str | None] | None:
    """For each role, the keyword to pass it by (None: by position); None if they don't fit."""
    parameters = list(signature.parameters.values())
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    # Required parameters are served first, wherever they stand.
    free = named[:1] + sorted(named[1:], key=lambda p: p.default is not p.empty)
    keywords: list[str | None] = []
    for position, role in enumerate(roles):
        match = next((p for p in free if can_take(role, p)), None)
        if match is not None:
            free.remove(match)
            in_place = parameters.index(match) == position and match.kind != match.KEYWORD_ONLY
            keywords.append(None if in_place and not any(keywords) else match.name)
        elif any(p.kind == p.VAR_POSITIONAL for p in parameters[: position + 1]):
            keywords.append(None)
        else:
            return None
    try:
        signature.bind(*[None] * keywords.count(None), **{key: None for key in keywords if key})
    except TypeError:
        return None
    return keywords


def adapt(
    function: Callable[..., Any], name: str, op: str, unit: str, by_arity: list[str]
) -> Callable[..., Any]:
    """Returns `call(messages, number)`, or explains which setting suits the signature."""
    all_roles = ["messages", "keep" if op == "cutoff" else "budget", "count"]
    arities = [{"tokens": 3, "none": 1}.get(unit, 2)]
    if op == "cutoff" and unit == "tokens":
        arities.append(2)  # `keep` is in messages, so a cutoff can do without `count`.
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):  # Native functions may have no signature to read.
        return lambda messages, number: function(*(messages, number, count)[: arities[0]])
    fitting = {n: keys for n in (3, 2, 1) if (keys := assign(signature, all_roles[:n]))}
    keywords = next((fitting[n] for n in arities if n in fitting), None)
    if keywords is None:
        advice = by_arity[max(fitting, default=0)]
        wanted = ", ".join(all_roles[: arities[0]])
        given = ", ".join(signature.parameters)
        raise CannotStart(f"{name}({given}) cannot be called as {name}({wanted}).{advice}")
    by_position = keywords.count(None)
    by_keyword = [(key, index) for index, key in enumerate(keywords) if key]

    def call(messages: list[Json], number: int | None) -> Any:
        values = (messages, number, count)
        return function(*values[:by_position], **{key: values[i] for key, i in by_keyword})

    return call


@cache
def event_loop() -> Any:
    """One loop for all calls, made late because importing asyncio is slow."""
    import asyncio

    return asyncio.new_event_loop()


async def collect(stream: Any) -> list[Any]:
    return [item async for item in stream]


def settle(result: Any) -> Any:
    """Runs an awaitable or a generator to its end."""
    if result is None or type(result) is list:
        return result
    if inspect.isawaitable(result):
        return settle(event_loop().run_until_complete(result))
    if hasattr(result, "__aiter__"):
        return settle(collect(result))
    if isinstance(result, Iterable) and not isinstance(result, (str, bytes, Mapping)):
        return list(result)
    return result


def fingerprint(messages: list[Json]) -> bytes | None:
    """A cheap way to notice edits. Version 2 of marshal does not depend on reference counts."""
    try:
        return marshal.dumps(messages, 2)
    except ValueError:
        return None


class Target:
    """The user's function, ready to answer requests."""

    def __init__(self, settings: Json) -> None:
        module, function = load(settings["target"], settings)
        declared = getattr(module, "TRIMCHECK", {})
        if not isinstance(declared, dict):
            raise CannotStart("TRIMCHECK must be a dict of settings")
        self.declared: Json = dict(declared)
        self.advice: Json = settings["advice"]
        self.refusals = {*(settings.get("refusal") or ()), *self.declared.pop("refusal", ())}
        if package := self.declared.pop("package", None):
            from importlib import metadata

            self.declared["name"] = f"{package} {metadata.version(package)}"
        unit = settings.get("unit") or self.declared.get("unit", "tokens")
        self.counter: Any = getattr(module, "counter", None)
        if settings.get("counter"):
            unit, self.counter = "counter", load(settings["counter"], settings)[1]
        if unit == "counter" and not callable(self.counter):
            raise CannotStart(
                f"the unit `counter` needs a function named `counter`{self.advice['no_counter']}"
            )
        op = settings.get("op") or self.declared.get("op", "trim")
        name = settings["target"].rpartition(":")[2]
        self.call = adapt(function, name, op, unit, self.advice["by_arity"])

    def answer(self, line: bytes) -> str:
        request = json.loads(line)
        reply: Json = {"id": request["id"]}
        if request["op"] == "count":
            reply.update(self.measure(request["messages"]))
        else:
            reply.update(self.trim(request, line))
        try:
            return encode(reply)
        except (TypeError, ValueError, RecursionError) as error:
            del reply["messages"]
            return encode({**reply, "malformed": f"returned a message that is not JSON: {error}"})

    def measure(self, messages: list[Json]) -> Json:
        try:
            total = settle(self.counter(messages))
        except Exception as error:
            return {"error": describe(error)}
        try:
            if total >= 0:
                return {"count": math.ceil(total)}
        except (TypeError, ValueError, OverflowError):
            pass
        return {"error": f"the counter returned {total!r:.80}, not a count for the whole list"}

    def trim(self, request: Json, line: bytes) -> Json:
        given = request["messages"]
        originals = given.copy()
        before = fingerprint(given)
        is_cutoff = request["op"] == "cutoff"
        start = time.perf_counter_ns()
        try:
            result = settle(self.call(given, request["keep" if is_cutoff else "budget"]))
        except (SystemExit, KeyboardInterrupt):
            raise
        except BaseException as error:
            return {"nanos": time.perf_counter_ns() - start, **self.explain(error)}
        reply: Json = {"nanos": time.perf_counter_ns() - start}

        untouched = fingerprint(given) == before and all(map(operator.is_, given, originals))
        pristine = originals if untouched else json.loads(line)["messages"]
        if result is None:
            result = given
        elif result is not given and not untouched and given != pristine:
            reply["mutated"] = True

        if isinstance(result, list):
            index_of = {id(m): i for i, m in enumerate(originals) if untouched or m == pristine[i]}
            keep = [index_of.get(id(message)) for message in result]
            reply.update({"messages": result} if None in keep else {"keep": keep})
        elif is_cutoff and hasattr(result, "__index__") and not isinstance(result, bool):
            index = operator.index(result)
            reply.update({"cutoff": index} if index >= 0 else {"malformed": f"returned {index}"})
        else:
            hint = self.advice["index_for_trim"] if type(result) is int else ""
            reply["malformed"] = f"returned a value of type {type(result).__name__}{hint}"
        return reply

    def explain(self, error: BaseException) -> Json:
        for kind in type(error).__mro__:
            if self.refusals & {kind.__name__, f"{kind.__module__}.{kind.__qualname__}"}:
                return {"refused": f"{type(error).__name__}: {error}"}
        return {"error": describe(error)}


def take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Moves the protocol off descriptors 0 and 1, where the target may read or print."""
    requests, replies = open(os.dup(0), "rb", 1 << 16), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, replies


def main() -> None:
    requests, replies = take_pipes()
    sys.dont_write_bytecode = True
    # The presets beside this file are named after the packages that they import.
    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]

    def send(text: str) -> None:
        replies.write(text.encode() + b"\n")
        replies.flush()

    requests.readline()
    try:
        target = Target(json.loads(sys.argv[1]))
        send(encode({"protocol": 1, **target.declared}))
    except Exception as error:
        why = str(error) if isinstance(error, CannotStart) else describe(error)
        send(encode({"protocol": 1, "error": why}))
        sys.exit(2)
    for line in requests:
        send(target.answer(line))


if __name__ == "__main__":
    main()
