"""`verify` in the test's own process."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
import trimcheck

QUICK = {"seed": 1, "cases": 600}


def naive(messages, budget, count):
    while len(messages) > 1 and sum(map(count, messages)) > budget:
        del messages[0]
    return messages


def safe(messages, budget, count):
    return trimcheck.trim(messages, max_tokens=budget, count=count)


async def safe_later(messages, budget, count):
    await asyncio.sleep(0)
    return safe(messages, budget, count)


def declining(messages, budget, count):
    try:
        return safe(messages, budget, count)
    except trimcheck.CannotFit:
        raise TimeoutError from None


def failure(function, **options):
    with pytest.raises(AssertionError) as caught:
        trimcheck.verify(function, **{**QUICK, **options})
    return caught.value


def test_the_report_is_the_commands_and_its_replay_line_runs():
    error = failure(naive)
    assert "  input   H A(c1) T(c1)\n" in str(error)
    assert "--" not in str(error)
    command = [
        Path(sys.executable).with_name("trimcheck"),
        "verify",
        "--json",
        "--seed=1",
        "--cases=600",
    ]
    command += ["--python", f"{__file__}:naive", "--interpreter", sys.executable]
    theirs = json.loads(subprocess.run(command, capture_output=True).stdout)["findings"]
    assert [{**it, "replay": 0} for it in error.report.findings] == [
        {**it, "replay": 0} for it in theirs
    ]
    with pytest.raises(trimcheck.VerifyFailed, match=r"error\[orphan-result\]"):
        eval(error.report.findings[0]["replay"])


@pytest.mark.parametrize(
    ("parameters", "options"),
    [
        ("budget, count", {}),
        ("budget, count", {"format": "anthropic"}),
        ("budget", {"unit": "messages", "convert": "langchain"}),
        ("budget", {"unit": "messages", "convert": "pydantic-ai"}),
        ("budget", {"counter": len}),
        ("budget", {"unit": "chars"}),
        ("", {"unit": "none"}),
        ("", {"unit": "messages", "budget": 7}),
        ("keep", {"op": "cutoff"}),
    ],
)
def test_the_line_that_a_red_report_names_makes_it_green(parameters, options):
    def defined(line):
        scope = {"trimcheck": trimcheck, "summary": "In short.", "json": json}
        exec(f"def mine(messages, {parameters}): {line}", scope)
        return scope["mine"]

    error = failure(defined("return messages[-1:]"), **options)
    assert f"\nfix: {error.report.fix}\n" in str(error)
    assert trimcheck.verify(defined(error.report.fix), **QUICK, **options).passed


def test_the_readmes_example():
    scope = {}
    exec(Path(os.environ["README"]).read_text("utf-8").split("```python")[1].split("```")[0], scope)
    scope["test_memory"]()


def test_baselines_and_saved_cases(tmp_path):
    failure(naive, save=tmp_path / "known", junit=tmp_path / "junit.xml")
    assert "<failure" in (tmp_path / "junit.xml").read_text()
    assert "no new errors" in trimcheck.verify(naive, **QUICK, baseline=tmp_path / "known").text
    with pytest.raises(trimcheck.VerifyFailed):
        trimcheck.replay(naive, tmp_path / "known")
    assert trimcheck.replay(safe, [tmp_path / "known"]).passed


def test_closures_objects_and_async_functions():
    seen = []

    class Memory:
        def __call__(self, messages, budget, count):
            seen.append(budget)
            return safe(messages, budget, count)

    for function in (Memory(), partial(safe), lambda m, b, c: safe_later(m, b, c)):
        assert trimcheck.verify(function, **QUICK).passed
    assert len(seen) >= 600


def test_under_a_running_loop_and_on_another_thread():
    async def main():
        return trimcheck.verify(safe_later, **QUICK)

    assert asyncio.run(main()).passed
    with ThreadPoolExecutor(2) as pool:
        assert all(
            it.passed for it in pool.map(partial(trimcheck.verify, **QUICK), [safe, safe_later])
        )


def test_an_async_function_runs_on_the_callers_thread_or_in_the_callers_loop():
    async def bound(messages, budget, count):
        assert threading.current_thread() is threading.main_thread()
        return safe(messages, budget, count)

    async def main():
        loop = asyncio.get_running_loop()

        async def in_loop(messages, budget, count):
            assert asyncio.get_running_loop() is loop
            return await bound(messages, budget, count)

        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(trimcheck.averify(in_loop, time="10m"), 0.2)
        return await trimcheck.averify(in_loop, **QUICK)

    assert trimcheck.verify(bound, **QUICK).passed
    assert asyncio.run(main()).passed


def test_the_test_runners_own_exceptions_get_through():
    with pytest.raises(pytest.skip.Exception):
        trimcheck.verify(lambda messages, budget, count: pytest.skip("not today"))


def spin():
    while True:
        pass


async def spin_later():
    spin()


@pytest.mark.parametrize(
    ("stall", "on_main_thread"),
    [
        (spin, True),
        (spin, False),
        (partial(time.sleep, 999), True),
        (spin_later, True),
        (partial(asyncio.sleep, 999), False),
    ],
)
def test_a_hang_is_a_finding(stall, on_main_thread):
    def stalls(messages, budget):
        return stall() if len(messages) > 2 else messages

    run = partial(failure, stalls, unit="messages", timeout="50ms", cases=30, allow="over-budget")
    with ThreadPoolExecutor(1) as pool:
        error = run() if on_main_thread else pool.submit(run).result()
    assert "error[hang]" in str(error)


@pytest.mark.parametrize("stall", [spin_later, partial(asyncio.sleep, 999)])
def test_a_hang_is_a_finding_inside_a_running_loop_too(stall):
    async def main():
        test_a_hang_is_a_finding(stall, on_main_thread=True)

    asyncio.run(main())


def test_an_exception_or_an_exit_is_a_crash_and_a_refusal_is_named_by_its_class():
    assert "SystemExit" in str(failure(lambda messages, budget, count: sys.exit(3)))
    text = str(failure(lambda messages, budget, count: messages[0]["tool_calls"]))
    assert "KeyError" in text
    assert "trimcheck_shim" not in text
    assert trimcheck.verify(declining, **QUICK, refusal=TimeoutError).passed
    assert "error[crash]" in str(failure(declining, refusal=[OverflowError]))


def test_our_own_refusal_is_no_crash_but_is_judged():
    def fixed(messages):
        return trimcheck.trim(messages, max_tokens=8000, model="gpt-4o")

    assert trimcheck.verify(fixed, **QUICK, unit="none").passed
    assert "error[refused]" in str(
        failure(lambda messages, budget, count: safe(messages, 0, count))
    )


def test_too_little_is_no_pass():
    assert type(failure(safe, cases=5)) is trimcheck.Inconclusive


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"unit": "turns"}, "Leave out `unit` and `counter`"),
        ({"unit": "words"}, "invalid value 'words' for 'unit'"),
        ({"cases": 5, "time": 5}, "'cases' cannot be used with 'time'"),
        ({"baseline": "nowhere"}, "nowhere: No such file"),
        ({"counter": "counter.py:f"}, "expected a function"),
    ],
)
def test_bad_usage_is_told_in_keywords(options, words):
    with pytest.raises(trimcheck.CannotRun, match=words):
        trimcheck.verify(safe, **options)


@pytest.mark.parametrize("pause", ["", "time.sleep(99)", "await asyncio.sleep(99)"])
def test_ctrl_c_stops_it(pause):
    script = f"""
import asyncio, signal, time, trimcheck
signal.signal(signal.SIGINT, signal.default_int_handler)
said = []
{"async" * pause.startswith("await")} def f(messages, budget, count):
    said or said.append(print("called", flush=True))
    {pause}
    return trimcheck.trim(messages, max_tokens=budget, count=count)
trimcheck.verify(f, time="10m", timeout="10m")
""".replace("\n def", "\ndef")
    child = subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    assert child.stdout.readline() == b"called\n"
    child.send_signal(signal.SIGINT)
    assert child.communicate(timeout=60)[1].endswith(b"KeyboardInterrupt\n")
