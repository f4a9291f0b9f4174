"""Fails if the Python package has become slower beside `trim_messages`, by a count of instructions.

It runs in a Python that has the package and LangChain. Its argument is one with the package alone.
"""

import gc
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parent.parent / "benches/peers"))

import cachegrind  # noqa: E402
from histories import agent_chat, first_trim  # noqa: E402

SIZE, CALLS = 2_000, 3
# Our instructions over theirs.
MOST = {"approx": 0.125, "o200k_base": 0.14}


def work_in_forks() -> None:
    """One fork for each contender and one that does nothing, so that the imports cancel out."""
    import trimcheck
    from langchain_core.messages import convert_to_messages, trim_messages
    from langchain_core.messages.utils import count_tokens_approximately as counter

    messages = convert_to_messages(agent_chat(SIZE))
    half = counter(messages) // 2

    def ours(tokenizer: Any) -> Any:
        options: dict[str, Any] = {"model": "gpt-4o", "tokenizer": tokenizer}
        budget = trimcheck.count(messages, **options).tokens // 2
        return lambda: trimcheck.trim(messages, max_tokens=budget, **options)

    def theirs() -> Any:
        return trim_messages(messages, max_tokens=half, token_counter=counter)

    trims = [list, theirs, *map(ours, MOST)]
    for trim in trims:
        trim()  # A first call imports.
    gc.freeze()
    for trim in trims:
        if os.fork() == 0:
            kept = [len(trim()) for _ in range(CALLS)]
            os._exit(trim is not list and abs(kept[0] / SIZE - 0.5) > 0.05)
        if os.wait()[1]:
            sys.exit("a trim did not keep half")


def main(bare_python: str) -> None:
    idle, theirs, *ours, _ = cachegrind.instructions(sys.executable, __file__)
    rows: list[cachegrind.Row] = [
        (f"trim with {name}, over trim_messages", (count - idle) / (theirs - idle), MOST[name])
        for name, count in zip(MOST, ours)
    ]
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "program.py")
        program.write_text("")
        [start] = cachegrind.instructions(bare_python, "-I", program)
        program.write_text(first_trim())
        [first] = cachegrind.instructions(bare_python, "-I", program)
    cachegrind.hold([*rows, ("import and a first trim, over Python's start", first / start - 1, 1)])


if __name__ == "__main__":
    if sys.argv[1:]:
        main(sys.argv[1])
    else:
        work_in_forks()
