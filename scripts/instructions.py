"""Fails if the binary named by TRIMCHECK has become slower, by a count of instructions."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.dont_write_bytecode = True
ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "benches/peers"))

import cachegrind  # noqa: E402
from histories import HOSTILE, agent_chat, write, write_hostile  # noqa: E402

SMALL, LARGE = 2_000, 20_000
MOST_GROWTH = 12
MOST_IN_SHIM = 1.25
COMMANDS = {
    "check": ["check"],
    "trim": ["trim", "--tokenizer", "approx", "--max-tokens", "{budget}"],
    "repair": ["repair"],
}
# Some way above what each takes on x86-64, for a message of an ordinary chat or a case.
CEILINGS = {"check": 9_000, "trim": 7_000, "repair": 8_500, "verify": 125_000}


def instructions(arguments: list[str]) -> int:
    # Hostile shapes have violations, and some cannot fit.
    return cachegrind.instructions(os.environ["TRIMCHECK"], *arguments, exits=(0, 1, 3))[-1]


def over_the_function_alone(folder: Path) -> float:
    """What Python does in a `verify`, over what it does to answer the same requests by itself."""
    requests, settings, recorder = (folder / it for it in ("requests", "settings", "recorder"))
    note = f"for last; do :; done; printf %s \"$last\" >'{settings}'"
    recorder.write_text(f"#!/bin/sh\n{note}\ntee '{requests}' | '{sys.executable}' \"$@\"\n")
    recorder.chmod(0o755)
    function = ROOT / "examples/trimmers/pair_safe.py"
    flags = ["--seed", "1", "--jobs", "1", "--cases", "3000", "--python", f"{function}:trim"]
    verify = [os.environ["TRIMCHECK"], "verify", *flags, "--interpreter", str(recorder)]
    subprocess.run(verify, stdout=subprocess.DEVNULL, check=True)
    # A run ends its target with a kill, which leaves no count. So the requests are put again.
    shim, bare = ROOT / "crates/targets/adapters/shim.py", ROOT / "benches/peers/bare_target.py"
    with requests.open() as lines:
        [in_shim] = cachegrind.instructions(sys.executable, shim, settings.read_text(), stdin=lines)
    [alone] = cachegrind.instructions(sys.executable, bare, function, requests)
    return in_shim / alone


def on_file(command: str, file: Path, size: int) -> int:
    return instructions([*(word.format(budget=size * 3) for word in COMMANDS[command]), str(file)])


def main() -> None:
    start_up = instructions(["--version"])
    rows: list[cachegrind.Row] = []
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(2) as pool:
        folder = Path(name)
        in_python = pool.submit(over_the_function_alone, folder)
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
        rows.append(("verify: Python's work over the function's", in_python.result(), MOST_IN_SHIM))
    verify = ["verify", "--seed", "1", "--jobs", "1", "--messages", "10..30", "--cases", "2000"]
    rows.append(
        ("verify: instructions for a case", instructions(verify) / 2000, CEILINGS["verify"])
    )
    cachegrind.hold(rows)


if __name__ == "__main__":
    main()
