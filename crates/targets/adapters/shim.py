"""Serves one Python function over trimcheck's JSON-lines protocol (docs/protocol.md).

Run as `python shim.py SETTINGS_JSON`. Standard library only, Python 3.9 or later.
"""

from __future__ import annotations

import ast
import importlib
import importlib.util
import inspect
import json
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

sys.dont_write_bytecode = True

import shim_conversion  # noqa: E402
from shim_conversion import Conversion, Json, JsonLoan, NeedsRestore, ObjectLoan  # noqa: E402
from shim_signature import CannotStart, adapt  # noqa: E402

# Quoted words and attributes, which tell what the function expects of its messages.
WORD = re.compile(r"""(?<=["'.])[A-Za-z_][\w-]*|messages_from_dict""")
LANGCHAIN_CLASS = re.compile(r"\b(AI|Base|Human|System|Tool)Message\b")
LANGCHAIN_LOADER = re.compile(r"convert_to_messages|messages_from_dict|Message\(|\bloads?\(")
encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def describe(error: BaseException) -> str:
    """The traceback, without the frames of the shim and of the import machinery."""
    report = traceback.TracebackException.from_exception(error)
    hidden = (__file__.removesuffix(".py"), importlib.__file__, "<frozen importlib")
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


def load_conversion(settings: Json) -> Conversion | None:
    convert, restore = settings.get("convert"), settings.get("restore")
    if convert == "langchain":
        if settings.setdefault("format", "langchain") != "langchain":
            raise CannotStart("LangChain's objects are made from the format `langchain` alone")
        try:
            return shim_conversion.langchain()
        except ImportError as error:
            raise CannotStart(f"{error}{settings['advice']['missing_package']}") from None
    convert, restore = (
        load(it, settings)[1] if type(it) is str else it for it in (convert, restore)
    )
    if not all(callable(it) for it in (convert, restore) if it) or (restore and not convert):
        raise CannotStart("`convert` must be a function or `langchain`, and `restore` needs one")
    return Conversion(convert, restore) if convert else None


def source_of(thing: Any) -> str:
    try:
        return inspect.getsource(thing)
    except (OSError, TypeError):
        return ""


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
        given = {key: value for key, value in settings.items() if value is not None}
        settings = {"op": "trim", "unit": "tokens", **self.declared, **given}
        self.counter: Any = getattr(module, "counter", None)
        if "counter" in given:
            settings["unit"], self.counter = "counter", load(given["counter"], settings)[1]
        if settings["unit"] == "counter" and not callable(self.counter):
            raise CannotStart(
                f"the unit `counter` needs a function named `counter`{self.advice['no_counter']}"
            )
        self.call, parameter = adapt(function, settings)
        if parameter:
            self.declared.setdefault("about", f"the number was passed as `{parameter}`")
        self.conversion = load_conversion(settings)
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
            del reply["messages"], reply["sources"]
            return encode({**reply, "malformed": f"returned a message that is not JSON: {error}"})

    def measure(self, messages: list[Json]) -> Json:
        try:
            if self.conversion:
                messages = list(map(self.conversion.convert, messages))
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
            result = settle(self.call(loan.given, number, count))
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
        for kind in type(error).__mro__:
            if self.refusals & {kind.__name__, f"{kind.__module__}.{kind.__qualname__}"}:
                return {"refused": f"{type(error).__name__}: {error}"}
        return {"error": describe(error), **({"refused": False} if self.refusals else {})}


def take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Moves the protocol off descriptors 0 and 1, where the target may read or print."""
    requests, replies = open(os.dup(0), "rb", 1 << 16), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, replies


def main() -> None:
    requests, replies = take_pipes()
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
