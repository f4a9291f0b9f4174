"""How long a light Python agent waits for its verdict, and how much of that time is its own.

Usage: agent_time.py TRIMCHECK PYTHON, where that Python has the openai package. It fails if the
agent's share is under 80%.
"""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path

LEAST_SHARE = 0.8
AGENT = Path(__file__).resolve().parents[1] / "examples/agents/weather.py"


def own_seconds(pid: int) -> float:
    """The processor time of a process that has ended and is not reaped, without its children."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    trimcheck, python = sys.argv[1:]
    command = [
        trimcheck,
        "verify",
        "--agent",
        "--tool",
        "get_weather",
        "--seed",
        "1",
        "--jobs",
        "1",
    ]
    command += ["--interpreter", python, "--python", f"{AGENT}:chat_without_trimming"]
    began = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as run:
        os.waitid(os.P_PID, run.pid, os.WEXITED | os.WNOWAIT)
        waited, ours = time.monotonic() - began, own_seconds(run.pid)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    share = 1 - ours / (usage.ru_utime + usage.ru_stime)
    print(
        f"a verdict in {waited:.1f} s on one job; {share:.0%} of the processor time is the agent's"
    )
    if run.returncode != 0 or share < LEAST_SHARE:
        sys.exit(f"expected exit code 0 and {LEAST_SHARE:.0%}; the code was {run.returncode}")


if __name__ == "__main__":
    main()
