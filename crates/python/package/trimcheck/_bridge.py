"""Puts a call to the native code, and turns its answer into objects or an exception."""

from __future__ import annotations

import json
import math
import numbers
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from . import _errors, _native, _objects
from ._errors import InvalidOption, Unreadable
from ._recipes import follow
from ._results import Change, Edited, Violation

if TYPE_CHECKING:
    from logging import Logger

Json = dict[str, Any]


@cache
def logger() -> Logger:
    import logging  # It is slow to import, and most calls have nothing to say.

    return logging.getLogger("trimcheck")


def as_sequence(messages: Iterable[Any]) -> Sequence[Any]:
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
    if isinstance(given.get("request"), Mapping):
        members = given["request"].items()
        given["request"] = {key: [] if it is messages else it for key, it in members}
    try:
        return _native.encode(given, _objects)
    except Exception as error:
        raise InvalidOption(f"an option cannot be read: {error}") from error


def amount(value: Any, name: str) -> Any:
    if not isinstance(value, numbers.Real) or not 0 <= float(value) < math.inf:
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
        answer = _native.answer(command, messages, text, json.dumps(weighed), _objects)
        reply: Json = json.loads(answer)
        if "weigh" in reply or "origins" in reply:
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
    for change in result.changes:
        logger().info("%s: %s", command, printable(change))
    for violation in result.violations:
        logger().warning("%s: the output still has %s", command, printable(violation))
    return result


def printable(note: object) -> str:
    """A note can quote a message, which must not get to write to a terminal or forge a line."""
    text = str(note)
    return text if text.isprintable() else repr(text)[1:-1]
