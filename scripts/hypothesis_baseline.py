"""Prints, as JSON, how plain Hypothesis tests fare against faults of the zoo.

Run it with target/ci/current/bin/python, after `scripts/install current`. For each fault:
`found` of `seeds` runs caught it, after `median_cases` (null unless most did), and shrank it to
a median of `shrunk` messages.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import math
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis_faults import FAULTS, Fault, fitted
from hypothesis_tests import histories, total


def hunt(fault: Fault, limit: int, run_seed: int) -> tuple[int, int] | None:
    """The number of cases up to the first failure, and the length of the shrunk history."""
    tried = 0
    failures: list[tuple[int, int]] = []

    @seed(run_seed)
    @settings(
        max_examples=limit,
        database=None,
        deadline=None,
        phases=[Phase.generate, Phase.shrink],
        suppress_health_check=list(HealthCheck),
    )
    @given(histories(), st.data())
    def test(history: list[dict], data: st.DataObject) -> None:
        nonlocal tried
        tried += 1
        low, high = (1, len(history)) if fault.is_cutoff else (0, total(history) + 5)
        budget = data.draw(st.integers(low, high))
        kept = fault.trim(history, budget)
        if kept is not None and not fault.holds(history, budget, kept):
            failures.append((tried, len(history)))
            raise AssertionError

    with contextlib.suppress(AssertionError):
        test()
    # Hypothesis ends by replaying the smallest failure.
    return (failures[0][0], failures[-1][1]) if failures else None


def measure(limit: int, seeds: int, name: str) -> dict:
    fault = FAULTS[name]
    if hunt(Fault(fitted, fault.holds), 100, 0):
        sys.exit(f"the test for {name} also fails a correct trimmer")
    runs = [hunt(fault, limit, run_seed) for run_seed in range(seeds)]
    median = statistics.median_high(run[0] if run else math.inf for run in runs)
    sizes = [run[1] for run in runs if run]
    return {
        "median_cases": None if median == math.inf else median,
        "found": len(sizes),
        "seeds": seeds,
        "shrunk": statistics.median_high(sizes) if sizes else None,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--cases", type=int, default=5_000, help="the limit for each seed")
    parser.add_argument("--jobs", type=int, help="processes (default: one for each core)")
    parser.add_argument("faults", nargs="*", default=list(FAULTS), help="default: all")
    options = parser.parse_args()
    if unknown := set(options.faults) - set(FAULTS):
        parser.error(f"no such fault: {', '.join(sorted(unknown))}; known: {', '.join(FAULTS)}")
    with ProcessPoolExecutor(options.jobs) as pool:
        results = pool.map(partial(measure, options.cases, options.seeds), options.faults)
        print(json.dumps(dict(zip(options.faults, results)), indent=2))


if __name__ == "__main__":
    main()
