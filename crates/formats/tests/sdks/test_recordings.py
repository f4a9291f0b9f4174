"""The file commands on real requests, with mistral-common as a second opinion."""

import json

import pytest
from common import REQUEST_FILES, answers, errors, list_key, recordings, run
from mistral_common.exceptions import MistralCommonException
from mistral_common.protocol.instruct.request import ChatCompletionRequest
from mistral_common.protocol.instruct.validator import ValidationMode, get_validator
from mistral_common.tokens.tokenizers.base import TokenizerVersion


@pytest.mark.parametrize(("name", "format_name"), REQUEST_FILES.items())
def test_exactly_the_rejected_requests_are_flagged(name, format_name):
    rows = recordings(name)
    assert [bool(found) for found in errors(rows)] == [row["status"] != 200 for row in rows]
    assert {report["format"] for report in answers(["check", "--json"], rows)} == {format_name}


@pytest.mark.parametrize("name", REQUEST_FILES)
def test_no_false_alarm_without_provider_and_model(name):
    bodies = [row["body"] for row in recordings(name) if row["status"] == 200]
    assert not any(errors(bodies))


def makes_call(message):
    blocks = message.get("content") or message.get("parts")
    return (
        bool(message.get("tool_calls"))
        or message.get("type") == "function_call"
        or any(
            block.get("type") == "tool_use"
            or block.get("functionCall")
            or block.get("function_call")
            or ("toolUse" in block and block["toolUse"].get("type") != "server_tool_use")
            for block in (blocks if isinstance(blocks, list) else [])
        )
    )


def cut_after_each_call(name):
    for row in recordings(name):
        key = list_key(row["body"])
        messages = row["body"][key]
        for index, message in enumerate(messages if row["status"] == 200 else []):
            if isinstance(message, dict) and makes_call(message):
                yield {**row, "body": {**row["body"], key: messages[: index + 1]}}


@pytest.mark.parametrize("name", REQUEST_FILES)
def test_a_request_cut_after_a_call_is_flagged_and_repaired(name):
    derived = list(cut_after_each_call(name))
    assert len(derived) > 40
    assert all("pending-call" in found for found in errors(derived))
    assert not any(errors(answers(["repair"], derived)))


@pytest.mark.parametrize("name", [*REQUEST_FILES, "transcripts_openai_chat"])
def test_a_valid_request_comes_back_byte_for_byte(name):
    rows = [row for row in recordings(name) if row["status"] in (200, None)]
    text = "".join(json.dumps(row) + "\n" for row in rows)
    for command in (["repair"], ["trim", "--max-tokens", 10**7]):
        done = run(command, rows)
        assert (done.returncode, done.stderr) == (0, "")
        assert done.stdout == text


def mistral_accepts(messages):
    # The validator skips index 0 when it pairs, and wants a request that is ready to send.
    closing = [{"role": "user", "content": "Go on"}] if messages[-1]["role"] == "assistant" else []
    padded = [{"role": "system", "content": "s"}, *messages, *closing]
    request = ChatCompletionRequest.from_openai(messages=padded, model="m")
    try:
        get_validator(TokenizerVersion.v13, ValidationMode.serving).validate_request(request)
    except MistralCommonException:
        return False
    return True


def test_both_checkers_reject_a_transcript_cut_at_a_result():
    broken = []
    for row in recordings("transcripts_openai_chat"):
        messages = row["body"]["messages"]
        results = [index for index, message in enumerate(messages) if message["role"] == "tool"]
        broken.extend(messages[index:] for index in results[:1])
    assert len(broken) > 50
    assert all("orphan-result" in found for found in errors(broken))
    assert not any(map(mistral_accepts, broken))


@pytest.mark.parametrize("budget", [1400, 1700, 2100, 2800, 4000, 6000])
@pytest.mark.parametrize("command", ["trim", "trim --shorten", "cutoff"])
def test_transcripts_cut_to_a_budget_fit_and_pass_both_checkers(command, budget):
    rows = [{**row, "row": nth} for nth, row in enumerate(recordings("transcripts_openai_chat"))]
    assert not any(errors(rows))
    wish = ["--keep-tokens", budget // 3, "--summary", "In short."] if command == "cutoff" else []
    arguments = [*command.split(), "--max-tokens", budget, *wish]
    done = run(arguments, rows)
    outputs = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(outputs) + done.stderr.count("cannot fit") == len(rows)
    assert len(outputs) > len(rows) / 2
    assert any(output != rows[output["row"]] for output in outputs)
    assert not any(errors(outputs, "--max-tokens", budget))
    for output, line in zip(outputs, done.stdout.splitlines()):
        kept = output["body"]["messages"]
        assert mistral_accepts(kept)
        # The input is spelled by json.dumps, so any other spelling in the output is a change.
        edited = ("In short.", "characters cut")
        untouched = [it for it in map(json.dumps, kept) if not any(mark in it for mark in edited)]
        remaining = map(json.dumps, rows[output["row"]]["body"]["messages"])
        assert all(message in remaining and message in line for message in untouched)
