"""Answers the protocol's requests by giving a whole agent its prompts."""

from __future__ import annotations

import inspect
import json
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from .conversion import Json
from .signature import CannotStart
from .target import Finish, encode, explain, settle


class Prompts(list[str]):
    """Counts the prompts that a loop has taken, which tells the turn that an error came in."""

    taken = 0

    def __iter__(self) -> Iterator[str]:
        for nth, prompt in enumerate(super().__iter__(), 1):
            self.taken = max(self.taken, nth)
            yield prompt


@contextmanager
def barred(hosts: Sequence[str]) -> Iterator[None]:
    """A client that was made earlier, or given its URL, would reach the real provider."""
    resolve = socket.getaddrinfo

    def guarded(host: Any, *rest: Any, **options: Any) -> Any:
        name = host.decode() if isinstance(host, bytes) else host
        if name in hosts:
            raise socket.gaierror(f"trimcheck keeps the agent from {name}")
        return resolve(host, *rest, **options)

    socket.getaddrinfo = guarded
    try:
        yield
    finally:
        socket.getaddrinfo = resolve


class AgentTarget:
    """The user's function of a list of prompts, ready to answer requests."""

    def __init__(self, function: Callable[..., Any], settings: Json, finish: Finish) -> None:
        try:
            inspect.signature(function).bind([])
        except TypeError as error:
            raise CannotStart(f"an agent is called with one list of prompts: {error}") from None
        except ValueError:
            pass
        self.function, self.finish = function, finish
        self.refusals = set(settings.get("refusal") or ())

    def greeting(self) -> str:
        return encode({"protocol": 1})

    def answer(self, line: bytes) -> str:
        request = json.loads(line)
        prompts = Prompts(request["prompts"])
        reply: Json = {"id": request["id"]}
        try:
            result = self.function(prompts)
            # What it returns is of no interest, unless that has yet to run.
            if (
                inspect.isawaitable(result)
                or inspect.isgenerator(result)
                or inspect.isasyncgen(result)
            ):
                settle(result, self.finish)
        except (SystemExit, KeyboardInterrupt):
            raise
        except BaseException as error:
            reply.update(self.explain(error))
        return encode({**reply, "taken": prompts.taken or None})

    def explain(self, error: BaseException) -> Json:
        return explain(error, self.refusals)
