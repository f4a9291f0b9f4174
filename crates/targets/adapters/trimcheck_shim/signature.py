"""Finds which of a Python function's parameters take the messages, the budget and `count`."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable
from typing import Any

Parameter = inspect.Parameter

COUNTER_NAME = re.compile(r"^count(_|$)|counter|cost|measure|estimat|_(fn|func|function)$")


class CannotStart(Exception):
    """The target cannot be called as asked; the message says what to change."""


def annotation_of(parameter: Parameter) -> str:
    annotation = parameter.annotation
    if annotation is Parameter.empty:
        return ""
    return annotation.__name__ if type(annotation) is type else str(annotation)


def takes_count(parameter: Parameter) -> bool:
    if parameter.default is Parameter.empty:
        return annotation_of(parameter) not in ("str", "bool", "int", "float")
    is_named_so = bool(COUNTER_NAME.search(parameter.name))
    return callable(parameter.default) or (parameter.default is None and is_named_so)


def takes_number(parameter: Parameter) -> bool:
    """By its default and its annotation. A name says too little: `keep_first` is no budget."""
    default, annotation = parameter.default, annotation_of(parameter)
    if default is Parameter.empty:
        return annotation not in ("str", "bool")
    if default is None and annotation:
        return bool(re.match(r"((typing\.)?(Optional|Union)\[)?(int|float)\b", annotation))
    return type(default) in (int, float) or (default is None and not takes_count(parameter))


def budget_candidates(named: list[Parameter], chosen: str | None) -> list[Parameter]:
    """The first required parameter that can take a number, or else every optional one."""
    if chosen:
        return [p for p in named if p.name == chosen] or [Parameter(chosen, Parameter.KEYWORD_ONLY)]
    numbers = [parameter for parameter in named if takes_number(parameter)]
    return [p for p in numbers if p.default is p.empty][:1] or numbers


def assign(
    signature: inspect.Signature, arity: int, budget: Parameter | None
) -> list[str | None] | None:
    """For each argument, the keyword to pass it by (None: by position); None if they don't fit."""
    parameters = list(signature.parameters.values())
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    # Required parameters are served first, wherever they stand.
    free = sorted(named[1:], key=lambda p: p.default is not p.empty)
    count = next((p for p in free if p is not budget and takes_count(p)), None)
    keywords: list[str | None] = []
    for position, match in enumerate([next(iter(named), None), budget, count][:arity]):
        if match is not None:
            in_place = parameters[position : position + 1] == [match] and not any(keywords)
            keywords.append(None if in_place and match.kind != match.KEYWORD_ONLY else match.name)
        elif any(p.kind == p.VAR_POSITIONAL for p in parameters[: position + 1]):
            keywords.append(None)
        else:
            return None
    try:
        signature.bind(*[None] * keywords.count(None), **{key: None for key in keywords if key})
    except TypeError:
        return None
    return keywords


def adapt(
    function: Callable[..., Any], settings: dict[str, Any]
) -> tuple[Callable[..., Any], str | None]:
    """Returns `call(messages, number, count)` and, where it had a choice, the number's parameter.

    Or it explains which setting suits the signature.
    """
    op, unit, advice = settings["op"], settings["unit"], settings["advice"]
    name = settings["target"].rpartition(":")[2]
    roles = ["messages", "keep" if op == "cutoff" else "budget", "count"]
    arities = [{"tokens": 3, "none": 1}.get(unit, 2)]
    if op == "cutoff" and unit == "tokens":
        arities.append(2)  # `keep` is in messages, so a cutoff can do without `count`.
    is_fixed = bool(settings.get("budget"))
    if is_fixed and (op == "cutoff" or unit != "tokens"):
        arities.append(1)  # The function may know its limit.
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):  # Native functions may have no signature to read.
        return (lambda *values: function(*values[: arities[0]])), None

    parameters = list(signature.parameters.values())
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    chosen = settings.get("budget_parameter")
    budgets = budget_candidates(named[1:], chosen)
    budget = next(iter(budgets), None)
    fitting = {n: keys for n in (3, 2, 1) if (keys := assign(signature, n, budget))}
    arity = next((n for n in arities if n in fitting and (n > 1 or not chosen)), None)
    called = f"{name}({', '.join(signature.parameters)})"
    if chosen and max(fitting, default=0) < 2 and chosen not in signature.parameters:
        raise CannotStart(f"{called} has no parameter {chosen}")
    if arity is None:
        most, wanted = max(fitting, default=0), ", ".join(roles[: arities[0]])
        cure = advice["fixed_in_tokens"] if is_fixed and most == 1 else advice["by_arity"][most]
        raise CannotStart(f"{called} cannot be called as {name}({wanted}).{cure}")
    if arity > 1 and len(budgets) > 1:
        names = " or ".join(parameter.name for parameter in budgets)
        raise CannotStart(
            f"in {called}, the {roles[1]} could be {names}{advice['which_parameter']}"
        )
    by_position = fitting[arity].count(None)
    by_keyword = [(key, index) for index, key in enumerate(fitting[arity]) if key]

    def call(*values: Any) -> Any:
        if not by_keyword:
            return function(*values[:by_position])
        return function(*values[:by_position], **{key: values[i] for key, i in by_keyword})

    has_choice = arity > 1 and any(p.default is not p.empty for p in named)
    return call, budget.name if budget and has_choice else None
