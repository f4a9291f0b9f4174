"""Prints how many cases a second Hypothesis tries on `trim_messages`, at 10 to 30 messages."""

import sys
import time

from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st
from hypothesis_tests import histories
from langchain_core.messages import trim_messages


def main() -> None:
    has_orphan = []

    @seed(1)
    @settings(
        max_examples=int(sys.argv[1]),
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(histories(min_steps=9, max_steps=12).map(lambda all_: all_[:30]), st.integers(0, 30))
    def check(messages: list[dict], budget: int) -> None:
        kept = trim_messages(messages, max_tokens=budget, token_counter=len)
        calls = {call["id"] for m in kept if m.type == "ai" for call in m.tool_calls}
        # Recorded, not asserted: the first failure would end the run.
        has_orphan.append(any(m.type == "tool" and m.tool_call_id not in calls for m in kept))

    trim_messages([], max_tokens=1, token_counter=len)  # The first call imports much.
    start = time.perf_counter()
    check()
    rate = len(has_orphan) / (time.perf_counter() - start)
    if not any(has_orphan):
        sys.exit("Hypothesis saw no orphan, so its cases did not exercise the trimmer")
    print(rate)


if __name__ == "__main__":
    main()
