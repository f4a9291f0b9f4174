"""Times LangChain on one history, with half of it for a budget, and prints its answers."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import convert_to_messages, trim_messages
from langchain_core.messages.utils import count_tokens_approximately


def best_of(call: Callable[[], Any]) -> tuple[float, Any]:
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.5:
        output = None  # The last output is freed outside the timed part.
        start = time.perf_counter()
        output = call()
        times.append(time.perf_counter() - start)
    return min(times), output


def main() -> None:
    objects = convert_to_messages(json.loads(Path(sys.argv[1]).read_text()))
    tokens = [count_tokens_approximately([message]) for message in objects]

    def trim(name: str, messages: list, counter: Callable, costs: list[int]) -> dict:
        budget = sum(costs) // 2
        seconds, output = best_of(
            lambda: trim_messages(messages, max_tokens=budget, token_counter=counter)
        )
        kept = [int(message.content[1:].partition("]")[0]) for message in output]
        answer = {"name": name, "seconds": seconds, "is_cutoff": False}
        return {**answer, "costs": costs, "budget": budget, "kept": kept}

    def cutoff() -> dict:
        keep = sum(tokens) // 2
        model = FakeListChatModel(responses=["unused"])
        middleware = SummarizationMiddleware(model, trigger=("messages", 1), keep=("tokens", keep))
        # The public hook would also prepare the summary, which is no part of this work.
        seconds, index = best_of(lambda: middleware._determine_cutoff_index(objects))
        answer = {"name": "langchain-cutoff", "seconds": seconds, "is_cutoff": True}
        return {**answer, "costs": tokens, "budget": keep, "kept": list(range(index, len(objects)))}

    answers = [
        trim("langchain-trim", objects, count_tokens_approximately, tokens),
        trim("langchain-trim-messages", objects, len, [1] * len(objects)),
        cutoff(),
    ]
    json.dump(answers, sys.stdout)


if __name__ == "__main__":
    main()
