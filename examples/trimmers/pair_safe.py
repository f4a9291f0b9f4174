"""Keeps the system prompt, the task and the longest tail that splits no exchange."""

from exchanges import Count, drop_debris, split_system, task_and_tail

TRIMCHECK = {"refusal": ["CannotFit"]}


def trim(messages: list[dict], budget: int, count: Count) -> list[dict]:
    system, rest = split_system(messages)
    return system + task_and_tail(drop_debris(rest), budget - sum(map(count, system)), count)
