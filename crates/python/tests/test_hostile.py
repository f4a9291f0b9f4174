"""No input crashes the interpreter."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import trimcheck
from histories import ROWS, call, chat, result, user


def cycle():
    message = user([])
    message["content"] += [message, message]
    return message


def nested(depth):
    value = ROWS
    for _ in range(depth):
        value = [value]
    return value


class Angry:
    def __str__(self):
        raise RuntimeError("no")


@pytest.mark.parametrize(
    "make",
    [
        cycle,
        lambda: user(nested(100_000)),
        lambda: user(Angry()),
        lambda: user(iter([])),
        lambda: None,
        object,
        lambda: user(10**5000),
    ],
)
@pytest.mark.parametrize("function", [trimcheck.check, trimcheck.count, trimcheck.repair])
def test_what_cannot_be_read_is_named(make, function):
    with pytest.raises(trimcheck.Unreadable, match="message 1 ") as caught:
        function([user(), make()])
    assert caught.value.index == 1


def test_shared_parts_cannot_fill_the_memory():
    value = "x" * (1 << 20)
    for _ in range(64):
        value = [value, value]
    with pytest.raises(trimcheck.Unreadable, match="over 512 MiB"):
        trimcheck.check([user(value)])


@pytest.mark.parametrize(
    "content", [{"rows": nested(124)}, json.dumps(nested(500))], ids=["objects", "text"]
)
def test_the_deepest_message_on_a_small_stack(content):
    made = call("c1")
    made["tool_calls"][0]["function"]["arguments"] = json.dumps({"q": nested(500)})
    threading.stack_size(256 << 10)
    try:
        with ThreadPoolExecutor(1) as pool:
            messages = [user(), made, result("c1", content)]
            kept = pool.submit(trimcheck.trim, messages, max_tokens=1900, shorten=True).result()
    finally:
        threading.stack_size(0)
    assert "characters cut" in str(kept[2])


def test_lone_surrogates_and_odd_scalars():
    odd = {**user("a\ud83d"), "\udc00": {1: float("nan"), None: {2}}}
    assert trimcheck.trim([odd], max_tokens=99)[0] is odd
    assert "half-character" in [it.rule for it in trimcheck.check([odd], model="claude-opus-5-5")]
    assert trimcheck.cutoff(chat(2), keep_messages=1, summary="a\ud83d")[1]["content"].endswith(
        "a\ufffd"
    )


@pytest.mark.parametrize("kind", [ZeroDivisionError, KeyboardInterrupt])
def test_what_a_counter_raises_comes_through(kind):
    def count(_):
        raise kind

    with pytest.raises(kind):
        trimcheck.trim(chat(2), max_tokens=99, count=count)


def test_many_threads_at_once():
    messages = chat(200)

    def work(budget):
        own = trimcheck.trim(
            messages, max_tokens=budget, counter=lambda some: trimcheck.count(some).tokens
        )
        return own == trimcheck.trim(messages, max_tokens=budget)

    with ThreadPoolExecutor(16) as pool:
        assert all(pool.map(work, range(100, 1700, 25)))
