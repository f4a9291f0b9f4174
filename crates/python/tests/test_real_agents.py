"""Real frameworks as whole agents. Each error is confirmed from its request, by code of this file."""

import importlib
from importlib.metadata import version
from pathlib import Path

import pytest
import trimcheck

early = pytest.mark.langchain_1_0


@pytest.fixture
def run(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent / "subjects")

    def errors(name, cases, **options):
        module, function = name.split(":")
        agent = getattr(importlib.import_module(module), function)
        try:
            report = trimcheck.verify(
                agent, agent=True, tool="get_weather", seed=1, cases=cases, **options
            )
        except trimcheck.VerifyFailed as failure:
            assert not isinstance(failure, trimcheck.Inconclusive), failure
            report = failure.report
        return report, {
            (it["rule"], it["script"]): it for it in report.findings if it["level"] == "error"
        }

    return errors


def ids(finding):
    """The ids of a chat request's calls, and those of its results."""
    messages = finding["request"]["messages"]
    calls = {call["id"] for it in messages for call in it.get("tool_calls") or ()}
    return calls, {it["tool_call_id"] for it in messages if it["role"] == "tool"}


@early
def test_langchain_leaves_a_call_with_broken_arguments_unanswered(run):
    assert version("langchain") == "1.0.0"
    _, errors = run("on_langchain:chat", 12, without="long,huge")
    calls, results = ids(errors["unanswered-call", "H A(c1)!invalid-call T(c1) A H"])
    assert calls and not results


@early
def test_langchains_summarizer_cuts_six_parallel_calls(run):
    assert version("langchain") == "1.0.0"
    _, errors = run("on_langchain:summarizing", 12, without="bad-day")
    six = "H A(c1,c2,c3,c4,c5,c6) T(c1) T(c2) T(c3) T(c4) T(c5) T(c6)"
    calls, results = ids(errors["orphan-result", six])
    assert results and not calls


def test_trim_messages_leaves_an_orphan(run):
    _, errors = run("on_langchain:trimming", 12, without="bad-day")
    calls, results = ids(errors["orphan-result", "H A(c1) T(c1) A H A(c2) T(c2)"])
    assert results - calls


def test_a_session_limit_loses_a_reasoning_item(run):
    _, errors = run("on_agents_sdk:limited", 12, without="bad-day")
    [((rule, script), finding)] = errors.items()
    assert rule == "reasoning-lost" and len(script.split()) <= 7
    first = finding["request"]["input"][0]
    assert first["type"] != "reasoning" and first["id"]


def test_pydantic_ai_mends_what_slicing_breaks(run):
    report, errors = run("on_pydantic_ai:slicing", 40)
    assert report.cut > 20 and {rule for rule, _ in errors} == {"task-lost"}
    for finding in errors.values():
        assert "user" not in {it["role"] for it in finding["request"]["messages"]}


@pytest.mark.parametrize(
    "line", ["langchain_trim", "langchain_summary", "agents_sdk", "pydantic_ai"]
)
def test_agents_with_our_lines_have_no_error(run, line):
    report, errors = run(f"with_trimcheck:{line}", 40, window=None if "summary" in line else 1200)
    assert (errors, report.cut > 10) == ({}, True), report.text
