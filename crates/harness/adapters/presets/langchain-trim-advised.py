"""LangChain's `trim_messages`, with the options that its documentation advises.

Install: pip install langchain-core
"""

import os
from collections.abc import Callable

os.environ.update(LANGSMITH_TRACING_V2="false", LANGSMITH_TRACING="false")

from langchain_core.messages import (
    BaseMessage,
    convert_to_messages,
    convert_to_openai_messages,
    trim_messages,
)

TRIMCHECK = {
    "package": "langchain-core",
    "about": "The budget is `max_tokens`, a hard limit.",
    "options": {"start_on": ["human"]},
}


def convert(messages: list[dict]) -> list[BaseMessage]:
    return convert_to_messages([{**m, "id": str(index)} for index, m in enumerate(messages)])


def trim(messages: list[dict], budget: int, count: Callable[[dict], int]) -> list[dict]:
    before = {m.id: (m, original) for m, original in zip(convert(messages), messages)}
    costs = {key: count(original) for key, (_, original) in before.items()}

    def restore(message: BaseMessage) -> dict:
        unchanged, original = before.get(message.id, (None, {}))
        return original if message == unchanged else convert_to_openai_messages([message])[0]

    kept = trim_messages(
        convert(messages),
        max_tokens=budget,
        token_counter=lambda some: sum(costs[m.id] for m in some),
        start_on="human",
        include_system=True,
    )
    return [restore(message) for message in kept]
