"""The histories that every contender is given. They depend on nothing but their size."""

import itertools
import json
import random
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

VOCABULARY = (
    "the build failed because a test expected another value in config.toml at line 42 so "
    "read that file again and list each function which calls parse_header with an empty buffer "
    "then summarize what changed since release 3.1 for our customers"
)
Shape = Callable[[int], Iterator[dict]]


def say(role: str, text: str = "ok") -> dict:
    return {"role": role, "content": text}


def call(ids: Iterable[str], text: str = "", arguments: str = "{}") -> dict:
    function = {"name": "search", "arguments": arguments}
    calls = [{"id": call_id, "type": "function", "function": function} for call_id in ids]
    return {**say("assistant", text), "tool_calls": calls}


def result(call_id: str, text: str = "ok") -> dict:
    return {**say("tool", text), "tool_call_id": call_id}


def agent_chat(size: int) -> list[dict]:
    """Turns of up to three tool rounds, in messages of about 300 bytes that open with `[index]`."""
    rng = random.Random(0)
    words = VOCABULARY.split()
    history: list[dict] = []

    def text(length: int) -> str:
        return f"[{len(history)}] " + " ".join(rng.choices(words, k=length))

    history.append(say("system", text(45)))
    while len(history) < size:
        history.append(say("user", text(45)))
        for _ in range(rng.randrange(4)):
            ids = [f"call_{len(history)}_{n}" for n in range(rng.choice((1, 1, 2, 3)))]
            if len(history) + len(ids) + 2 > size:
                break
            history.append(call(ids, text(8), json.dumps({"query": text(4)})))
            for call_id in ids:
                history.append(result(call_id, text(42)))
        history.append(say("assistant", text(45)))
    return history[:size]


def first_trim() -> str:
    """A program that imports the package for one small trim, and prints what is kept."""
    old = [say("user", "word " * 200), say("assistant", "word " * 200)]
    messages = [say("system"), *old, say("user"), say("assistant")]
    trim = f"trimcheck.trim({messages}, max_tokens=100, tokenizer='approx')"
    return f"import trimcheck\nprint({trim}.origins)\n"


def tool_loop(size: int) -> Iterator[dict]:
    for n in range(size // 2):
        yield from (call([f"c{n}"]), result(f"c{n}"))


def parallel_calls(size: int) -> Iterator[dict]:
    """Ten rounds, so that their width grows with the size. The results come in reverse."""
    for start in range(0, size, size // 10):
        ids = [f"c{n}" for n in range(start, start + size // 10 - 1)]
        yield call(ids)
        yield from map(result, reversed(ids))


def same_id(size: int) -> Iterator[dict]:
    for _ in range(size // 2):
        yield from (call(["c"]), result("c"))


def orphans(size: int) -> Iterator[dict]:
    return (result(f"c{n}") for n in range(size))


def distant_results(size: int) -> Iterator[dict]:
    """All the calls, then all the results: each is half the history away from its call."""
    yield from (call([f"c{n}"]) for n in range(size // 2))
    yield from (result(f"c{n}") for n in range(size // 2))


# Each shape, and the rule that it breaks from the start, if any.
HOSTILE: dict[str, tuple[Shape, set[str]]] = {
    "One endless tool loop": (tool_loop, set()),
    "Parallel calls, a tenth of the history wide": (parallel_calls, set()),
    "Every id the same": (same_id, set()),
    "Nothing but orphans": (orphans, {"orphan-result"}),
    "Results far from their calls": (distant_results, {"result-not-adjacent"}),
}


def write(path: Path, messages: Iterable[dict]) -> Path:
    path.write_text(json.dumps(list(messages), separators=(",", ":")))
    return path


def write_hostile(path: Path, shape: Shape, size: int) -> Path:
    return write(path, itertools.chain([say("user")], shape(size)))
