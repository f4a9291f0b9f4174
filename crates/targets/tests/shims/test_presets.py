"""The harness finds the known bugs in real, pinned releases, and none in the control."""

import re
import sys

import pytest
from support import (
    ADAPTERS,
    AGENTS_PYTHON,
    CURRENT_PYTHON,
    EARLY_PYTHON,
    NODE_22,
    NODE_MODULES,
    ROOT,
    run,
    trimcheck,
    verify,
)

PRESETS = sorted((ADAPTERS / "presets").glob("*.*"))
CURRENT = ("--interpreter", CURRENT_PYTHON)
WITH_NODE_MODULES = {"env": {"NODE_PATH": str(NODE_MODULES)}}


def orphan(report):
    finding = report.smallest("orphan-result")
    return finding["input"], finding["budget"], finding["output"]


def test_trim_messages_orphans_a_result():
    report = verify("--preset", "langchain-trim", *CURRENT, cases=500)
    assert orphan(report) == ("H A(c1) T(c1)", 1, "T(c1)")


def test_javascript_trim_messages_orphans_a_result():
    report = verify("--preset", "langchain-js-trim", cases=500, **WITH_NODE_MODULES)
    assert orphan(report) == ("H A(c1) T(c1)", 1, "T(c1)")


@pytest.mark.parametrize(
    "target", [("langchain-summarization", *CURRENT), ("langchain-js-summarization",)]
)
def test_summarization_splits_an_interleaved_exchange(target):
    report = verify("--preset", *target, cases=2_000, **WITH_NODE_MODULES)
    assert orphan(report) == ("H A(c1) H T(c1)", 2, "Sum H T(c1)")
    assert "interleaved" in report.smallest("orphan-result")["features"]


def test_early_summarization_fails_at_six_parallel_calls():
    report = verify(
        "--preset", "langchain-summarization", "--interpreter", EARLY_PYTHON, cases=3_000
    )
    history = "H A(c1,c2,c3,c4,c5,c6) T(c1) T(c2) T(c3) T(c4) T(c5) T(c6)"
    found = {
        (f["input"], f["budget"], f["output"])
        for f in report.errors
        if f["rule"] == "orphan-result"
    }
    assert (history, 1, "Sum T(c6)") in found


@pytest.mark.parametrize(
    "target", [("langchain-trim-advised", *CURRENT), ("langchain-js-trim-advised",)]
)
def test_advised_options_orphan_only_in_interleaved_histories(target):
    report = verify("--preset", *target, cases=2_000, **WITH_NODE_MODULES)
    orphans = [finding for finding in report.findings if finding["rule"] == "orphan-result"]
    assert orphans
    assert all("interleaved" in finding["features"] for finding in orphans)


def test_agent_framework_keeps_pairs():
    report = verify("--preset", "agent-framework", *CURRENT, cases=5_000)
    assert report.cases == 5_000
    assert {finding["rule"] for finding in report.errors} <= {"over-budget", "task-lost"}


def test_the_agents_sdk_opens_with_lost_reasoning():
    report = verify("--preset", "openai-agents-session", "--interpreter", AGENTS_PYTHON, cases=400)
    assert report.findings[0]["rule"] == "reasoning-lost"
    assert all(it["unusual"] for it in report.findings if it["rule"] == "orphan-result")


def on_node_22(preset, cases):
    interpreter = ("--interpreter", NODE_22 / "runtime/bin/node")
    modules = {"NODE_PATH": str(NODE_22 / "node_modules")}
    return verify("--preset", preset, *interpreter, cases=cases, env=modules)


def test_prune_messages_is_accused_of_nothing_that_it_does_not_do():
    report = on_node_22("ai-sdk-prune", 10_000)
    assert not report.rules & {"reordered", "duplicated", "invented"}
    assert [finding for finding in report.errors if not finding["unusual"]] == []


def test_mastra_loses_the_task_in_a_tool_loop():
    first = on_node_22("mastra-token-limiter", 500).findings[0]
    assert (first["rule"], first["input"]) == ("task-lost", "H A(c1) T(c1) A(c2) T(c2)")


def test_the_report_names_the_version():
    done = trimcheck("verify", "--cases", 20, "--preset", "langchain-trim", *CURRENT)
    assert "langchain-core 1.9.8" in done.stdout + done.stderr


@pytest.fixture(scope="module")
def bare_python(tmp_path_factory):
    home = tmp_path_factory.mktemp("bare")
    assert run(sys.executable, "-m", "venv", "--without-pip", home).returncode == 0
    return home / "bin/python"


@pytest.mark.parametrize("preset", PRESETS, ids=lambda path: path.stem)
def test_a_missing_package_gives_the_install_command(tmp_path, bare_python, preset):
    interpreter = bare_python if preset.suffix == ".py" else "node"
    done = trimcheck("verify", "--preset", preset.stem, "--interpreter", interpreter, cwd=tmp_path)
    assert done.returncode == 2
    assert re.search("Install: (.+)", preset.read_text())[1] in done.stderr


@pytest.mark.parametrize("page", ["guide.md", "findings.md"])
def test_the_docs_list_every_preset(page):
    text = (ROOT / "docs" / page).read_text()
    assert PRESETS
    assert [preset.stem for preset in PRESETS if f"`{preset.stem}`" not in text] == []
