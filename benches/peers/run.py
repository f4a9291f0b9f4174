"""Runs trimcheck beside its peers several times, and writes the ranges into docs/evidence.md."""

import argparse
import os
import platform
import sys
import tempfile
from importlib import metadata
from pathlib import Path

import histories
from chart import draw
from figures import Figure, Row, at_least, at_most, merged, ms, times
from measure import HERE, Bench, Timing, ask
from pages import replace_section, table

ROOT = HERE.parents[1]
DOCS = ROOT / "docs"
LIBRARIES = {
    "core-trim": "trimcheck core, `trim`",
    "core-cutoff": "trimcheck core, `cutoff_index`",
    "core-cutoff-lists": "trimcheck core, `cutoff`",
    "js-trim": "trimcheck for JavaScript, `trim`",
    "rig-trim": "rig-memory, token window",
    "langchain-trim": "LangChain, `trim_messages`",
    "langchain-cutoff": "LangChain, summarization cutoff",
    "langchain-js-trim": "LangChain JS, `trimMessages`",
    "core-trim-messages": "trimcheck core, counting messages",
    "rig-trim-messages": "rig-memory, counting messages",
    "langchain-trim-messages": "LangChain, counting messages",
    "core-trim-tenth": "trimcheck core, a tenth of the messages",
    "rig-trim-tenth": "rig-memory, a tenth of the messages",
}
PYTHON = {
    "python-approx": "`trim` with `approx`",
    "langchain-trim": "`trim_messages`",
    "python-o200k_base-again": "`trim` with `o200k_base`, after each round",
    "langchain-trim-again": "`trim_messages`, after each round",
}
CHARTED = ["core-trim", "js-trim", "rig-trim", "langchain-trim", "langchain-js-trim"]
BySize = dict[int, dict[str, Timing]]


def timing_rows(labels: dict[str, str], by_size: BySize) -> list[Row]:
    rows: list[Row] = []
    for name, label in labels.items():
        timings = [at_size.get(name) for at_size in by_size.values()]
        broken = sorted({rule for timing in timings if timing for rule in timing.broken_rules})
        cells: Row = [ms(timing.seconds) if timing else "not run" for timing in timings]
        rows.append([label, *cells, ", ".join(f"`{rule}`" for rule in broken) or "none"])
    return rows


def speed(timings: dict[str, Timing], ours: str, theirs: str) -> float:
    return timings[theirs].seconds / timings[ours].seconds


class Run:
    """One pass over every measurement. Each table's rows are under the name of its section."""

    def __init__(self, bench: Bench, scale: int) -> None:
        self.bench, self.scale = bench, scale
        self.sizes = [size // scale for size in (1_000, 10_000, 100_000)]
        self.libraries: BySize = {}
        self.python: BySize = {}
        self.rows: dict[str, list[Row]] = {"targets": [], "commands": [], "growth": []}
        for step in (self.core, self.packages, self.files, self.verify, self.growth):
            progress(step.__name__)
            step()

    def core(self) -> None:
        for size in self.sizes:
            # LangChain JS is quadratic, and would take most of an hour on the last size.
            self.libraries[size] = self.bench.libraries(size, size != self.sizes[-1])
        self.rows["libraries"] = timing_rows(LIBRARIES, self.libraries)
        largest = self.libraries[self.sizes[-1]]
        short, long = self.bench.short_tails(self.sizes[-1])
        self.rows["targets"] += [
            at_least(work, goal, speed(largest, f"core-{ours}", theirs))
            for work, goal, ours, theirs in (
                ("Core's `trim`: speed over LangChain's", 500, "trim", "langchain-trim"),
                ("Its `cutoff_index`, likewise", 500, "cutoff", "langchain-cutoff"),
                ("Its `cutoff`, which lists all messages", 500, "cutoff-lists", "langchain-cutoff"),
                ("Counting messages: over rig-memory's", 0.5, "trim-messages", "rig-trim-messages"),
                ("The same with a tenth kept", 1, "trim-tenth", "rig-trim-tenth"),
            )
        ]
        work = "Keeping 1,000 of 1,000,000 messages: time over that for 1,000 of 2,000"
        self.rows["targets"].append(at_most(work, 2, long / short))

    def packages(self) -> None:
        for size in (200, 2_000, 100_000 // self.scale):
            self.python[size] = self.bench.python_package(size)
        self.rows["python"] = timing_rows(PYTHON, self.python)
        for work, goal, ours, theirs in (
            ("Python's `trim` with `approx`", 10, "python-approx", "langchain-trim"),
            (
                "With `o200k_base`, after a round",
                1,
                "python-o200k_base-again",
                "langchain-trim-again",
            ),
        ):
            for size, timings in self.python.items():
                row = f"{work}, {size:,} messages: speed over `trim_messages`"
                self.rows["targets"].append(at_least(row, goal, speed(timings, ours, theirs)))
        size, (first_trim, start) = self.sizes[0], self.bench.first_trim()
        in_javascript = speed(self.libraries[size], "js-trim", "langchain-js-trim")
        work = f"JavaScript's `trim`, {size:,} messages: speed over `trimMessages`"
        self.rows["targets"] += [
            at_least(work, 30, in_javascript),
            at_most(
                "`import trimcheck` and a small `trim`: time over Python's start",
                1,
                first_trim / start - 1,
            ),
        ]

    def compare(self, work: str, ours: float, peer: str, theirs: float) -> None:
        self.rows["commands"].append([work, ms(ours), peer, ms(theirs)])

    def files(self) -> None:
        bench, size = self.bench, self.sizes[-1]
        approx, skipping = bench.file_to_file(size, "approx"), bench.skipping(size)
        exact = bench.file_to_file(size, "o200k_base")
        both_parts = bench.tokenizing_output() + approx.seconds
        small_trim, version = bench.start_up()
        self.compare(
            "`trim --tokenizer approx`", approx.seconds, "serde_json skipping the file", skipping
        )
        self.compare(
            "`trim` with `o200k_base`", exact.seconds, "the tokenizer plus `approx`", both_parts
        )
        self.compare("`trim --max-messages`, small file", small_trim, "`--version`", version)
        memory = approx.peak_bytes / bench.chat(size).stat().st_size
        self.rows["targets"] += [
            at_most(
                "File to file with `approx`: time over serde_json's", 2, approx.seconds / skipping
            ),
            at_most("Its memory over the file's size", 2, memory),
        ]
        lines = bench.check_lines(10**9 // self.scale)
        cores, megabytes = lines.cpu_seconds / lines.seconds, lines.peak_bytes / 1e6
        work = f"`check` on {1000 // self.scale:,} MB of JSON Lines"
        self.rows["streaming"] = [
            [work, ms(lines.seconds), Figure(cores), Figure(megabytes, "{} MB")]
        ]

    def verify(self) -> None:
        bench, scale = self.bench, self.scale
        ours, theirs = bench.verify_rate(300_000 // scale), bench.hypothesis_rate(1_000 // scale)
        self.compare("`verify`, 1,000 cases", 1000 / ours, "Hypothesis", 1000 / theirs)
        for file, cases in (
            ("crates/targets/adapters/presets/langchain-trim.py", 3_000 // scale),
            ("examples/trimmers/pair_safe.py", 10_000 // scale),
        ):
            harnessed, bare = bench.with_and_without_harness(ROOT / file, cases)
            work = f"`verify` on `{Path(file).name}`, {cases:,} cases"
            self.compare(work, harnessed, "the function and its JSON", bare)
        work = "`verify` on `pair_safe.py`: time over the function and its JSON alone"
        self.rows["targets"].append(at_most(work, 1.25, harnessed / bare))

    def growth(self) -> None:
        for shape in histories.HOSTILE:
            by_size = [self.bench.growth(shape, size * 10) for size in self.sizes]
            for command in by_size[0]:
                taken = [at_size[command] for at_size in by_size]
                step = max(later / earlier for earlier, later in zip(taken, taken[1:]))
                self.rows["growth"].append([shape, f"`{command}`", *map(ms, taken), times(step)])

    def heads(self) -> dict[str, list[str]]:
        return {
            "targets": ["Ratio", "Target", "Measured", "Met"],
            "libraries": ["Messages", *map("{:,}".format, self.sizes), "Rules broken"],
            "python": ["Messages", *map("{:,}".format, self.python), "Rules broken"],
            "commands": ["Work", "Time", "Compared with", "Its time"],
            "streaming": ["Work", "Time", "Busy cores", "Memory"],
            "growth": ["Shape", "Command", *(f"{it * 10:,}" for it in self.sizes), "Steepest step"],
        }

    def lines(self) -> dict[str, dict[int, float]]:
        """For the chart."""
        sources = [(LIBRARIES[name], name, self.libraries) for name in CHARTED]
        sources.append(("trimcheck for Python, trim", "python-approx", self.python))
        return {
            label.replace("`", ""): {n: at[name].seconds for n, at in by_size.items() if name in at}
            for label, name, by_size in sources
        }


def setting(runs: int) -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    models = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    script = "JSON.stringify([process.version, require('@langchain/core/package.json').version])"
    node, js_core = ask("node", "--print", script)
    packages = ("langchain-core", "langchain", "hypothesis")
    return (
        f"The figures are the ranges over {runs} runs, "
        f"on {os.cpu_count()} cores of {next(models, platform.machine())} "
        f"({platform.system()}), with Python {platform.python_version()}, "
        f"{', '.join(f'{name} {metadata.version(name)}' for name in packages)}, "
        f"Node {node} and @langchain/core {js_core}. "
        f"The load average at the end was {os.getloadavg()[1]:.1f}; much above 1, other work "
        "has disturbed the figures."
    )


def progress(step: str) -> None:
    print(f"measuring: {step}", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/peers/run", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="once, at a tenth; only print")
    quick = parser.parse_args().quick
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        runs = [Run(bench, 10)] if quick else [Run(bench, 1) for _ in range(3)]

    sections = {"setting": setting(len(runs))}
    for name, heads in runs[0].heads().items():
        sections[name] = table(heads, merged([run.rows[name] for run in runs]))
    print("\n\n".join(sections.values()))
    chart = ROOT / "target/peers/quick.svg" if quick else DOCS / "benchmarks.svg"
    draw([run.lines() for run in runs], chart)
    if not quick:
        for name, text in sections.items():
            replace_section(DOCS / "evidence.md", name, text)


if __name__ == "__main__":
    main()
