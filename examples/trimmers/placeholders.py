"""Gives each unanswered call a placeholder result, then keeps the longest safe tail."""

import pair_safe
from exchanges import Count, call_ids, results_by_caller

TRIMCHECK = {"refusal": ["CannotFit"]}


def trim(messages: list[dict], budget: int, count: Count) -> list[dict]:
    results = results_by_caller(messages)
    completed = []
    for index, message in enumerate(messages):
        completed.append(message)
        completed += [
            {"role": "tool", "tool_call_id": call_id, "content": "The tool did not run."}
            for call_id in call_ids(message)
            if call_id not in results[index]
        ]
    return pair_safe.trim(completed, budget, count)
