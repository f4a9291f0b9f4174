"""What the correct example trimmers share: pairing, and the places where a cut is safe."""

from collections.abc import Callable

Count = Callable[[dict], int]


class CannotFit(Exception):
    """Even the shortest valid history is over the budget."""


def split_system(messages: list[dict]) -> tuple[list[dict], list[dict]]:
    """The system prompt, and the rest."""
    others = (i for i, m in enumerate(messages) if m["role"] not in ("system", "developer"))
    end = next(others, len(messages))
    return messages[:end], messages[end:]


def call_ids(message: dict) -> list[str]:
    return [call["id"] for call in message.get("tool_calls") or ()]


def results_by_caller(messages: list[dict]) -> dict[int, dict[str, int]]:
    """For the index of each message with calls, the index of each call's first result."""
    results: dict[int, dict[str, int]] = {}
    latest_caller: dict[str, int] = {}  # Ids repeat across turns: the nearest call wins.
    for index, message in enumerate(messages):
        if ids := call_ids(message):
            results[index] = {}
            latest_caller.update(dict.fromkeys(ids, index))
        elif (answered := message.get("tool_call_id")) in latest_caller:
            results[latest_caller[answered]].setdefault(answered, index)
    return results


def drop_debris(messages: list[dict]) -> list[dict]:
    """Leaves out stray results, and exchanges that can never be completed."""
    keep = {i for i, m in enumerate(messages) if m["role"] != "tool" and not call_ids(m)}
    for caller, results in results_by_caller(messages).items():
        ids = call_ids(messages[caller])
        is_pending = caller + len(results) == len(messages) - 1
        if len(set(ids)) == len(ids) and (len(results) == len(ids) or is_pending):
            keep.update([caller, *results.values()])
    return [messages[index] for index in sorted(keep)]


def task_and_tail(messages: list[dict], room: int, count: Count) -> list[dict]:
    """The latest user message, and the longest tail that splits no exchange, within `room`."""
    caller_of = {
        index: caller
        for caller, results in results_by_caller(messages).items()
        for index in results.values()
    }
    task = [index for index, message in enumerate(messages) if message["role"] == "user"][-1:]
    room -= sum(count(messages[index]) for index in task)
    start = earliest_needed = len(messages)
    for index in reversed(range(len(messages))):
        room -= 0 if index in task else count(messages[index])
        if room < 0:
            break
        earliest_needed = min(earliest_needed, caller_of.get(index, index))
        if earliest_needed == index:
            start = index
    if room < 0 and start == len(messages):
        raise CannotFit("the task and the newest exchange do not fit")
    return [messages[index] for index in task if index < start] + messages[start:]
