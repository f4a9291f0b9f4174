"""Trims an LLM agent's history without cutting a tool result from its call, and tests trimmers.

    kept = trimcheck.trim(messages, max_tokens=8000, model="gpt-4o")

    def test_memory():
        trimcheck.verify(my_trim)

For frameworks, see `trimcheck.langchain`, `trimcheck.pydantic_ai` and `trimcheck.openai_agents`.
"""

from __future__ import annotations

from ._errors import (
    CannotFit,
    CannotRun,
    Error,
    Inconclusive,
    InvalidOption,
    NoSuchEdge,
    RequestRefused,
    SummaryTooLong,
    Uneditable,
    Unreadable,
    VerifyFailed,
)
from ._functions import check, count, cutoff, repair, trim
from ._native import VERSION
from ._results import Change, Count, Cutoff, Edited, Report, Violation

__version__ = VERSION
__all__ = [
    "CannotFit",
    "CannotRun",
    "Change",
    "Count",
    "Cutoff",
    "Edited",
    "Error",
    "Inconclusive",
    "InvalidOption",
    "NoSuchEdge",
    "Provider",
    "Report",
    "RequestRefused",
    "SummaryTooLong",
    "Uneditable",
    "Unreadable",
    "VerifyFailed",
    "Violation",
    "averify",
    "check",
    "count",
    "cutoff",
    "repair",
    "replay",
    "serve",
    "trim",
    "verify",
]

TYPE_CHECKING = False  # See `_types`.
if TYPE_CHECKING:
    from . import langchain as langchain
    from . import openai_agents as openai_agents
    from . import pydantic_ai as pydantic_ai
    from ._provider import Provider, serve
    from ._verify import averify, replay, verify
else:

    def __getattr__(name: str) -> object:
        """What a trim does not need is imported when it is asked for."""
        from importlib import import_module

        if name in ("langchain", "openai_agents", "pydantic_ai"):
            return import_module(f".{name}", __name__)
        if name in ("Provider", "serve"):
            return getattr(import_module("._provider", __name__), name)
        if name in ("averify", "replay", "verify"):
            return getattr(import_module("._verify", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
