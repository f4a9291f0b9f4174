"""Keeps the system prompt and the longest tail that splits no exchange."""

from exchanges import Count, drop_debris, longest_safe_suffix, split_system

TRIMCHECK = {"refusal": ["CannotFit"]}


def trim(messages: list[dict], budget: int, count: Count) -> list[dict]:
    system, rest = split_system(messages)
    return system + longest_safe_suffix(drop_debris(rest), budget - sum(map(count, system)), count)
