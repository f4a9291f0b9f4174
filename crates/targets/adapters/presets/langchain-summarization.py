"""LangChain's `SummarizationMiddleware` (1.0.0 and later), with a canned summary.

Install: pip install langchain
Fix: from trimcheck.langchain import SummarizationMiddleware
"""

import inspect
from typing import Any

from shared.langchain_messages import convert

# isort: split
from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.language_models import FakeListChatModel
from langgraph.graph.message import add_messages

TRIMCHECK = {
    "package": "langchain",
    "about": "The number is `keep`, in messages: a wish, which moves to a safe place.",
    "op": "cutoff",
    # `create_agent` keeps its system prompt out of the state that middleware sees.
    "without": ["system"],
    "refusal": ["Rejected"],
}
MODEL = FakeListChatModel(responses=["What was said so far."])
TAKES_KEEP = "keep" in inspect.signature(SummarizationMiddleware).parameters


class Rejected(Exception):
    """The framework does not accept this number as a setting."""


def trim(messages: list[dict], keep: int) -> list[dict]:
    history, restore = convert(messages)
    current: dict[str, Any] = {"trigger": ("messages", 1), "keep": ("messages", keep)}
    early: dict[str, Any] = {"max_tokens_before_summary": 1, "messages_to_keep": keep}
    try:
        middleware = SummarizationMiddleware(MODEL, **(current if TAKES_KEEP else early))
    except ValueError as error:
        raise Rejected(error) from error
    update = middleware.before_model({"messages": history}, None)
    # An agent applies the update with this reducer.
    return [restore(m) for m in add_messages(history, update["messages"] if update else [])]
