"""What trimcheck writes, validated by the providers' and frameworks' own packages, offline."""

import json
import subprocess
from collections.abc import Iterator

import botocore.session
import pytest
from anthropic.types.beta import BetaMessageParam
from botocore.validate import ParamValidator
from common import ROOT, answers, errors
from google.genai.types import Content
from langchain_core.load import dumpd, load
from langchain_core.messages import (
    AIMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    convert_to_messages,
    messages_from_dict,
    messages_to_dict,
)
from openai.types.chat import ChatCompletionMessageParam
from openai.types.responses import ResponseInputItemParam
from pydantic import TypeAdapter


def exhaust(value):
    """Pydantic checks an `Iterable` field only as it is read."""
    if isinstance(value, (dict, list, Iterator)):
        for item in value.values() if isinstance(value, dict) else value:
            exhaust(item)


def typed(kind):
    adapter = TypeAdapter(list[kind])
    return lambda messages: exhaust(adapter.validate_python(messages))


def bedrock(messages):
    operation = (
        botocore.session.get_session()
        .get_service_model("bedrock-runtime")
        .operation_model("Converse")
    )
    report = ParamValidator().validate(
        {"modelId": "m", "messages": messages}, operation.input_shape
    )
    if report.has_errors():
        raise ValueError(report.generate_report())


def node(*arguments, stdin=None):
    command = ["node", ROOT / "crates/formats/tests/sdks/frameworks.cjs", *arguments]
    done = subprocess.run(
        command, input=json.dumps(stdin), capture_output=True, encoding="utf-8", check=False
    )
    if done.returncode:
        raise ValueError(done.stderr)
    return json.loads(done.stdout)


VALIDATORS = {
    "openai-chat": typed(ChatCompletionMessageParam),
    "openai-responses": typed(ResponseInputItemParam),
    "anthropic": typed(BetaMessageParam),
    "gemini": lambda messages: [Content.model_validate_json(json.dumps(it)) for it in messages],
    "bedrock": bedrock,
    "langchain": messages_from_dict,
    "ai-sdk": lambda messages: node("validate-ai-sdk", stdin=messages),
}


def outputs_of(history, *flags):
    """A broken history repaired, and that cut in each way."""
    [repaired] = answers(["repair", *flags], [history])
    [count] = answers(["count", "--json", *flags], [repaired])
    budget = count["tokens"] * 2 // 3
    outputs = [repaired]
    for command in (
        ["trim", "--max-messages", len(repaired) - 2],
        ["trim", "--max-tokens", budget, "--shorten"],
        ["cutoff", "--keep-messages", 3, "--summary", "In short."],
    ):
        [output] = answers([*command, *flags], [repaired])
        assert output != repaired
        outputs.append(output)
    assert errors([history], *flags)[0]
    assert not any(errors(outputs, *flags))
    return outputs


@pytest.mark.parametrize("name", VALIDATORS)
def test_composed_and_edited_messages_have_the_sdks_types(name):
    history = json.loads((ROOT / f"crates/formats/tests/composed/{name}.json").read_text("utf-8"))
    for output in outputs_of(history, "--format", name):
        VALIDATORS[name](output)


@pytest.mark.parametrize("name", VALIDATORS)
def test_every_kind_of_generated_content_has_the_sdks_types(name):
    file = ROOT / f"crates/formats/tests/composed/{name}-content.json"
    VALIDATORS[name](json.loads(file.read_text("utf-8")))


@pytest.mark.parametrize("name", VALIDATORS)
def test_each_validator_can_fail(name):
    with pytest.raises((ValueError, KeyError)):
        VALIDATORS[name]([{"role": "user", "type": "x", "content": [{"type": "x"}]}])


def langchain_history():
    def call(call_id):
        return {"id": call_id, "name": "look", "args": {"q": "x"}}

    invalid = {"id": "c3", "name": "look", "args": '{"q', "error": "not JSON"}
    return [
        SystemMessage("Be brief."),
        HumanMessage("First"),
        AIMessage("", tool_calls=[call("c1"), call("c2")], invalid_tool_calls=[invalid]),
        ToolMessage("row " * 300, tool_call_id="c1", artifact={"rows": 300}),
        HumanMessage("Second"),
        ToolMessage("late", tool_call_id="c2"),
        ToolMessage("stray", tool_call_id="c0"),
        AIMessage("Done"),
        HumanMessage("Third"),
    ]


FAULTS = {"unanswered-call", "result-not-adjacent", "orphan-result"}
REPAIRED = ["system", "human", "ai", "tool", "tool", "tool", "human", "ai", "human"]


@pytest.mark.parametrize(
    ("dump", "revive"),
    [
        (messages_to_dict, messages_from_dict),
        (dumpd, lambda it: load(it, allowed_objects="messages", secrets_from_env=False)),
        (lambda messages: [it.model_dump() for it in messages], convert_to_messages),
    ],
)
def test_langchain_loads_what_it_dumped_after_any_edit(dump, revive):
    history = dump(langchain_history())
    assert errors([history]) == [FAULTS]
    revived = [[message.type for message in revive(output)] for output in outputs_of(history)]
    assert revived[0] == REPAIRED


@pytest.mark.parametrize("form", ["stored", "constructor"])
def test_langchain_js_loads_what_it_dumped_after_any_edit(form):
    history = node("dump-langchain", form)
    assert errors([history]) == [FAULTS]
    revived = [node("load-langchain", form, stdin=output) for output in outputs_of(history)]
    assert revived[0] == REPAIRED


def test_the_ai_sdk_takes_its_own_history_after_any_edit():
    history = node("dump-ai-sdk")
    assert "tool-approval-response" in json.dumps(history)
    assert errors([history]) == [{"unanswered-call"}]
    with pytest.raises(ValueError, match="missing for tool call"):
        node("validate-ai-sdk", stdin=history)
    for output in outputs_of(history):
        node("validate-ai-sdk", stdin=output)
