"""Under each way of stating a budget, a correct trimmer passes and a greedy one is caught."""

import pytest
from support import ROOT, trimcheck, verify, write_files

SOURCE = """
import json
from exchanges import drop_debris, split_system, task_and_tail

def cut(messages, budget, count, free_system=False):
    system, rest = split_system(messages)
    room = budget - (0 if free_system else sum(map(count, system)))
    return system + task_and_tail(drop_debris(rest), room, count)

def text(it): return it if isinstance(it, str) else "".join(p.get("text", "") for p in it)
def words(messages): return 3 + sum(len(json.dumps(m).split()) for m in messages)
def by_messages(m, n): return cut(m, n, lambda _: 1)
def by_messages_after_system(m, n): return cut(m, n, lambda _: 1, free_system=True)
def by_turns(m, n): return cut(m, n, lambda it: it["role"] == "user")
def by_text(m, n): return cut(m, n, lambda it: len(text(it["content"] or "")))
def by_json(m, n): return cut(m, n, lambda it: len(json.dumps(it)))
def by_words(m, n): return cut(m, n - 3, lambda it: words([it]) - 3)
def fixed(m): return cut(m, 20, lambda _: 1)
def fussy(m): return cut(m, 2, lambda _: 1)
def naive_fixed(m): return m[-4:]
def greedy(m, n): return m
"""
UNITS = {
    "by_messages": ("--unit", "messages"),
    "by_messages_after_system": ("--unit", "messages", "--free-system"),
    "by_turns": ("--unit", "turns"),
    "by_text": ("--unit", "chars"),
    "by_json": ("--unit", "chars"),
    "by_words": ("--counter", "t.py:words"),
}


@pytest.fixture
def project(tmp_path):
    exchanges = (ROOT / "examples/trimmers/exchanges.py").read_text()
    write_files(tmp_path, {"t.py": SOURCE, "exchanges.py": exchanges})
    return tmp_path


def run_on(project, function, *flags):
    target = ("--python", f"t.py:{function}", "--refusal", "CannotFit")
    return verify(*target, *flags, cases=1_000, cwd=project)


@pytest.mark.parametrize("function", UNITS)
def test_no_false_alarm(project, function):
    assert run_on(project, function, *UNITS[function]).errors == []


@pytest.mark.parametrize("flags", sorted(set(UNITS.values())), ids=" ".join)
def test_the_budget_is_judged(project, flags):
    assert {finding["rule"] for finding in run_on(project, "greedy", *flags).errors} == {
        "over-budget"
    }


def test_a_free_system_prompt_must_be_declared(project):
    report = run_on(project, "by_messages_after_system", "--unit", "messages")
    assert report.smallest("over-budget")["input"].startswith("S ")


def test_without_a_budget_pairing_is_still_judged(project):
    assert run_on(project, "fixed", "--unit", "none").errors == []
    assert "orphan-result" in run_on(project, "naive_fixed", "--unit", "none").rules


def test_an_undeclared_refusal_is_a_crash(project):
    done = trimcheck(
        "verify",
        "--seed",
        1,
        "--cases",
        1_000,
        "--python",
        "t.py:fussy",
        "--unit",
        "none",
        cwd=project,
    )
    assert done.returncode == 1
    assert "error[crash]" in done.stdout
    assert "CannotFit" in done.stdout


def test_text_cut_inside_a_surrogate_pair_is_still_read(tmp_path):
    trim = "(m, b, count) => m.map((it) => ({ ...it, content: (it.content ?? '') + '\\ud83d' })).slice(-1)"
    write_files(tmp_path, {"t.mjs": f"export const trim = {trim}"})
    report = verify("--node", "t.mjs:trim", cwd=tmp_path)
    assert "altered" in report.rules
    assert "malformed-output" not in report.rules
