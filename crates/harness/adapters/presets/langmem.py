"""LangMem's `summarize_messages`, with a canned summary.

Install: pip install langmem orjson
"""

import os
from collections.abc import Callable

os.environ.update(LANGSMITH_TRACING_V2="false", LANGSMITH_TRACING="false")

from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import BaseMessage, convert_to_messages, convert_to_openai_messages
from langmem.short_term import summarize_messages

TRIMCHECK = {
    "package": "langmem",
    "about": "The budget is `max_tokens`, the summary included.",
    "summarizes": True,
    "refusal": ["Rejected"],
}
MODEL = FakeListChatModel(responses=["What was said so far."])
SUMMARY_TOKENS = 1


class Rejected(Exception):
    """The framework does not accept this budget as a setting."""


def convert(messages: list[dict]) -> list[BaseMessage]:
    return convert_to_messages([{**m, "id": str(index)} for index, m in enumerate(messages)])


def trim(messages: list[dict], budget: int, count: Callable[[dict], int]) -> list[dict]:
    if budget <= SUMMARY_TOKENS:
        raise Rejected("`max_tokens` must be more than `max_summary_tokens`")
    before = {m.id: (m, original) for m, original in zip(convert(messages), messages)}

    def restore(message: BaseMessage) -> dict:
        unchanged, original = before.get(message.id, (None, {}))
        return original if message == unchanged else convert_to_openai_messages([message])[0]

    result = summarize_messages(
        convert(messages),
        running_summary=None,
        model=MODEL,
        max_tokens=budget,
        max_summary_tokens=SUMMARY_TOKENS,
        token_counter=lambda some: sum(count(restore(m)) for m in some),
    )
    return [restore(message) for message in result.messages]
