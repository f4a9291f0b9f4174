"""Counts instructions under valgrind, which unlike a clock gives the same on a busy machine."""

import re
import subprocess
import sys
from typing import Any

VALGRIND = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
Row = tuple[str, float, float]


def counts_in(log: str) -> list[int]:
    """One for each process, as they ended. A fork's includes all that came before it."""
    return [int(count.replace(",", "")) for count in re.findall(r"I\s+refs:\s+([\d,]+)", log)]


def instructions(*command: object, exits: tuple[int, ...] = (0,), stdin: Any = None) -> list[int]:
    words = [*VALGRIND, *map(str, command)]
    ran = subprocess.run(
        words, stdin=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    if ran.returncode not in exits or not counts_in(ran.stderr):
        sys.exit(f"{' '.join(words)} failed:\n{ran.stderr[-2000:]}")
    return counts_in(ran.stderr)


def hold(rows: list[Row]) -> None:
    """Each row has a title, a figure and the most that it may be."""
    for title, value, limit in rows:
        print(f"{'ok  ' if value <= limit else 'OVER'} {value:10,.2f} of {limit:<8,} {title}")
    sys.exit(any(value > limit for _, value, limit in rows))
