"""LangMem's `summarize_messages`, with a canned summary.

Install: pip install langmem orjson
"""

from collections.abc import Callable

from shared.langchain_messages import convert

# isort: split
from langchain_core.language_models import FakeListChatModel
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


def trim(messages: list[dict], budget: int, count: Callable[[dict], int]) -> list[dict]:
    if budget <= SUMMARY_TOKENS:
        if sum(map(count, messages)) <= budget:
            return messages
        raise Rejected("`max_tokens` must be more than `max_summary_tokens`")
    history, restore = convert(messages)
    result = summarize_messages(
        history,
        running_summary=None,
        model=MODEL,
        max_tokens=budget,
        max_summary_tokens=SUMMARY_TOKENS,
        token_counter=lambda some: sum(count(restore(m)) for m in some),
    )
    return [restore(message) for message in result.messages]
