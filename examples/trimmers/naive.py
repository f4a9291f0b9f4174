from collections.abc import Callable


def trim(messages: list[dict], budget: int, count: Callable[[dict], int]) -> list[dict]:
    """Drop the oldest messages, but for the system prompt, until the rest fits."""
    oldest = 1 if messages and messages[0]["role"] == "system" else 0
    while len(messages) > oldest + 1 and sum(map(count, messages)) > budget:
        del messages[oldest]
    return messages
