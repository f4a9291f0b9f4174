"""Runs trimcheck beside its peers, and writes the results into docs/evidence.md."""

import argparse
import os
import platform
import sys
import tempfile
from importlib import metadata
from pathlib import Path

import histories
from chart import draw
from measure import HERE, Bench, Timing, ask
from pages import replace_section, table

ROOT = HERE.parents[1]
DOCS = ROOT / "docs"
LABELS = {
    "core-trim": "trimcheck core, trim",
    "core-cutoff": "trimcheck core, cutoff",
    "rig-trim": "rig-memory, token window",
    "langchain-trim": "LangChain, trim_messages",
    "langchain-cutoff": "LangChain, summarization cutoff",
    "langchain-js-trim": "LangChain JS, trimMessages",
    "langchain-trim-dicts": "LangChain, trim_messages from dicts",
    "core-trim-messages": "trimcheck core, trim, counting messages",
    "rig-trim-messages": "rig-memory, counting messages",
    "langchain-trim-messages": "LangChain, trim_messages, counting messages",
}
CHARTED = list(LABELS)[:6]
Row = list[str]


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def ms(seconds: float) -> str:
    return f"{figure(seconds * 1000)} ms"


def faster(work: str, ours: float, peer: str, theirs: float) -> Row:
    return [work, ms(ours), f"{peer}: {ms(theirs)}", f"{figure(theirs / ours)} times as fast"]


def slower(work: str, ours: float, peer: str, theirs: float) -> Row:
    return [work, ms(ours), f"{peer}: {ms(theirs)}", f"{figure(ours / theirs)} times as long"]


def library_ratios(size: int, timings: dict[str, Timing]) -> str:
    def speed(work: str, peer: str) -> str:
        return figure(timings[f"{peer}-{work}"].seconds / timings[f"core-{work}"].seconds)

    return (
        f"At {size:,} messages, core trims {speed('trim', 'langchain')} times as fast as "
        f"LangChain, and finds a cutoff {speed('cutoff', 'langchain')} times as fast. "
        f"Counting messages, it has {speed('trim-messages', 'langchain')} times LangChain's speed "
        f"and {speed('trim-messages', 'rig')} times rig-memory's."
    )


def file_rows(bench: Bench, size: int, from_dicts: float) -> list[Row]:
    work, file_bytes = "`trim --tokenizer approx`", bench.chat(size).stat().st_size
    approx, exact = bench.file_to_file(size, "approx"), bench.file_to_file(size, "o200k_base")
    both_parts = bench.tokenizing_output() + approx.seconds
    speed = f"{figure(from_dicts / approx.seconds)} times as fast"
    peak, file = f"{approx.peak_bytes / 1e6:.0f} MB", f"the file: {file_bytes / 1e6:.1f} MB"
    return [
        [work, ms(approx.seconds), "LangChain from dicts, above", speed],
        slower(work, approx.seconds, "serde_json skipping the file", bench.skipping(size)),
        [work, peak, file, f"{figure(approx.peak_bytes / file_bytes)} times as large"],
        slower("`trim` with `o200k_base`", exact.seconds, "tokenizer plus `approx`", both_parts),
    ]


def streaming(bench: Bench, size_in_bytes: int) -> str:
    usage = bench.check_lines(size_in_bytes)
    return (
        f"`check` reads {size_in_bytes / 1e6:,.0f} MB of JSON Lines in {ms(usage.seconds)}, "
        f"with {figure(usage.cpu_seconds / usage.seconds)} cores busy "
        f"and {figure(usage.peak_bytes / 1e6)} MB of memory."
    )


def verify_row(bench: Bench, scale: int) -> Row:
    ours, theirs = bench.verify_rate(300_000 // scale), bench.hypothesis_rate(2_000 // scale)
    return faster("`verify`, 1,000 cases", 1000 / ours, "Hypothesis", 1000 / theirs)


def overhead_rows(bench: Bench, scale: int) -> list[Row]:
    rows = []
    for file, cases in (
        ("crates/targets/adapters/presets/langchain-trim.py", 3_000 // scale),
        ("examples/trimmers/pair_safe.py", 10_000 // scale),
    ):
        harnessed, bare = bench.with_and_without_harness(ROOT / file, cases)
        work = f"`verify` on `{Path(file).name}`, {cases:,} cases"
        rows.append(slower(work, harnessed, "the function and its JSON", bare))
    return rows


def libraries_table(by_size: dict[int, dict[str, Timing]]) -> str:
    rows = []
    for name, label in LABELS.items():
        timings = [at_size.get(name) for at_size in by_size.values()]
        broken = sorted({rule for timing in timings if timing for rule in timing.broken_rules})
        times = [ms(timing.seconds) if timing else "not run" for timing in timings]
        rows.append([label, *times, ", ".join(f"`{rule}`" for rule in broken) or "none"])
    return table(["Messages", *(f"{size:,}" for size in by_size), "Rules broken"], rows)


def growth_table(bench: Bench, sizes: list[int]) -> str:
    rows = []
    for shape in histories.HOSTILE:
        progress(shape)
        by_size = [bench.growth(shape, size) for size in sizes]
        for command in by_size[0]:
            times = [at_size[command] for at_size in by_size]
            step = max(later / earlier for earlier, later in zip(times, times[1:]))
            rows.append([shape, f"`{command}`", *map(ms, times), figure(step)])
    heads = ["Shape", "Command", *(f"{size:,}" for size in sizes)]
    return table([*heads, "Steepest step"], rows)


def setting() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    models = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    script = "JSON.stringify([process.version, require('@langchain/core/package.json').version])"
    node, js_core = ask("node", "--print", script)
    packages = ("langchain-core", "langchain", "hypothesis")
    return (
        f"Measured on {os.cpu_count()} cores of {next(models, platform.machine())} "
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
    parser.add_argument("--quick", action="store_true", help="a tenth of each size; only print")
    quick = parser.parse_args().quick
    scale = 10 if quick else 1
    sizes = [size // scale for size in (1_000, 10_000, 100_000)]

    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        by_size = {}
        for size in sizes:
            progress(f"libraries on {size:,} messages")
            # The JavaScript trimmer is quadratic, and would take most of an hour on the last size.
            by_size[size] = bench.libraries(size, with_javascript=size != sizes[-1])
        progress("the command line")
        largest = by_size[sizes[-1]]
        small_trim, version = bench.start_up()
        commands = [
            *file_rows(bench, sizes[-1], largest["langchain-trim-dicts"].seconds),
            verify_row(bench, scale),
            *overhead_rows(bench, scale),
            slower("`trim --max-messages`, small file", small_trim, "`--version`", version),
        ]
        stream = streaming(bench, 10**9 // scale)
        growth = growth_table(bench, [size * 10 for size in sizes])

    heads = ["Work", "trimcheck", "Compared with", "Ratio"]
    sections = {
        "setting": setting(),
        "libraries": f"{libraries_table(by_size)}\n\n{library_ratios(sizes[-1], largest)}",
        "commands": f"{table(heads, commands)}\n\n{stream}",
        "growth": growth,
    }
    print("\n\n".join(sections.values()))
    lines = {
        LABELS[name]: {size: at[name].seconds for size, at in by_size.items() if name in at}
        for name in CHARTED
    }
    draw(lines, ROOT / "target/peers/quick.svg" if quick else DOCS / "benchmarks.svg")
    if not quick:
        for name, text in sections.items():
            replace_section(DOCS / "evidence.md", name, text)


if __name__ == "__main__":
    main()
