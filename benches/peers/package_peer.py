"""Times the Python package beside `trim_messages`, and prints their answers.

Both get the same LangChain objects, with half of them for a budget. An agent's rounds are the last
few of the history: each is trimmed once, after the one before it.

`package_peer.py HISTORY` prints the counts, which `package_peer.py HISTORY COUNTS` needs.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import trimcheck
from langchain_core.messages import convert_to_messages, trim_messages
from langchain_core.messages.utils import count_tokens_approximately
from langchain_peer import best_of

Trim = Callable[[list[Any]], Any]
MODEL = "gpt-4o"


def round_ends(messages: list[Any]) -> list[int]:
    """Where the model would be called. A long history has fewer, as LangChain takes seconds."""
    ends = [at for at, message in enumerate(messages) if message.type == "ai"]
    return [*ends[-(3 if len(messages) > 10_000 else 7) :], len(messages)]


def after_each_round(trim: Trim, messages: list[Any]) -> tuple[float, list[Any]]:
    """The median time of a trim of what was trimmed a round before, and all the outputs."""
    times, outputs = [], []
    for end in round_ends(messages):
        so_far = messages[:end]
        start = time.perf_counter()
        outputs.append(trim(so_far))
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:]), outputs


def main() -> None:
    messages = convert_to_messages(json.loads(Path(sys.argv[1]).read_text()))
    their_costs = [count_tokens_approximately([message]) for message in messages]

    def answer(name: str, seconds: float, costs: list[int], output: list[Any]) -> dict:
        kept = [int(message.content[1:].partition("]")[0]) for message in output]
        timing = {"name": name, "seconds": seconds, "is_cutoff": False}
        return {**timing, "costs": costs, "budget": sum(costs) // 2, "kept": kept}

    def ours(tokenizer: Any, is_again: bool) -> dict:
        options: dict[str, Any] = {"model": MODEL, "tokenizer": tokenizer}
        # Another process has counted, so that the package has seen no text before its round.
        counted = json.loads(Path(sys.argv[2]).read_text())[tokenizer]
        costs = counted["messages"]
        options["max_tokens"] = counted["overhead"] + sum(costs) // 2

        def trim(given: list[Any]) -> Any:
            return trimcheck.trim(given, **options)

        if not is_again:
            seconds, output = best_of(lambda: trim(messages))
            return answer(f"python-{tokenizer}", seconds, costs, output)
        seconds, outputs = after_each_round(trim, messages)
        for output in outputs:
            errors = [it for it in trimcheck.check(output, **options) if it.level == "error"]
            if errors:
                sys.exit(f"a round's trim has {errors[0]}")
        return answer(f"python-{tokenizer}-again", seconds, costs, outputs[-1])

    def theirs(given: list[Any]) -> Any:
        return trim_messages(given, max_tokens=budget, token_counter=count_tokens_approximately)

    budget = sum(their_costs) // 2
    best, output = best_of(lambda: theirs(messages))
    again, outputs = after_each_round(theirs, messages)
    answers = [
        answer("langchain-trim", best, their_costs, output),
        ours("approx", is_again=False),
        answer("langchain-trim-again", again, their_costs, outputs[-1]),
        ours("o200k_base", is_again=True),
    ]
    json.dump(answers, sys.stdout)


def count(history: str) -> None:
    messages = convert_to_messages(json.loads(Path(history).read_text()))
    tokenizers: Any = ("approx", "o200k_base")
    counts = {it: vars(trimcheck.count(messages, model=MODEL, tokenizer=it)) for it in tokenizers}
    json.dump(counts, sys.stdout)


if __name__ == "__main__":
    if len(sys.argv) == 2:
        count(sys.argv[1])
    else:
        main()
