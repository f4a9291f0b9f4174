"""`stopwatch.py RUNS STDOUT_FILE COMMAND...` prints the fastest run's time, CPU and peak memory.

It is a small process of its own because a child's peak memory starts at its parent's.
"""

import json
import os
import sys
import time


def run_once(stdout: str, command: list[str]) -> dict:
    create = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
    files = [os.open(stdout, create), os.open(stdout + ".err", create)]
    redirects = [(os.POSIX_SPAWN_DUP2, file, number) for number, file in enumerate(files, 1)]
    start = time.perf_counter()
    child = os.posix_spawnp(command[0], command, os.environ, file_actions=redirects)
    _, status, usage = os.wait4(child, 0)
    seconds = time.perf_counter() - start
    for file in files:
        os.close(file)
    return {
        "seconds": seconds,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_bytes": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024),
        "exit_code": os.waitstatus_to_exitcode(status),
    }


if __name__ == "__main__":
    runs = [run_once(sys.argv[2], sys.argv[3:]) for _ in range(int(sys.argv[1]))]
    print(json.dumps(min(runs, key=lambda run: run["seconds"])))
