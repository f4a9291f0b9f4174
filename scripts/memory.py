"""Fails if the binary named by TRIMCHECK takes over 15 times a document's size.

Each document is as dense as the limits let it be, or denser and so refused.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

STOPWATCH = Path(__file__).parent.parent / "benches/peers/stopwatch.py"
MOST, SIZE = 15, 8_000_000
# What the program may take for any document, and for the first 200,000 changes of an edit.
ALLOWANCE, CHANGES = 25_000_000, 200_000_000
USER = '{"role":"user","content":"a"}'
# Each is what stands before the items, an item, and what stands after. `#` is the item's number.
SHAPES = {
    "orphans": ("[", '{"role":"tool"},', f"{USER}]"),
    "orphans, one to a line": ("", '{"role":"tool"}\n', ""),
    "orphans with ids": ("[", '{"role":"tool","tool_call_id":"#"},', f"{USER}]"),
    "orphans apart": ("[", '{"role":"tool","a":"bc"},{"role":"user"},', f"{USER}]"),
    "messages without content": ("[", '{"role":"user"},', f"{USER}]"),
    "calls": (
        '[{"role":"assistant","tool_calls":[',
        '{"id":"#","name":"a function of some length"},',
        "{}]}]",
    ),
    "unknown blocks": ('[{"role":"user","content":[', '{"type":"#"},', '"a"]}]'),
    "digits in a result": ('[{"role":"tool","content":[', "0,", "0]}]"),
    "histories": ("[", '[{"role":"tool","a":""}],', "[]]"),
    "empty histories": ("[", "[],", "[]]"),
}
FULL_OF_CHANGES = {"orphans apart", "messages without content"}
COMMANDS = [
    ["check", "--json"],
    ["trim", "--max-messages", "9999999"],
    ["repair", "--json"],
]


def write(path: Path, before: str, item: str, after: str) -> int:
    count = SIZE // len(item.replace("#", "123456"))
    items = (
        (item.replace("#", f"{nth:06x}") for nth in range(count)) if "#" in item else [item * count]
    )
    return path.write_text(before + "".join(items) + after)


def ratios(name: str) -> list[tuple[str, float]]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "document.json")
        size = write(path, *SHAPES[name])
        for command in COMMANDS:
            timed = [STOPWATCH, 1, Path(folder, "output"), os.environ["TRIMCHECK"], *command, path]
            usage = json.loads(subprocess.check_output([sys.executable, *map(str, timed)]))
            if usage["exit_code"] not in (0, 1, 2, 3):
                sys.exit(f"{command[0]} on {name} ended with {usage['exit_code']}")
            room = ALLOWANCE + (CHANGES if name in FULL_OF_CHANGES and command[0] != "check" else 0)
            rows.append((f"{command[0]}: {name}", (usage["peak_bytes"] - room) / size))
    return rows


def main() -> None:
    with ThreadPoolExecutor(2) as pool:
        rows = [row for of_shape in pool.map(ratios, SHAPES) for row in of_shape]
    for title, ratio in rows:
        print(f"{'ok  ' if ratio <= MOST else 'OVER'} {ratio:5.1f} of {MOST} {title}")
    sys.exit(any(ratio > MOST for _, ratio in rows))


if __name__ == "__main__":
    main()
