"""Tables of measured figures, and the range of each figure over several runs."""

from typing import NamedTuple


class Figure(NamedTuple):
    """One measurement. In `form`, `{}` stands for it."""

    value: float
    form: str = "{}"


class Met(NamedTuple):
    """Whether one run met a target."""

    is_met: bool


Cell = str | Figure | Met
Row = list[Cell]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.{3 if value >= 1 else 2}g}"


def ms(seconds: float) -> Figure:
    return Figure(seconds * 1000, "{} ms")


def times(ratio: float) -> Figure:
    return Figure(ratio, "{}\N{MULTIPLICATION SIGN}")


def over_runs(cells: tuple[Cell, ...]) -> str:
    """The same cell of each run, as one."""
    if figures := [cell for cell in cells if isinstance(cell, Figure)]:
        values = [figure.value for figure in figures]
        ends = dict.fromkeys([number(min(values)), number(max(values))])
        return figures[0].form.format("\N{EN DASH}".join(ends))
    if verdicts := [cell.is_met for cell in cells if isinstance(cell, Met)]:
        return "yes" if all(verdicts) else "in some runs" if any(verdicts) else "**no**"
    return " or ".join(dict.fromkeys(map(str, cells)))


def merged(tables: list[list[Row]]) -> list[list[str]]:
    return [list(map(over_runs, zip(*rows))) for rows in zip(*tables)]


def at_least(work: str, goal: float, ratio: float) -> Row:
    return [work, f"at least {goal:g}", times(ratio), Met(ratio >= goal)]


def at_most(work: str, goal: float, ratio: float) -> Row:
    return [work, f"at most {goal:g}", times(ratio), Met(ratio <= goal)]
