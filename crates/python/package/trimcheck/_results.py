"""What the functions return."""

from __future__ import annotations

import sys
from types import GenericAlias, SimpleNamespace

TYPE_CHECKING = "typing" in sys.modules  # See `_types`.
if TYPE_CHECKING:
    from typing import Any, Generic, Literal

    from ._types import Message
else:
    Message = "Message"

    class Generic:
        __class_getitem__ = classmethod(GenericAlias)


class Violation(SimpleNamespace):
    """A rule that a history breaks."""

    rule: str
    """Its name, such as `orphan-result`."""
    level: Literal["error", "warning"]
    """An error is what the provider would refuse."""
    index: int | None
    """The offending message, if one is."""
    message: str
    """What is wrong, and how to mend it."""

    def __str__(self) -> str:
        place = "" if self.index is None else f" at {self.index}"
        return f"{self.level}[{self.rule}]{place}: {self.message}"


class Change(SimpleNamespace):
    """What was done to the input's messages from `first` to `last`, and why."""

    action: Literal["dropped", "edited", "moved", "added"]
    first: int
    last: int
    reason: str
    message: str
    """All of that in a sentence."""

    def __str__(self) -> str:
        return self.message


class Edited(list[Message]):
    """A list of the caller's own messages, which also tells how it came about."""

    changes: list[Change]
    origins: list[int | None]
    """For each message, its index in the input, or None for a new one."""
    violations: list[Violation]
    """The errors that came with the input and are still there. `repair` cures most."""


class Cutoff(Generic[Message]):
    """Where to split a history for a summary. As an index, it is `index`."""

    index: int
    """Where the tail begins. It is 0 if there is nothing to summarize."""
    summarize: list[Message]
    """What to give the summarizer."""
    keep: list[Message]
    """What stays: the system prompt, the task, the pins and the tail."""
    debris: list[int]
    """The indices of what goes because no provider would take it."""
    flawed: list[int]
    """The indices of what needs mending first, which `cutoff(..., summary=...)` does."""

    def __init__(self, **fields: Any) -> None:
        vars(self).update(fields)

    def __index__(self) -> int:
        return self.index

    def __repr__(self) -> str:
        return f"<Cutoff at {self.index}: summarize {len(self.summarize)}, keep {len(self.keep)}>"


class Count(SimpleNamespace):
    """A request's tokens. As an int, it is `tokens`."""

    tokens: int
    """`overhead` and the sum of `messages`."""
    messages: list[int]
    overhead: int
    """The system prompt outside the list, the tools and the request's framing."""
    estimate: bool
    """Whether it is an estimate, which errs high."""
    at_least: bool
    """Whether the model will read more than can be seen here, such as a file given by its URL."""
    tokenizer: str
    format: str

    def __int__(self) -> int:
        return self.tokens


class Report(SimpleNamespace):
    """What `verify` found. It has each key of the command's JSON report as an attribute."""

    text: str
    """The report for people."""
    passed: bool
    seed: int | None
    cases: int
    findings: list[dict[str, Any]]

    def __str__(self) -> str:
        return self.text
