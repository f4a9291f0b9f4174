"""Takes each measurement, and refuses a time whose answer is wrong."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import histories

HERE = Path(__file__).resolve().parent
RUNNER = HERE.parents[1] / "target/peers/release/trimcheck-peer-runner"
# It has the package, and nothing else.
BARE_PYTHON = HERE.parents[1] / "target/peers/python/bin/python"


@dataclass
class Timing:
    """One contender on one history."""

    seconds: float
    broken_rules: list[str]


@dataclass
class Usage:
    """What one process took."""

    seconds: float
    cpu_seconds: float
    peak_bytes: int
    exit_code: int


def require(condition: object, problem: str) -> None:
    if not condition:
        sys.exit(f"benchmark stopped: {problem}")


def ask(*command: object, stdin: object = None) -> Any:
    """Runs a command and parses the JSON that it prints."""
    given = json.dumps(stdin).encode()
    done = subprocess.run(list(map(str, command)), input=given, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def judge(history: Path, answers: list[dict]) -> dict[str, Timing]:
    """Ours must break no rule. What a peer breaks is reported beside its time."""
    timings = {}
    for answer, broken in zip(answers, ask(RUNNER, "judge", history, stdin=answers)):
        name, kept = answer["name"], len(answer["kept"])
        meant = len(answer["costs"]) // (10 if name.endswith("tenth") else 2)
        require(abs(kept - meant) <= max(meant / 10, 5), f"{name} kept {kept}, not about {meant}")
        require(not broken or name.startswith(("langchain", "rig")), f"{name} broke {broken}")
        timings[name] = Timing(answer["seconds"], broken)
    return timings


class Bench:
    """The measurements, with their files in one scratch folder."""

    def __init__(self, scratch: Path) -> None:
        self.trimcheck = os.environ["TRIMCHECK"]
        self.scratch = scratch
        self.stdout = scratch / "stdout"
        self.output = scratch / "output.json"

    def time(self, runs: int, *command: object, exits: tuple[int, ...] = (0,)) -> Usage:
        usage = Usage(**ask(sys.executable, HERE / "stopwatch.py", runs, self.stdout, *command))
        if usage.exit_code not in exits:
            said = self.stdout.with_suffix(".err").read_text()[-500:]
            require(False, f"{' '.join(map(str, command))} exited with {usage.exit_code}: {said}")
        return usage

    def chat(self, size: int) -> Path:
        path = self.scratch / f"chat-{size}.json"
        return path if path.exists() else histories.write(path, histories.agent_chat(size))

    def libraries(self, size: int, with_javascript: bool) -> dict[str, Timing]:
        history = self.chat(size)
        answers = ask(RUNNER, "time", history)
        answers += ask(sys.executable, HERE / "langchain_peer.py", history)
        if with_javascript:
            answers += ask("node", HERE / "langchain_peer.cjs", history)
        return judge(history, answers)

    def short_tails(self, size: int) -> list[float]:
        return ask(RUNNER, "tails", self.chat(size))

    def python_package(self, size: int) -> dict[str, Timing]:
        history, counts = self.chat(size), self.scratch / f"counts-{size}.json"
        peer = (sys.executable, HERE / "package_peer.py", history)
        if not counts.exists():
            counts.write_text(json.dumps(ask(*peer)))
        return judge(history, ask(*peer, counts))

    def first_trim(self) -> tuple[float, float]:
        """The time of a Python that imports the package and trims, and of one that does nothing."""
        program = self.scratch / "first_trim.py"
        program.write_text(histories.first_trim())
        trims = self.time(40, BARE_PYTHON, "-I", program)
        require(self.stdout.read_text() == "[0, 3, 4]\n", "the first trim kept other messages")
        program.write_text("")
        return trims.seconds, self.time(40, BARE_PYTHON, "-I", program).seconds

    def file_to_file(self, size: int, tokenizer: str) -> Usage:
        history, flags = self.chat(size), ("--tokenizer", tokenizer)
        counted = ask(self.trimcheck, "count", history, "--json", *flags)
        budget, costs = counted["tokens"] // 2, counted["messages"]
        command = ("trim", history, "--max-tokens", budget, *flags, "-o", self.output)
        usage = self.time(7, self.trimcheck, *command)
        kept = [
            int(m["content"][1:].partition("]")[0]) for m in json.loads(self.output.read_text())
        ]
        answer = {"name": f"trim with {tokenizer}", "seconds": usage.seconds, "is_cutoff": False}
        framing = counted["tokens"] - sum(costs)
        judge(history, [{**answer, "costs": costs, "budget": budget - framing, "kept": kept}])
        return usage

    def skipping(self, size: int) -> float:
        return self.time(7, RUNNER, "skip", self.chat(size)).seconds

    def tokenizing_output(self) -> float:
        """The tokenizer alone, on the messages that the last trim kept."""
        return min(ask(RUNNER, "tokenize", self.output)["seconds"] for _ in range(3))

    def check_lines(self, size_in_bytes: int) -> Usage:
        """Checks JSON Lines in which every tenth history has an orphan."""
        chat = histories.agent_chat(30)
        block = [[histories.result("lost"), *chat], *[chat] * 9]
        text = "".join(json.dumps({"messages": messages}) + "\n" for messages in block)
        path, blocks = self.scratch / "batch.jsonl", -(-size_in_bytes // len(text))
        with path.open("w") as file:
            file.writelines([text] * blocks)
            file.flush()
            os.fsync(file.fileno())  # Writing back must not compete with the run.
        usage = self.time(1, self.trimcheck, "check", path, "--json", exits=(1,))
        path.unlink()
        reports = map(json.loads, self.stdout.read_text().splitlines())
        found = [(report["line"], bool(report["violations"])) for report in reports]
        expected = [(index + 1, index % 10 == 0) for index in range(blocks * 10)]
        require(found == expected, "check's output is wrong or out of order")
        return usage

    def verify_rate(self, cases: int) -> float:
        flags = ("--jobs", 1, "--seed", 1, "--cases", cases, "--messages", "10..30", "--json")
        usage = self.time(1, self.trimcheck, "verify", *flags)
        return json.loads(self.stdout.read_text())["cases"] / usage.seconds

    def hypothesis_rate(self, cases: int) -> float:
        return ask(sys.executable, HERE / "hypothesis_peer.py", cases)

    def with_and_without_harness(self, file: Path, cases: int) -> tuple[float, float]:
        """The time of `verify` on a Python file, and of the same requests with no harness."""
        requests, recorder = self.scratch / "requests", self.scratch / "recorder"
        recorder.write_text(f'#!/bin/sh\ntee "{requests}" | "{sys.executable}" "$@"\n')
        recorder.chmod(0o755)
        flags = ("--jobs", 1, "--seed", 1, "--cases", cases, "--python", f"{file}:trim")
        verify = (self.trimcheck, "verify", *flags, "--interpreter")
        self.time(1, *verify, recorder, exits=(0, 1))
        require(requests.read_bytes().count(b"\n") > cases, "requests went unrecorded")
        harnessed = self.time(3, *verify, sys.executable, exits=(0, 1))
        bare = self.time(3, sys.executable, HERE / "bare_target.py", file, requests)
        return harnessed.seconds, bare.seconds

    def start_up(self) -> tuple[float, float]:
        """The time of a small trim, and of `--version`."""
        trim = self.time(200, self.trimcheck, "trim", self.chat(30), "--max-messages", 15)
        require(not ask(RUNNER, "check", self.stdout), "the small trim broke a rule")
        return trim.seconds, self.time(200, self.trimcheck, "--version").seconds

    def growth(self, shape_name: str, size: int) -> dict[str, float]:
        shape, faults = histories.HOSTILE[shape_name]
        history = histories.write_hostile(self.scratch / "hostile.json", shape, size)

        def seconds(command: str, *flags: object, exits: tuple[int, ...]) -> float:
            runs = 3 if size < 1_000_000 else 1
            return self.time(runs, self.trimcheck, command, history, *flags, exits=exits).seconds

        # OpenAI's limit on calls in one message is beside the point here, and nothing cures it.
        wide = ("--allow", "too-many-calls")
        times = {"check": seconds("check", *wide, exits=(1,) if faults else (0,))}
        times["trim"] = seconds("trim", "--max-messages", size // 2, exits=(0, 1))
        broken = set(ask(RUNNER, "check", self.stdout))
        # Trimming drops orphans, but does not move a result.
        require(broken <= faults - {"orphan-result"}, f"{shape_name}: trim left {broken}")
        times["repair"] = seconds("repair", exits=(0, 1))
        require(not ask(RUNNER, "check", self.stdout), f"{shape_name}: repair left a fault")
        return times
