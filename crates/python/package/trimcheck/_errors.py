"""The exceptions."""

from __future__ import annotations

from ._results import Report


class Error(Exception):
    """The base of all that trimcheck raises."""

    __module__ = "trimcheck"

    def __init_subclass__(cls) -> None:
        # Tracebacks then show the name that users import.
        if cls.__module__ == __name__:
            cls.__module__ = "trimcheck"


class CannotFit(Error):
    """Not even the system prompt, the task and the newest exchange fit in the budget."""

    needed: int
    """The least budget that would do."""
    budget: int


class NoSuchEdge(Error):
    """No cut starts and ends on the roles that were asked for, or that the provider demands."""


class SummaryTooLong(Error):
    """The summary does not fit beside what was to be kept."""

    reserve: int
    """The `reserve` with which to find the cutoff, and to summarize, again."""


class Unreadable(Error, ValueError):
    """The messages are in no format that trimcheck reads."""

    index: int | None = None
    """The message at fault, if one is."""


class Uneditable(Error, ValueError):
    """A message is too malformed for the edit that it needs."""

    index: int | None = None


class InvalidOption(Error, ValueError):
    """An option's value is wrong, or two options contradict each other."""


class CannotRun(Error):
    """`verify` could not test the function as asked. The message says what to change."""


class VerifyFailed(Error, AssertionError):
    """`verify` found an error. The message is the report."""

    report: Report


class RequestRefused(Error, AssertionError):
    """The provider of `serve` refused a request. The message says which, and why."""


class Inconclusive(VerifyFailed):
    """`verify` found no error, but made the function cut too seldom to tell."""
