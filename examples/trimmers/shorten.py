"""Shortens large tool results before it drops any message."""

import pair_safe
from exchanges import Count

TRIMCHECK = {"refusal": ["CannotFit"]}
LONGEST_RESULT = 60


def shortened(message: dict) -> dict:
    if message["role"] != "tool":
        return message
    content = message["content"]
    text = content if isinstance(content, str) else "".join(part["text"] for part in content)
    if len(text) <= LONGEST_RESULT:
        return message
    return {**message, "content": text[: LONGEST_RESULT - 1] + "…"}


def trim(messages: list[dict], budget: int, count: Count) -> list[dict]:
    if sum(map(count, messages)) > budget:
        messages = [shortened(message) for message in messages]
    return pair_safe.trim(messages, budget, count)
