"""Compares `verify`, proptest, libFuzzer and Hypothesis on the zoo. Run scripts/zoo-table."""

from __future__ import annotations

import argparse
import json
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from pages import replace_section, table

MOST_CASES = 5_000
HYPOTHESIS_SEEDS = 3
HEADS = ["Fault", "Rule", "verify", "Most", "Size", "Same", "proptest", "libFuzzer", "Hypothesis"]
LEGEND = """\
verify, Most: the median and the most cases up to the first failure.
Size: the messages in the shrunk case. Same: the seeds that reported the same case first.
The other drivers: median cases → messages (for libFuzzer, of the case that crashed)."""


def output(command: list[str]) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def history_length(log: str) -> int:
    return len(re.findall(r"^case: (.*?), costs", log, flags=re.MULTILINE)[-1].split())


def by_libfuzzer(name: str, seed: int) -> tuple[int, int] | None:
    """The runs up to the crash, and the messages in the case that crashed."""
    target = next(Path("fuzz/target").glob("*/release/zoo")).resolve()
    flags = [f"-seed={seed + 1}", f"-runs={MOST_CASES}", "-print_final_stats=1", "-len_control=0"]
    with tempfile.TemporaryDirectory() as folder:
        ran = subprocess.run(
            [target, "-max_len=1024", *flags],
            cwd=folder,
            env={**os.environ, "TRIMCHECK_ZOO": name, "RUST_BACKTRACE": "0"},
            capture_output=True,
            text=True,
            check=False,
        )
    if ran.returncode == 0:
        return None
    runs = re.findall(r"number_of_executed_units: (\d+)", ran.stderr)[0]
    return int(runs), history_length(ran.stderr)


def median_cases(cases: list[int], seeds: int) -> float:
    return statistics.median([*cases, *[math.inf] * (seeds - len(cases))])


def cell(cases: float | None, size: float | None, found: int, seeds: int) -> str:
    if cases is None or size is None or math.isinf(cases):
        return f"missed ({found}/{seeds})"
    return f"{cases:,.0f} → {size:.0f}" + (f" ({found}/{seeds})" if found < seeds else "")


def cell_of(run: dict) -> str:
    size = statistics.median(run["sizes"]) if run["sizes"] else None
    return cell(median_cases(run["cases"], run["seeds"]), size, len(run["cases"]), run["seeds"])


def row(fault: dict, plain: dict | None) -> list[str]:
    verify = fault["verify"]
    return [
        f"`{fault['name']}`",
        f"`{fault['rule']}`",
        f"{median_cases(verify['cases'], verify['seeds']):,.0f}",
        f"{max(verify['cases'], default=0):,}",
        f"{statistics.median(verify['sizes'] or [0]):.0f}",
        f"{max(verify['shrunk'].values(), default=0)}",
        cell_of(fault["proptest"]),
        cell_of(fault["libfuzzer"]),
        cell(plain["median_cases"], plain["shrunk"], plain["found"], plain["seeds"])
        if plain
        else "",
    ]


def summary(faults: list[dict], plain: dict[str, dict], seeds: int) -> str:
    def always(tool: str) -> int:
        return sum(len(fault[tool]["cases"]) == fault[tool]["seeds"] for fault in faults)

    def median(tool: str) -> float:
        runs = [fault[tool] for fault in faults]
        return statistics.median(median_cases(run["cases"], run["seeds"]) for run in runs)

    def size(tool: str) -> float:
        sizes = (fault[tool]["sizes"] for fault in faults)
        return statistics.median(statistics.median(found) for found in sizes if found)

    same = sum(max(fault["verify"]["shrunk"].values(), default=0) == seeds for fault in faults)
    rows = [
        [
            name,
            str(faults[0][tool]["seeds"]),
            f"{always(tool)} of {len(faults)}",
            f"{median(tool):,.0f}",
        ]
        for name, tool in [
            ("`verify`", "verify"),
            ("proptest", "proptest"),
            ("libFuzzer", "libfuzzer"),
        ]
    ]
    heads = ["Driver", "Seeds", "Faults found on every seed", "Median cases"]
    plainly_found = sum(run["found"] == run["seeds"] for run in plain.values())
    return (
        f"{table(heads, rows)}\n\n"
        f"For {same} of {len(faults)} faults, `verify` reports the same case on every seed. "
        f"Its median shrunk case has {size('verify'):g} messages, "
        f"and proptest's has {size('proptest'):g}. "
        f"Plain Hypothesis tests find {plainly_found} of the {len(plain)} simpler faults "
        f"that were restated in Python, on each of {HYPOTHESIS_SEEDS} seeds."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100, help="for verify")
    parser.add_argument("--other-seeds", type=int, default=11, help="for proptest and libFuzzer")
    arguments = parser.parse_args()
    seeds, others = arguments.seeds, arguments.other_seeds

    lines = output(["target/release/examples/zoo_table", str(seeds), str(others)]).splitlines()
    faults = [json.loads(line) for line in lines]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for fault in faults:
            found = [
                it for it in pool.map(partial(by_libfuzzer, fault["name"]), range(others)) if it
            ]
            cases, sizes = [runs for runs, _ in found], [size for _, size in found]
            fault["libfuzzer"] = {"seeds": others, "cases": cases, "sizes": sizes}
    baseline = [sys.executable, "scripts/hypothesis_baseline.py", f"--seeds={HYPOTHESIS_SEEDS}"]
    plain = json.loads(output(baseline))

    rows = [row(fault, plain.get(fault["name"])) for fault in faults]
    text = summary(faults, plain, seeds)
    print(table(HEADS, rows), LEGEND, text, sep="\n\n")
    replace_section(Path("docs/evidence.md"), "zoo", text)


if __name__ == "__main__":
    main()
