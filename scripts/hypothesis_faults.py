"""Faults of the zoo (crates/zoo/src/specimens), restated in Python under the same names.

A trimmer returns None to decline. A cutoff is given `keep`, and returns the tail that stays.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from typing import Optional

import hypothesis_tests as tests
from hypothesis_tests import call_ids, count, total

History = list[dict]
Kept = Optional[History]


@dataclass
class Fault:
    """A broken trimmer, and the property that should catch it."""

    trim: Callable[[History, int], Kept]
    holds: Callable[[History, int, History], bool]
    is_cutoff: bool = False


def fitted(
    history: History,
    budget: int,
    cost: Callable[[dict], int] = count,
    keep_system: bool = True,
    keep_task: bool = True,
) -> Kept:
    """A correct trim, for the histories of the strategy."""
    prompt = len(list(takewhile(lambda m: m["role"] == "system", history))) if keep_system else 0
    opener: History = []
    for start in range(prompt, len(history)):
        role = history[start]["role"]
        kept = history[:prompt] + (opener if role != "user" else []) + history[start:]
        if role != "tool" and sum(map(cost, kept)) <= budget:
            return kept
        if role == "user" and keep_task:
            opener = [history[start]]
    return None


def suffix(history: History, budget: int) -> History:
    start = len(history)
    while start > 0 and (budget := budget - count(history[start - 1])) >= 0:
        start -= 1
    return history[start:]


def without_orphans(history: History) -> History:
    return history[len(list(takewhile(lambda m: m["role"] == "tool", history))) :]


def drops_one_orphan(history: History, budget: int) -> Kept:
    tail = suffix(history, budget)
    return tail[1:] if tail and tail[0]["role"] == "tool" else tail


def history_wide_ids(history: History, budget: int) -> Kept:
    tail = suffix(history, budget)
    called = {call_id for message in tail for call_id in call_ids(message)}
    return [m for m in tail if m["role"] != "tool" or m["tool_call_id"] in called]


def long_fast_path(history: History, budget: int) -> Kept:
    tail = suffix(history, budget)
    return tail if len(history) > 100 else without_orphans(tail)


def exact_fit_shortcut(history: History, budget: int) -> Kept:
    tail = suffix(history, budget)
    return tail if tail and total(tail) == budget and count(tail[0]) > 1 else without_orphans(tail)


def head_and_tail(history: History, budget: int) -> Kept:
    room = budget - count(history[0])
    return history[:1] + suffix(history[1:], room) if room >= 0 else None


def drops_huge_results(history: History, budget: int) -> Kept:
    rest = [m for m in history if m["role"] != "tool" or count(m) <= budget]
    return without_orphans(suffix(rest, budget))


def drops_empty_messages(history: History, budget: int) -> Kept:
    kept = fitted(history, budget)
    return kept and [m for m in kept if m["content"] or call_ids(m)]


def ignores_arguments(history: History, budget: int) -> Kept:
    return fitted(history, budget, lambda m: count({"content": m["content"]}))


def counts_ascii_only(history: History, budget: int) -> Kept:
    return fitted(
        history, budget, lambda m: count({**m, "content": m["content"].encode("ascii", "ignore")})
    )


def system_twice(history: History, budget: int) -> Kept:
    prompt = history[:1] if history[0]["role"] == "system" else []
    room = budget - total(prompt)
    return prompt + without_orphans(suffix(history, room)) if room >= 0 else None


def whole_turns_or_nothing(history: History, budget: int) -> Kept:
    if fitted(history, budget) is None:
        return None  # Returning nothing is only a fault if something would have fitted.
    tail = suffix(history, budget)
    return tail[len(list(takewhile(lambda m: m["role"] != "user", tail))) :]


def naive_cutoff(history: History, keep: int) -> Kept:
    return history[max(0, len(history) - keep) :]


def walks_back(history: History, keep: int, reach: int | None = None) -> Kept:
    """Moves back over results to their call, unless that is more than `reach` away."""
    wished = index = max(0, len(history) - keep)
    while history[index]["role"] == "tool":
        index -= 1
    return history[wished if reach and wished - index > reach else index :]


FAULTS = {
    "naive-suffix": Fault(suffix, tests.no_orphans),
    "drops-one-orphan": Fault(drops_one_orphan, tests.no_orphans),
    "history-wide-ids": Fault(history_wide_ids, tests.no_orphans),
    "long-fast-path": Fault(long_fast_path, tests.no_orphans),
    "exact-fit-shortcut": Fault(exact_fit_shortcut, tests.no_orphans),
    "head-and-tail": Fault(head_and_tail, tests.no_orphans),
    "drops-huge-results": Fault(drops_huge_results, tests.calls_answered),
    "drops-empty-messages": Fault(drops_empty_messages, tests.calls_answered),
    "naive-prefix": Fault(lambda h, b: suffix(h[::-1], b)[::-1], tests.calls_answered),
    "one-too-many": Fault(lambda h, b: fitted(h, b + 1), tests.within_budget),
    "ignores-arguments": Fault(ignores_arguments, tests.within_budget),
    "counts-ascii-only": Fault(counts_ascii_only, tests.within_budget),
    "system-twice": Fault(system_twice, tests.in_order_once),
    "whole-turns-or-nothing": Fault(whole_turns_or_nothing, tests.newest_kept),
    "forgets-system": Fault(lambda h, b: fitted(h, b, keep_system=False), tests.system_kept),
    "forgets-task": Fault(lambda h, b: fitted(h, b, keep_task=False), tests.task_kept),
    "strict-budget": Fault(lambda h, b: fitted(h, b - 1), tests.unchanged_if_it_fits),
    "naive-cutoff": Fault(naive_cutoff, tests.no_orphans, is_cutoff=True),
    "walks-back-over-results": Fault(walks_back, tests.no_orphans, is_cutoff=True),
    "fixed-look-back": Fault(lambda h, k: walks_back(h, k, 5), tests.no_orphans, is_cutoff=True),
}
