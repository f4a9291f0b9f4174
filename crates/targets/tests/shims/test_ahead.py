"""A shim is sent requests ahead of their turn, and each fault still goes to its own case."""

import json
import sys

import pytest
from support import ROOT, trimcheck, write_files

SUBJECT = """
import os, sys, time
sys.path.append({examples!r})
import pair_safe
TRIMCHECK = pair_safe.TRIMCHECK
calls = 0

def trim(messages, budget, count):
    global calls
    calls += 1
    if {condition}:
        {fault}
    return pair_safe.trim(messages, budget, count)
"""


def verify(folder, condition, fault):
    examples = str(ROOT / "examples/trimmers")
    source = SUBJECT.format(examples=examples, condition=condition, fault=fault)
    write_files(folder, {"subject.py": source})
    target = ("--python", "subject.py:trim", "--interpreter", sys.executable)
    options = ("--json", "--seed", 1, "--jobs", 1, "--cases", 1200, "--timeout", "1s")
    report = json.loads(trimcheck("verify", *options, *target, cwd=folder).stdout)
    return report, [it for it in report["findings"] if it["level"] == "error"]


# It begins once requests are sent ahead, and from then on depends on the input alone.
RARE = "(calls > 700 or os.path.exists('seen')) and len(messages) == 9"


@pytest.mark.parametrize(
    ("fault", "rule"), [("os._exit(7)", "crash"), ("time.sleep(60)", "hang")], ids=["dies", "hangs"]
)
def test_a_breakdown_is_blamed_on_the_request_that_caused_it(tmp_path, fault, rule):
    _, errors = verify(tmp_path, RARE, f"open('seen', 'w'); {fault}")
    assert [(it["rule"], len(it["input"].split())) for it in errors] == [(rule, 9)]


def test_a_death_that_no_input_explains_is_still_an_error_and_every_case_runs(tmp_path):
    report, errors = verify(
        tmp_path, "calls >= 899", "print('fine') if calls < 900 else os._exit(7)"
    )
    assert ([it["rule"] for it in errors], report["cases"]) == (["crash"], 1200)
    assert "may be about earlier cases:\nfine" in errors[0]["detail"]


def test_requests_wait_for_a_shim_that_is_busy(tmp_path):
    """While one call lingers, the harness has written more than that call's request."""
    recorder = tmp_path / "recorder"
    recorder.write_text(f'#!/bin/sh\ntee requests | "{sys.executable}" "$@"\n')
    recorder.chmod(0o755)
    note = "time.sleep(0.1); print(len(open('requests', 'rb').readlines()) - calls, file=open('ahead', 'a'))"
    source = SUBJECT.format(
        examples=str(ROOT / "examples/trimmers"), condition="calls % 200 == 0", fault=note
    )
    write_files(tmp_path, {"subject.py": source})
    target = ("--python", "subject.py:trim", "--interpreter", recorder)
    done = trimcheck("verify", "--seed", 1, "--jobs", 1, "--cases", 1200, *target, cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert max(map(int, (tmp_path / "ahead").read_text().split())) > 8
