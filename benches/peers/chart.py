"""The log-log chart of time against history length."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter


def draw(runs: list[dict[str, dict[int, float]]], path: Path) -> None:
    """Each run maps a label to the seconds at each size. A line is the slowest run."""
    # Text stays text and ids stay the same, which keeps the file small and its diffs readable.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "trimcheck"})
    figure = Figure(figsize=(8.5, 4.2), layout="constrained")
    axes = figure.subplots()
    for label, points in sorted(
        runs[0].items(), key=lambda line: -line[1][max(line[1])] / max(line[1])
    ):
        style = "o-" if label.startswith("trimcheck") else "s--"
        taken = [[run[label][size] * 1000 for run in runs] for size in points]
        least, most = list(map(min, taken)), list(map(max, taken))
        (line,) = axes.loglog(list(points), most, style, label=label, markersize=4)
        axes.fill_between(list(points), least, most, color=line.get_color(), alpha=0.25, lw=0)
    axes.set(xlabel="Messages", ylabel="Milliseconds", title="Keeping half a history, by tokens")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, metadata={"Date": None})
