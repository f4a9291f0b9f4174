"""Fails if the binary named by TRIMCHECK has become slower, counting instructions under valgrind.

A count does not depend on what else the machine is doing, as a clock would.
"""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parent.parent / "benches/peers"))

from histories import HOSTILE, agent_chat, write, write_hostile  # noqa: E402

SMALL, LARGE = 2_000, 20_000
MOST_GROWTH = 12
COMMANDS = {
    "check": ["check"],
    "trim": ["trim", "--tokenizer", "approx", "--max-tokens", "{budget}"],
    "repair": ["repair"],
}
# Some way above what each takes on x86-64, for a message of an ordinary chat or a case.
CEILINGS = {"check": 9_000, "trim": 7_500, "repair": 16_000, "verify": 125_000}


def instructions(arguments: list[str]) -> int:
    valgrind = [
        "valgrind",
        "--tool=cachegrind",
        "--cache-sim=no",
        "--cachegrind-out-file=/dev/null",
    ]
    ran = subprocess.run(
        [*valgrind, os.environ["TRIMCHECK"], *arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        check=False,
    )
    count = re.search(r"I\s+refs:\s+([\d,]+)", ran.stderr)
    # Hostile shapes have violations, and some cannot fit.
    if count is None or ran.returncode not in (0, 1, 3):
        sys.exit(f"trimcheck {' '.join(arguments)} failed:\n{ran.stderr[-2000:]}")
    return int(count[1].replace(",", ""))


def on_file(command: str, file: Path, size: int) -> int:
    return instructions([*(word.format(budget=size * 3) for word in COMMANDS[command]), str(file)])


def main() -> None:
    start_up = instructions(["--version"])
    rows: list[tuple[str, float, float]] = []
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(2) as pool:
        folder = Path(name)
        chat = write(folder / "chat.json", agent_chat(LARGE))
        for command in COMMANDS:
            each = (on_file(command, chat, LARGE) - start_up) / LARGE
            rows.append((f"{command}: instructions for a message", each, CEILINGS[command]))
        for title, (shape, _) in HOSTILE.items():
            sizes = [SMALL, LARGE]
            files = [write_hostile(folder / f"{size}.json", shape, size) for size in sizes]
            for command in COMMANDS:
                small, large = pool.map(on_file, [command] * 2, files, sizes)
                growth = (large - start_up) / (small - start_up)
                rows.append((f"{command}, ten times the messages: {title}", growth, MOST_GROWTH))
    verify = ["verify", "--seed", "1", "--jobs", "1", "--messages", "10..30", "--cases", "2000"]
    rows.append(
        ("verify: instructions for a case", instructions(verify) / 2000, CEILINGS["verify"])
    )

    for title, value, limit in rows:
        print(f"{'ok  ' if value <= limit else 'OVER'} {value:10,.1f} of {limit:<8,} {title}")
    sys.exit(any(value > limit for _, value, limit in rows))


if __name__ == "__main__":
    main()
