"""The log-log chart of time against history length."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter


def draw(lines: dict[str, dict[int, float]], path: Path) -> None:
    """`lines` maps a label to the seconds taken at each number of messages."""
    # Text stays text and ids stay the same, which keeps the file small and its diffs readable.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "trimcheck"})
    figure = Figure(figsize=(8.5, 4.2), layout="constrained")
    axes = figure.subplots()
    for label, points in sorted(lines.items(), key=lambda line: -line[1][min(line[1])]):
        style = "o-" if label.startswith("trimcheck") else "s--"
        axes.loglog(list(points), [s * 1000 for s in points.values()], style, label=label)
    axes.set(xlabel="Messages", ylabel="Milliseconds", title="Keeping half a history, by tokens")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, metadata={"Date": None})
