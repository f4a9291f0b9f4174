"""LangChain's `trim_messages`, with the options that its documentation advises.

Install: pip install langchain-core
Fix: from trimcheck.langchain import trim_messages
"""

from collections.abc import Callable

from shared.langchain_messages import convert

# isort: split
from langchain_core.messages import trim_messages

TRIMCHECK = {
    "package": "langchain-core",
    "about": "The budget is `max_tokens`, a hard limit.",
    "options": {"start_on": ["human"]},
}


def trim(messages: list[dict], budget: int, count: Callable[[dict], int]) -> list[dict]:
    history, restore = convert(messages)
    costs = [count(message) for message in messages]
    kept = trim_messages(
        history,
        max_tokens=budget,
        token_counter=lambda some: sum(costs[int(m.id)] for m in some),
        start_on="human",
        include_system=True,
    )
    return [restore(message) for message in kept]
