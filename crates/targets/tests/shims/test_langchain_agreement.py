"""On plain histories, `trimcheck trim --no-keep-task` is `trim_messages` without its orphans.

The differences that docs/libraries.md lists are the only ones allowed.
"""

import itertools
import json
import random

import pytest
from langchain_core.messages import convert_to_messages, trim_messages
from support import trimcheck

ROLE_SETS = [(), ("human",), ("ai",), ("human", "tool"), ("human", "ai")]
OPTIONS = [
    (include_system, start_on, end_on)
    for include_system in (False, True)
    for start_on in ROLE_SETS
    if "tool" not in start_on  # A history that starts on a result starts on an orphan.
    for end_on in ROLE_SETS
]


def plain_history(rng):
    """At most one system message, then turns whose calls are all answered at once."""
    history = [{"role": "system"}] if rng.random() < 0.5 else []
    for _ in range(rng.randint(1, 3)):
        history.append({"role": "user"})
        for _ in range(rng.randint(0, 2)):
            ids = [f"c{len(history)}_{n}" for n in range(rng.randint(1, 3))]
            function = {"name": "f", "arguments": "{}"}
            calls = [{"id": id_, "type": "function", "function": function} for id_ in ids]
            history.append({"role": "assistant", "tool_calls": calls})
            history += [{"role": "tool", "tool_call_id": id_} for id_ in ids]
        if rng.random() < 0.7:
            history.append({"role": "assistant"})
    return [{**message, "content": str(index)} for index, message in enumerate(history)]


HISTORIES = [plain_history(random.Random(seed)) for seed in range(100)]
OBJECTS = [convert_to_messages(history) for history in HISTORIES]


def by_langchain(messages, budget, include_system, start_on, end_on):
    kept = trim_messages(
        messages,
        max_tokens=budget,
        token_counter=len,
        strategy="last",
        include_system=include_system,
        start_on=start_on or None,
        end_on=end_on or None,
    )
    calls = {call["id"] for message in kept if message.type == "ai" for call in message.tool_calls}
    return [m for m in kept if m.type != "tool" or m.tool_call_id in calls]


def by_trimcheck(budget, include_system, start_on, end_on):
    """The indices kept of each history, or None where it declines."""
    flags = [] if include_system else ["--no-keep-system"]
    flags += itertools.chain(*(("--start-on", role) for role in start_on))
    flags += itertools.chain(*(("--end-on", role) for role in end_on))
    batch = "".join(json.dumps({"n": n, "messages": h}) + "\n" for n, h in enumerate(HISTORIES))
    done = trimcheck("trim", "-", "--max-messages", budget, "--no-keep-task", *flags, stdin=batch)
    answers = [None] * len(HISTORIES)
    for line in map(json.loads, done.stdout.splitlines()):
        answers[line["n"]] = [int(message["content"]) for message in line["messages"]]
    assert (done.returncode == 0) == (None not in answers), done.stderr
    return answers


def without_unanswered_end(messages, end_on):
    """Where `end_on` would stop on a call, core drops that exchange and looks further back."""
    ends = [
        index + 1
        for index, message in enumerate(messages)
        if not end_on or (message.type in end_on and not getattr(message, "tool_calls", None))
    ]
    return messages[: max(ends, default=0)]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_core_agrees_with_trim_messages(options):
    cuts = 0
    for budget in (0, 1, 2, 3, 4, 5, 7, 10, 14, 40):
        for messages, ours in zip(OBJECTS, by_trimcheck(budget, *options)):
            given = without_unanswered_end(messages, options[2])
            theirs = by_langchain(given, budget, *options)
            is_empty = all(message.type == "system" for message in theirs)
            expected = None if is_empty else [int(message.content) for message in theirs]
            if expected and given[0].type == "system" and len(given) <= budget and expected[0] == 1:
                expected.insert(0, 0)  # `start_on` never costs core a system prompt that fits.
            assert ours == expected, (budget, [message.type for message in messages])
            cuts += ours is not None and len(ours) < len(messages)
    assert cuts > 100
