"""Puts a call to the native code, and turns its answer into objects or an exception."""

from __future__ import annotations

import sys

from . import _errors, _native
from ._errors import InvalidOption, Unreadable
from ._results import Change, Edited, Violation

# What a plain trim does not need is imported where it is used. See `_types`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from logging import Logger
    from typing import Any

    from ._types import Json

INFO = 20  # As in `logging`.


def logger() -> Logger:
    import logging

    return logging.getLogger("trimcheck")


def as_sequence(messages: Iterable[Any]) -> Sequence[Any]:
    if isinstance(messages, list):
        return messages
    from collections import deque
    from collections.abc import Iterable, Mapping, Sequence

    if isinstance(messages, (Mapping, str, bytes)) or not isinstance(messages, Iterable):
        hint = "; pass the rest of a request as `request`" if isinstance(messages, Mapping) else ""
        raise Unreadable(f"expected a list of messages, not {type(messages).__name__}{hint}")
    # A sequence is not copied, so that only its ends need be touched. A deque is slow to index.
    if isinstance(messages, Sequence) and not isinstance(messages, deque):
        return messages
    return list(messages)


def encode(options: Json, messages: Sequence[Any]) -> str:
    given = {name: it for name, it in options.items() if it is not None}
    for name in given.keys() & {"counter", "count"}:
        if not callable(given[name]):
            raise InvalidOption(f"{name}: expected a function")
        given[name] = True
    if hasattr(given.get("request"), "items"):
        members = given["request"].items()
        given["request"] = {key: [] if it is messages else it for key, it in members}
    try:
        return _native.encode(given)
    except Exception as error:
        raise InvalidOption(f"an option cannot be read: {error}") from error


def amount(value: Any, name: str) -> Any:
    from numbers import Real

    if not isinstance(value, Real) or not 0 <= float(value) < float("inf"):
        raise InvalidOption(f"{name}: it returned {value!r:.80}, not a number of tokens")
    return value


def weigher(options: Json) -> Callable[[list[Any]], Any]:
    """`count` is asked once for each message."""
    if options.get("count") is None:
        return lambda messages: amount(options["counter"](messages), "counter")
    known: dict[int, tuple[Any, Any]] = {}

    def cost(message: Any) -> Any:
        if id(message) not in known:
            known[id(message)] = message, amount(options["count"](message), "count")
        return known[id(message)][1]

    return lambda messages: sum(map(cost, messages))


def call(command: str, messages: Sequence[Any], options: Json) -> Json:
    text, weigh = encode(options, messages), weigher(options)
    weighed: list[Any] = []
    while True:
        reply = _native.answer(command, messages, text, _native.encode(weighed))
        if "runs" in reply:
            reply["origins"] = [index for run in reply["runs"] for index in range(*run)]
            reply["messages"] = [messages[index] for index in reply["origins"]]
        elif "weigh" in reply or "origins" in reply:
            from ._recipes import follow

            reply["messages"] = follow(reply["messages"], messages)
        if "error" in reply:
            error = getattr(_errors, reply["error"])(reply["message"])
            vars(error).update(reply["attributes"])
            raise error
        if "weigh" not in reply:
            return reply
        weighed.append([reply["weigh"], float(weigh(reply["messages"]))])


def edited_list(command: str, reply: Json) -> Edited[Any]:
    result = Edited(reply["messages"])
    result.origins = reply["origins"]
    result.changes = [Change(**it) for it in reply["changes"]]
    result.violations = [Violation(**it) for it in reply["violations"]]
    # Until `logging` is imported, nobody can have asked to see these.
    if "logging" in sys.modules and (log := logger()).isEnabledFor(INFO):
        for change in result.changes:
            log.info("%s: %s", command, printable(change))
    for violation in result.violations:
        logger().warning("%s: the output still has %s", command, printable(violation))
    return result


def printable(note: object) -> str:
    """A note can quote a message, which must not get to write to a terminal or forge a line."""
    text = str(note)
    return text if text.isprintable() else repr(text)[1:-1]
