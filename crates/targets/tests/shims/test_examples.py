"""Correct trimmers raise no false alarm, and the broken examples are caught."""

import pytest
from support import ROOT, verify

EXAMPLES = "examples/trimmers"


@pytest.mark.parametrize(
    ("flag", "file", "policy_shows_as"),
    [
        ("--python", "pair_safe.py", "wasteful"),
        ("--node", "whole_turns.mjs", "refused"),
        ("--python", "placeholders.py", "invented"),
        ("--python", "shorten.py", "altered"),
    ],
)
def test_a_correct_trimmer_raises_no_error(flag, file, policy_shows_as):
    report = verify(flag, f"{EXAMPLES}/{file}:trim", cases=20_000)
    assert report.errors == []
    assert (report.exit_code, report.cases) == (0, 20_000)
    assert policy_shows_as in report.rules


@pytest.mark.parametrize(
    "target",
    [("--python", f"{EXAMPLES}/naive.py:trim"), ("--", "perl", f"{EXAMPLES}/last_messages.pl")],
)
def test_a_naive_trimmer_is_caught(target):
    assert verify(*target).smallest("orphan-result")["input"] == "H A(c1) T(c1)"


def test_the_protocol_page_shows_the_example_that_runs():
    example = (ROOT / EXAMPLES / "last_messages.pl").read_text()
    assert example in (ROOT / "docs/protocol.md").read_text()
