"""Serves one Python function over trimcheck's JSON-lines protocol (docs/protocol.md).

Run as `python shim.py SETTINGS_JSON`. Standard library only, Python 3.9 or later.
"""

from __future__ import annotations

import ast
import importlib
import importlib.util
import inspect
import json
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO

sys.dont_write_bytecode = True

from trimcheck_shim.conversion import Json  # noqa: E402
from trimcheck_shim.signature import CannotStart  # noqa: E402
from trimcheck_shim.target import Target, describe, refusal_to_start  # noqa: E402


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


@cache
def event_loop() -> Any:
    """One loop for all calls, made late because importing asyncio is slow."""
    import asyncio

    return asyncio.new_event_loop()


def start(settings: Json, guards: ExitStack) -> Any:
    def finish(awaitable: Any) -> Any:
        return event_loop().run_until_complete(awaitable)

    if settings.get("op") == "agent":
        from trimcheck_shim.agent import AgentTarget, barred

        guards.enter_context(barred(settings["barred_hosts"]))
        return AgentTarget(load(settings["target"], settings)[1], settings, finish)
    module, function = load(settings["target"], settings)
    return Target(module, function, settings, lambda name: load(name, settings)[1], finish)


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
    settings = json.loads(sys.argv[1])
    os.environ.update(LANGSMITH_TRACING_V2="false", LANGSMITH_TRACING="false")
    with ExitStack() as guards:
        try:
            target = start(settings, guards)
            send(target.greeting())
        except Exception as error:
            send(refusal_to_start(error))
            sys.exit(2)
        for line in requests:
            send(target.answer(line))


if __name__ == "__main__":
    main()
