"""Trims an LLM agent's history without cutting a tool result from its call, and tests trimmers.

    kept = trimcheck.trim(messages, max_tokens=8000, model="gpt-4o")

    def test_memory():
        trimcheck.verify(my_trim)

For frameworks, see `trimcheck.langchain`, `trimcheck.pydantic_ai` and `trimcheck.openai_agents`.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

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
from ._provider import Provider, serve
from ._results import Change, Count, Cutoff, Edited, Report, Violation
from ._verify import averify, replay, verify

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

if TYPE_CHECKING:
    from . import langchain as langchain
    from . import openai_agents as openai_agents
    from . import pydantic_ai as pydantic_ai
else:

    def __getattr__(name: str) -> Any:
        if name in ("langchain", "openai_agents", "pydantic_ai"):
            return importlib.import_module(f".{name}", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
