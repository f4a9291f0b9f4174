"""Answers a run's requests with the shim that the command uses, on the caller's own thread."""

from __future__ import annotations

import json
import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import Any, NamedTuple

from trimcheck_shim.agent import AgentTarget, barred
from trimcheck_shim.target import Target, describe, encode, explain, refusal_to_start

from . import _native
from ._bridge import logger
from ._deadlines import EventLoop, Watchdog
from ._errors import CannotRun, Inconclusive, VerifyFailed
from ._provider import environment
from ._results import Report
from ._types import Json


class Awaiter(NamedTuple):
    """The event loop of a caller who awaits the run, and the sign that they have given up."""

    loop: Any
    is_cancelled: threading.Event


class InTestRunner:
    refusals: set[str]

    def explain(self, error: BaseException) -> Json:
        """A test runner's skips and timeouts are no faults of the function, and get through."""
        if isinstance(error, Exception) or type(error).__name__ == "CancelledError":
            return explain(error, self.refusals)
        raise error


class ResidentTarget(InTestRunner, Target):
    pass


class ResidentAgent(InTestRunner, AgentTarget):
    pass


def name_of(function: Any) -> str:
    while isinstance(function, partial):
        function = function.func
    name = getattr(function, "__name__", type(function).__name__)
    return name if name.isidentifier() else "function"


def conduct(
    command: str,
    paths: list[Any],
    function: Callable[..., Any],
    options: Json,
    awaiter: Awaiter | None = None,
) -> Report:
    __tracebackhide__ = True
    if not callable(function):
        raise CannotRun(f"expected a function, not {type(function).__name__}")
    options = {key: it for key, it in options.items() if it is not None}
    promises = options.pop("options", None)
    # The run knows each function by a name alone.
    named: dict[str, Callable[..., Any]] = {}
    for key in ("counter", "convert", "restore"):
        if callable(options.get(key)):
            name = name_of(options[key])
            name = key if name in (*named, "langchain", "function") else name
            named[name], options[key] = options[key], name
    if "refusal" in options:
        kinds = options["refusal"]
        kinds = [kinds] if isinstance(kinds, (str, type)) else kinds
        options["refusal"] = [getattr(it, "__name__", it) for it in kinds]
    call: Json = {"command": command, "name": name_of(function), "paths": paths, "options": options}
    call["promises"] = None if promises is None else repr(dict(promises))

    run = _native.Run(_native.encode(call))
    try:
        declared = {} if promises is None else {"options": dict(promises)}
        answer_all(run, function, named, declared, awaiter)
    finally:
        status, text, details = run.finish()
    if status == 2 or details is None:
        raise CannotRun(text)
    report = Report(text=text, **json.loads(details))
    if status == 0:
        return report
    error = (VerifyFailed if status == 1 else Inconclusive)(text)
    error.report = report
    raise error


def requests_of(run: _native.Run, awaiter: Awaiter | None) -> Iterator[tuple[str, float]]:
    for request in iter(run.fetch, None):
        if awaiter and awaiter.is_cancelled.is_set():
            return
        if request[0]:
            yield request


def answer_all(
    run: _native.Run, function: Any, named: Json, declared: Json, awaiter: Awaiter | None
) -> None:
    def load(name: str) -> Any:
        if name not in named:
            raise CannotRun(f"expected a function, not {name!r}")
        return named[name]

    def start(settings: Json) -> Target | AgentTarget:
        if settings["op"] == "agent":
            guards.enter_context(environment(settings["environment"]))
            guards.enter_context(barred(_native.PROVIDER_HOSTS))
            return ResidentAgent(function, settings, loop.finish)
        module = sys.modules.get(getattr(function, "__module__", None) or "")
        target = ResidentTarget(module, function, settings, load, loop.finish)
        target.declared.update(declared)
        return target

    requests = requests_of(run, awaiter)
    with (
        closing(EventLoop(awaiter.loop if awaiter else None)) as loop,
        Watchdog() as watchdog,
        quiet(),
        ExitStack() as guards,
    ):
        for settings, _ in requests:
            try:
                target = start(json.loads(settings))
                run.reply(target.greeting())
            except CannotRun:
                raise
            except Exception as error:
                run.reply(refusal_to_start(error))
            break
        for line, seconds in requests:
            run.reply(watchdog.within(seconds, partial(answer, target, line)))
            loop.recover()


def answer(target: Target | AgentTarget, line: str) -> str:
    try:
        return target.answer(line.encode())
    except SystemExit as error:
        return encode({"id": json.loads(line)["id"], "error": describe(error), "refused": False})


@contextmanager
def quiet() -> Iterator[None]:
    """What trimcheck does to made-up histories is no news, and would bury the report."""
    thread = threading.get_ident()

    def is_news(record: logging.LogRecord) -> bool:
        return record.thread != thread and record.threadName != EventLoop.THREAD

    logger().addFilter(is_news)
    try:
        yield
    finally:
        logger().removeFilter(is_news)
