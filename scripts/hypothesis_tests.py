"""The plain Hypothesis tests that trimcheck is compared with: what a careful user would write.

The histories are valid and varied, with any text and with parallel calls. Like most such
strategies, this one has no reused ids, shuffled or pending results, or interleaved messages.
"""

import json

from hypothesis import strategies as st

TEXT = st.text(max_size=200)
SAYING = st.fixed_dictionaries({"role": st.sampled_from(["user", "assistant"]), "content": TEXT})
# The query and the result of each call.
TOOL_ROUND = st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=3)


@st.composite
def histories(draw: st.DrawFn, min_steps: int = 0, max_steps: int = 20) -> list[dict]:
    """Perhaps a system prompt, a human message, then steps: a message or a round of calls."""
    messages = [{"role": "system", "content": draw(TEXT)}] if draw(st.booleans()) else []
    messages.append({"role": "user", "content": draw(TEXT)})
    for step in draw(st.lists(SAYING | TOOL_ROUND, min_size=min_steps, max_size=max_steps)):
        if isinstance(step, dict):
            messages.append(step)
            continue
        calls, results = [], []
        for number, (query, result) in enumerate(step):
            call_id = f"call_{len(messages)}_{number}"
            function = {"name": "search", "arguments": json.dumps({"q": query})}
            calls.append({"id": call_id, "type": "function", "function": function})
            results.append({"role": "tool", "tool_call_id": call_id, "content": result})
        messages += [{"role": "assistant", "content": "", "tool_calls": calls}, *results]
    return messages


def call_ids(message: dict) -> list[str]:
    return [call["id"] for call in message.get("tool_calls", ())]


def count(message: dict) -> int:
    arguments = (call["function"]["arguments"] for call in message.get("tool_calls", ()))
    return 1 + (len(message["content"]) + sum(map(len, arguments))) // 4


def total(messages: list[dict]) -> int:
    return sum(map(count, messages))


def no_orphans(given: list[dict], budget: int, kept: list[dict]) -> bool:
    called: set[str] = set()
    for message in kept:
        called.update(call_ids(message))
        if message["role"] == "tool" and message["tool_call_id"] not in called:
            return False
    return True


def calls_answered(given: list[dict], budget: int, kept: list[dict]) -> bool:
    answered = {message.get("tool_call_id") for message in kept}
    return all(call_id in answered for message in kept for call_id in call_ids(message))


def within_budget(given: list[dict], budget: int, kept: list[dict]) -> bool:
    return total(kept) <= budget


def in_order_once(given: list[dict], budget: int, kept: list[dict]) -> bool:
    remaining = map(id, given)
    return all(id(message) in remaining for message in kept)


def system_kept(given: list[dict], budget: int, kept: list[dict]) -> bool:
    return given[0]["role"] != "system" or given[0] in kept


def task_kept(given: list[dict], budget: int, kept: list[dict]) -> bool:
    task = [message for message in given if message["role"] == "user"][-1]
    return any(message is task for message in kept)


def newest_kept(given: list[dict], budget: int, kept: list[dict]) -> bool:
    return bool(kept) and kept[-1] is given[-1]


def unchanged_if_it_fits(given: list[dict], budget: int, kept: list[dict]) -> bool:
    return total(given) > budget or kept == given
