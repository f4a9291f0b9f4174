"""The functions on plain dicts: their options, answers, exceptions and logs."""

import copy
import json
import logging
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import pytest
import trimcheck
from histories import ROWS, call, chat, indices, result, user


def test_trim_returns_the_callers_own_objects_and_says_why(caplog):
    messages = chat(3)
    before = copy.deepcopy(messages)
    with caplog.at_level(logging.INFO, "trimcheck"):
        kept = trimcheck.trim(messages, max_messages=6)
    assert indices(kept, messages) == kept.origins == [0, 9, 10, 11, 12]
    assert messages == before
    [change] = kept.changes
    assert (change.action, change.first, change.last) == ("dropped", 1, 8)
    assert caplog.messages == ["trim: dropped messages 1 to 8: beyond the cut"]
    assert json.loads(json.dumps(kept)) == pickle.loads(pickle.dumps(kept)) == kept


@pytest.mark.parametrize("kind", [tuple, deque, iter])
def test_any_iterable_will_do(kind):
    messages = chat(2)
    assert indices(trimcheck.trim(kind(messages), max_messages=5), messages) == [0, 5, 6, 7, 8]


def test_tools_and_a_system_prompt_take_room():
    messages, tools = (
        chat(30),
        [{"type": "function", "function": {"name": "f", "description": ROWS}}],
    )
    budget = {"max_tokens": 2300, "model": "gpt-4o"}
    assert len(trimcheck.trim(messages, **budget)) == len(messages)
    for extra in (
        {"tools": tools},
        {"system": ROWS},
        {"request": {"messages": messages, "tools": tools}},
    ):
        kept = trimcheck.trim(messages, **budget, **extra)
        assert 5 <= len(kept) < 60
        assert 2200 < trimcheck.count(kept, model="gpt-4o", **extra).tokens <= 2300


def test_a_result_stays_if_the_server_has_its_call():
    items = [{"type": "function_call_output", "call_id": "c1", "output": "found"}]
    request = {"model": "gpt-5", "previous_response_id": "resp_1"}
    assert trimcheck.check(items, request=request) == []
    assert trimcheck.trim(items, max_tokens=99, request=request) == items
    assert [it.rule for it in trimcheck.check(items)] == ["orphan-result"]


def test_check_and_repair():
    broken = [user(), call("c1", "c2"), result("c1"), user()]
    [violation] = trimcheck.check(broken)
    assert (violation.rule, violation.level, violation.index) == ("unanswered-call", "error", 1)
    assert str(violation).startswith("error[unanswered-call] at 1: the call c2 has no result")
    assert trimcheck.check(broken, allow="unanswered-call") == []
    mended = trimcheck.repair(broken)
    assert indices(mended, broken) == [0, 1, 2, None, 3]
    assert trimcheck.check(mended) == []


def test_an_error_that_stays_is_a_warning_in_the_log(caplog):
    kept = trimcheck.trim([user(), call("c\x1b1"), user(), result("c\x1b1")], max_messages=9)
    assert [it.rule for it in kept.violations] == ["result-not-adjacent"]
    assert [it.levelname for it in caplog.records] == ["WARNING"]
    assert "\x1b" not in caplog.messages[0]


def test_cutoff_in_two_steps():
    messages = chat(3)
    split = trimcheck.cutoff(messages, keep_messages=2)
    assert split.index == 10 == len(messages[:split])
    assert indices(split.keep, messages) == [0, 9, 10, 11, 12]
    assert indices(split.summarize, messages) == list(range(1, 10))
    output = trimcheck.cutoff(messages, keep_messages=2, summary="In short.")
    assert indices(output, messages) == [0, None, 9, 10, 11, 12]
    assert output[1]["content"].endswith("In short.")


def test_failures_are_typed():
    with pytest.raises(trimcheck.CannotFit, match="`shorten` cuts") as caught:
        trimcheck.trim(chat(99), max_tokens=5)
    needed = pickle.loads(pickle.dumps(caught.value)).needed
    assert trimcheck.count(trimcheck.trim(chat(99), max_tokens=needed)).tokens == needed
    with pytest.raises(trimcheck.NoSuchEdge):
        trimcheck.trim([user()], max_messages=5, end_on="tool")
    with pytest.raises(trimcheck.SummaryTooLong):
        trimcheck.cutoff(chat(400), keep_tokens=9000, max_tokens=3000, summary=ROWS)
    with pytest.raises(trimcheck.Unreadable, match="message 200 has the unknown role") as caught:
        trimcheck.trim([*chat(50)[:200], {"role": "narrator"}], max_messages=5)
    assert caught.value.index == 200
    with pytest.raises(trimcheck.Unreadable, match="`request`"):
        trimcheck.check({"messages": []})


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "exactly one of max_tokens and max_messages"),
        ({"max_tokens": -1}, "max_tokens: expected a number"),
        ({"max_messages": 5, "shorten": True}, "cannot be used with max_messages"),
        ({"max_tokens": 99, "tokenizer": "gpt"}, "choose from o200k_base"),
        ({"max_tokens": 99, "allow": ["orphan"]}, "unknown rule"),
        ({"max_tokens": 99, "pin": 99}, "99"),
        ({"max_tokens": 99, "counter": lambda _: None}, "counter: it returned None"),
        ({"max_tokens": 99, "count": lambda _: float("nan")}, "count: it returned nan"),
    ],
)
def test_a_wrong_option_is_named(options, words):
    with pytest.raises(trimcheck.InvalidOption, match=words):
        trimcheck.trim(chat(1), **options)


def strict(messages):
    """As a provider's endpoint is, and with a cost for the request itself."""
    assert trimcheck.check(messages) == []
    return 7 + sum(len(json.dumps(it)) for it in messages)


@pytest.mark.parametrize("budget", [*range(400, 1500, 97), 10**6])
def test_a_counter_gets_the_largest_history_that_fits(budget):
    messages = chat(40)
    candidates = (trimcheck.trim(messages, max_messages=n) for n in range(3, len(messages) + 1))
    best = max((it for it in candidates if strict(it) <= budget), key=len)
    assert trimcheck.trim(messages, max_tokens=budget, counter=strict) == best


def test_a_counter_with_the_other_options():
    with pytest.raises(trimcheck.CannotFit) as caught:
        trimcheck.trim(chat(2), max_tokens=2, counter=len)
    assert (caught.value.needed, caught.value.budget) == (3, 2)
    short = trimcheck.trim(
        [user(), call("c1"), result("c1", ROWS)], max_tokens=900, counter=strict, shorten=True
    )
    assert 800 < strict(short) <= 900
    for turns in range(3, 12):
        by_own = trimcheck.trim(chat(turns), max_tokens=17, step=8, count=lambda _: 1)
        assert by_own == trimcheck.trim(chat(turns), max_messages=17, step=8)
    assert (
        len(trimcheck.trim(chat(9), max_tokens=2020, counter=len, system=ROWS, model="gpt-4o")) < 20
    )


def test_a_cutoff_by_a_counter():
    messages = chat(9)
    assert len(trimcheck.cutoff(messages, keep_tokens=9, counter=len).keep) == 9
    assert trimcheck.cutoff(messages, keep_tokens=99, counter=len).index == 0
    limit = {"keep_messages": 30, "max_tokens": 2000, "counter": strict}
    assert 1100 < strict(trimcheck.cutoff(messages, **limit).keep) <= 1500
    assert strict(trimcheck.cutoff(messages, **limit, summary="In short.")) <= 2000
    with pytest.raises(trimcheck.SummaryTooLong) as caught:
        trimcheck.cutoff(messages, **limit, summary="x" * 900)
    again = trimcheck.cutoff(messages, **limit, summary="x" * 900, reserve=caught.value.reserve)
    assert strict(again) <= 2000


class Watched(Sequence):
    def __init__(self, messages):
        self.messages, self.read = messages, set()

    def __len__(self):
        return len(self.messages)

    def __getitem__(self, index):
        self.read.add(index)
        return self.messages[index]


@pytest.mark.parametrize(
    "options", [{"max_messages": 9}, {"max_tokens": 300}, {"max_tokens": 9, "counter": len}]
)
def test_only_the_ends_of_a_long_history_are_read(options):
    messages = Watched(chat(25_000))
    assert trimcheck.trim(messages, **options)[-1] is messages[-1]
    assert len(messages.read) < 200


def test_nothing_heavy_is_imported_and_the_command_works():
    script = "import sys, trimcheck.langchain, trimcheck.pydantic_ai, trimcheck.openai_agents; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True
    ).stdout.split()
    assert "trimcheck.langchain" in modules
    assert not {"langchain_core", "pydantic", "agents", "asyncio", "socket"} & {*modules}
    command = [Path(sys.executable).with_name("trimcheck"), "check", "-"]
    done = subprocess.run(command, input=json.dumps([result("c1")]), capture_output=True, text=True)
    assert (done.returncode, done.stdout[:26]) == (1, "-:1: error[orphan-result] ")


@pytest.mark.parametrize("budget", [700, 9000, 60_000])
def test_a_counter_in_a_long_tool_loop_is_asked_seldom(budget):
    loop = (
        it for nth in range(1500) for it in (call(f"c{nth}"), result(f"c{nth}", "x" * (nth % 90)))
    )
    messages, asked = [*chat(1), user(), *loop], []
    kept = trimcheck.trim(
        messages, max_tokens=budget, counter=lambda some: asked.append(1) or strict(some)
    )
    assert strict(kept) <= budget < strict(trimcheck.trim(messages, max_messages=len(kept) + 2))
    assert kept == trimcheck.trim(messages, max_messages=len(kept))
    assert len(asked) <= 14
