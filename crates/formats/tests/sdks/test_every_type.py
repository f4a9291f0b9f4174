"""Every message, item and block type of the pinned SDKs is known, left whole and never split.

The types are found by introspection, so a newer SDK's additions fail here until a dialect lists
them. If one needs a certain role or a partner, say so in its module under every_type/.
"""

import json
import os
import re
import subprocess
from functools import cache
from itertools import product

import pytest
from every_type import ai_sdk, anthropic, bedrock, chat, gemini, langchain, responses
from every_type.cases import Case
from every_type.schemas import validator
from test_sdk_types import VALIDATORS, typed

# For each SDK: its walk, the least number of cases that it must find, and its own validator.
SDKS = {
    "openai-chat": (chat.openai, 15, VALIDATORS["openai-chat"]),
    "mistralai": (chat.mistralai, 20, typed(chat.ChatCompletionRequestMessage)),
    "mistral-common": (chat.mistral_common, 13, typed(chat.ChatMessage)),
    "openai-responses": (responses.walk, 50, validator(responses.ITEM)),
    "anthropic": (anthropic.walk, 70, validator(anthropic.MESSAGE)),
    "gemini-camel": (lambda: gemini.walk(by_alias=True), 25, VALIDATORS["gemini"]),
    "gemini-snake": (lambda: gemini.walk(by_alias=False), 25, VALIDATORS["gemini"]),
    "bedrock": (bedrock.walk, 45, VALIDATORS["bedrock"]),
    "langchain": (langchain.standard, 24, VALIDATORS["langchain"]),
    "langchain-wrapped": (langchain.wrapped, 100, VALIDATORS["langchain"]),
    "ai-sdk": (ai_sdk.walk, 35, VALIDATORS["ai-sdk"]),
}
MADE_UP = {"type": "made_up", "note": "some"}
every_sdk = pytest.mark.parametrize("sdk", SDKS)


@cache
def walk_of(sdk):
    return SDKS[sdk][0]()


def histories(sdk):
    """(label, case, messages) for each case, in each of its two settings."""
    walk = walk_of(sdk)
    return [
        (f"{case.name} ({setting.__name__})", case, setting(case))
        for case in walk.cases
        for setting in (walk.amid, walk.alone)
    ]


def lines_of(sdk):
    return [json.dumps(walk_of(sdk).envelope(messages)) for _, _, messages in histories(sdk)]


def run(lines, command, *flags):
    """For each line, (its output, None) or (None, why it was refused).

    A refused line has no output, and must not hide how the others fared.
    """
    done = subprocess.run(
        [os.environ["TRIMCHECK"], command, "-", *map(str, flags)],
        input="".join(f"{line}\n" for line in lines),
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    outputs = done.stdout.splitlines()
    errors = re.findall(r"^-:(\d+)(?::\d+)?: error: (.*)", done.stderr, re.MULTILINE)
    refusals = {int(number): why for number, why in errors}
    assert len(outputs) + len(refusals) == len(lines), done.stderr
    remaining = iter(outputs)
    return [
        (None, refusals[number]) if number in refusals else (next(remaining), None)
        for number in range(1, len(lines) + 1)
    ]


def holds(value, piece):
    if value == piece:
        return True
    inner = value.values() if isinstance(value, dict) else value
    return isinstance(value, (dict, list)) and any(holds(it, piece) for it in inner)


def fail_on(faults):
    """`faults` maps a label and its request to what went wrong."""
    if faults:
        told = [f"{label}: {fault}\n    {line}" for (label, line), fault in faults.items()]
        pytest.fail("\n".join([f"{len(told)} requests failed", *told]), pytrace=False)


@every_sdk
def test_the_walk_finds_the_types(sdk):
    cases = walk_of(sdk).cases
    assert len({case.name for case in cases}) >= SDKS[sdk][1]
    assert any(len(case.partners) > 1 for case in cases)
    assert all(holds(case.messages, it) for case in cases for it in case.partners)


@every_sdk
def test_the_sdk_accepts_the_requests(sdk):
    SDKS[sdk][2]([message for _, _, messages in histories(sdk) for message in messages])


@pytest.mark.parametrize("union", [responses.ITEM, anthropic.MESSAGE], ids=["openai", "anthropic"])
def test_validation_by_schema_can_fail(union):
    with pytest.raises(AssertionError):
        validator(union)([{"role": "user", "content": [MADE_UP]}])


@every_sdk
def test_check_knows_every_type(sdk):
    lines, faults = lines_of(sdk), {}
    reports = run(lines, "check", "--json")
    for (label, _, _), line, (output, refusal) in zip(histories(sdk), lines, reports, strict=True):
        if refusal:
            faults[label, line] = refusal
            continue
        report = json.loads(output)
        found = [
            it["rule"]
            for it in report["violations"]
            if it["level"] == "error" or it["rule"] == "unknown-type"
        ]
        # Alone, a type that several formats share may be read as any of them.
        if label.endswith("(amid)") and report["format"] != walk_of(sdk).format:
            found.append(f"read as {report['format']}")
        if found:
            faults[label, line] = ", ".join(found)
    fail_on(faults)


@every_sdk
def test_repair_returns_every_type_byte_for_byte(sdk):
    lines = lines_of(sdk)
    rows = zip(histories(sdk), lines, run(lines, "repair"), strict=True)
    fail_on(
        {
            (label, line): refusal or f"became {output}"
            for (label, _, _), line, (output, refusal) in rows
            if output != line
        }
    )


@every_sdk
def test_trim_never_parts_partners(sdk):
    rows, lines, faults = histories(sdk), lines_of(sdk), {}
    budgets = range(1, max(len(messages) for _, _, messages in rows) + 1)
    for budget, strategy, task in product(budgets, ("last", "first"), ([], ["--no-keep-task"])):
        flags = ["--max-messages", str(budget), "--strategy", strategy, *task]
        outputs = run(lines, "trim", *flags)
        for (label, case, messages), line, (output, refusal) in zip(
            rows, lines, outputs, strict=True
        ):
            if budget >= len(messages):
                fault = output != line and (refusal or f"changed though it fits: {output}")
            elif refusal:
                fault = not refusal.startswith("cannot fit") and refusal
            else:
                kept = {holds(json.loads(output), it) for it in case.partners}
                fault = len(kept) > 1 and f"split: {output}"
            if fault:
                faults.setdefault((label, line), f"{' '.join(flags)}: {fault}")
    fail_on(faults)


@pytest.mark.parametrize(
    ("sdk", "message"),
    [
        ("openai-chat", {"role": "user", "content": [MADE_UP]}),
        ("openai-responses", MADE_UP),
        ("openai-responses", {"role": "user", "content": [MADE_UP]}),
        ("anthropic", {"role": "assistant", "content": [MADE_UP]}),
        ("gemini-camel", {"role": "model", "parts": [{"madeUp": {"note": "some"}}]}),
        ("bedrock", {"role": "assistant", "content": [{"madeUp": {"note": "some"}}]}),
        ("langchain", langchain.message("ai", [MADE_UP])),
        ("ai-sdk", {"role": "assistant", "content": [MADE_UP]}),
    ],
)
def test_a_made_up_type_is_reported(sdk, message):
    walk = walk_of(sdk)
    request = walk.envelope(walk.amid(Case("made up", [message])))
    [(output, refusal)] = run([json.dumps(request)], "check", "--json")
    assert refusal is None
    assert ("unknown-type", "warning") in [
        (it["rule"], it["level"]) for it in json.loads(output)["violations"]
    ]
