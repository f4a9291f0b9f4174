"""LangChain's `SummarizationMiddleware` (1.0.0 and later), with a canned summary.

Install: pip install langchain
"""

import inspect
import os
from typing import Any

os.environ.update(LANGSMITH_TRACING_V2="false", LANGSMITH_TRACING="false")

from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import BaseMessage, convert_to_messages, convert_to_openai_messages
from langgraph.graph.message import add_messages

TRIMCHECK = {
    "package": "langchain",
    "about": "The number is `keep`, in messages: a wish, which moves to a safe place.",
    "op": "cutoff",
    "refusal": ["Rejected"],
}
MODEL = FakeListChatModel(responses=["What was said so far."])
TAKES_KEEP = "keep" in inspect.signature(SummarizationMiddleware).parameters


class Rejected(Exception):
    """The framework does not accept this number as a setting."""


def convert(messages: list[dict]) -> list[BaseMessage]:
    return convert_to_messages([{**m, "id": str(index)} for index, m in enumerate(messages)])


def trim(messages: list[dict], keep: int) -> list[dict]:
    before = {m.id: (m, original) for m, original in zip(convert(messages), messages)}

    def restore(message: BaseMessage) -> dict:
        unchanged, original = before.get(message.id, (None, {}))
        return original if message == unchanged else convert_to_openai_messages([message])[0]

    current: dict[str, Any] = {"trigger": ("messages", 1), "keep": ("messages", keep)}
    early: dict[str, Any] = {"max_tokens_before_summary": 1, "messages_to_keep": keep}
    try:
        middleware = SummarizationMiddleware(MODEL, **(current if TAKES_KEEP else early))
    except ValueError as error:
        raise Rejected(error) from error
    history = convert(messages)
    update = middleware.before_model({"messages": history}, None)
    # An agent applies the update with this reducer.
    return [restore(m) for m in add_messages(history, update["messages"] if update else [])]
