"""`serve`: the mock provider, in your own test."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Union

from . import _native
from ._errors import CannotRun, InvalidOption, RequestRefused
from ._types import Names

Tools = Union[str, Sequence[str], Mapping[str, Union[Mapping[str, Any], None]]]


class Provider:
    """A mock provider on loopback."""

    url: str
    """With no path. OpenAI's clients take it with `/v1`."""
    environment: dict[str, str]
    """The base URLs and dummy keys that are set while it runs."""

    def __init__(self, native: _native.Provider) -> None:
        self._native = native
        vars(self).update(json.loads(native.about))

    @property
    def requests(self) -> list[dict[str, Any]]:
        """The verdict on each request so far, as `trimcheck serve --json` prints it."""
        requests: list[dict[str, Any]] = json.loads(self._native.requests())
        return requests


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@contextmanager
def serve(
    *,
    tool: Tools | None = None,
    answer_tool: Tools | None = None,
    window: int | None = None,
    seed: int | None = None,
    without: Names | None = None,
    script: str | None = None,
    allow: Names | None = None,
    deny: Names | None = None,
    port: int | None = None,
) -> Iterator[Provider]:
    """Runs a mock provider for a `with` block. Clients that are made inside it talk to that.

    Args:
        tool: The tools that the model may call: names, or a dict from names to arguments.
        answer_tool: The same, for those through which it gives its answer.
        window: The most tokens that the model takes.
        without: Features to leave out, such as "bad-day".
        script: Replies to play over and over, in place of random ones: "A(c1,c2) A".

    Raises:
        RequestRefused: An `AssertionError` at the end of the block, if a request was refused.
        CannotRun: No request arrived.
    """
    options = _native.encode(dict(locals()))
    __tracebackhide__ = True
    from trimcheck_shim.agent import barred

    try:
        native = _native.Provider(options)
    except ValueError as error:
        raise InvalidOption(str(error)) from None
    provider = Provider(native)
    try:
        with environment(provider.environment), barred(_native.PROVIDER_HOSTS):
            yield provider
    finally:
        status, text = native.finish()
    if status != 0:
        raise (RequestRefused if status == 1 else CannotRun)(text)
