"""The SDKs' and the frameworks' objects come back as they went in, and edited ones keep their types."""

import copy
from dataclasses import dataclass, field
from datetime import datetime

import pydantic
import pytest
import trimcheck
from anthropic.types import TextBlock, ThinkingBlock, ToolUseBlock
from anthropic.types.beta import BetaCompactionBlock
from google.genai import types as genai
from histories import PNG, ROWS, call, chat, indices, result, user
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import tool
from openai.types.chat import ChatCompletionMessage
from openai.types.responses import ResponseFunctionToolCall, ResponseReasoningItem
from pydantic_ai import messages as ai


def unchanged(edit, messages, **options):
    before = copy.deepcopy(messages)
    output = edit(messages, **options)
    assert messages == before
    assert not [
        it for it in trimcheck.check(output, model=options.get("model")) if it.level == "error"
    ]
    return output


def test_openai_objects_among_dicts():
    messages = [user(), ChatCompletionMessage(**call("c1", "c1")), result("c1"), user()]
    mended = unchanged(trimcheck.repair, messages)
    assert [type(it) for it in mended] == [dict, ChatCompletionMessage, dict, dict, dict]
    assert mended[1].tool_calls[0] is messages[1].tool_calls[0]
    assert mended[1].model_dump(exclude_unset=True) == call("c1", mended[3]["tool_call_id"])

    reasoning = ResponseReasoningItem(id="rs_1", type="reasoning", summary=[])
    made = ResponseFunctionToolCall(type="function_call", call_id="c1", name="look", arguments="{}")
    items = [
        user(),
        reasoning,
        made,
        {"type": "function_call_output", "call_id": "c1", "output": ""},
        user(),
    ]
    assert indices(trimcheck.trim(items, max_messages=4), items) == [4]


def test_anthropic_blocks():
    thinking = ThinkingBlock(type="thinking", thinking="Hm", signature="c2ln")
    use = ToolUseBlock(type="tool_use", id="t1", name="look", input={})
    reply = {
        "role": "user",
        "content": [{"type": "tool_result", "tool_use_id": "t1", "content": "x"}],
    }
    said = {"role": "assistant", "content": [TextBlock(type="text", text="Hello")]}
    messages = [user(), said, user(), {"role": "assistant", "content": [thinking, use]}, reply]
    kept = unchanged(trimcheck.trim, messages, max_messages=3, model="claude-opus-5-5")
    assert indices(kept, messages) == [2, None, 4]
    assert indices(kept[1]["content"], [thinking, use]) == [1]


@pytest.mark.parametrize(
    ("plain", "pinned"),
    [
        (
            user(),
            {
                "role": "assistant",
                "content": [BetaCompactionBlock(type="compaction", content="So far")],
            },
        ),
        (HumanMessage("Hi"), AIMessage([{"type": "compaction", "content": "So far"}])),
        (ai.ModelRequest.user_text_prompt("Hi"), ai.ModelResponse([ai.CompactionPart("So far")])),
    ],
)
def test_a_compaction_far_from_both_ends_stays(plain, pinned):
    assert 500 in trimcheck.trim([*[plain] * 500, pinned, *[plain] * 500], max_messages=5).origins


@pytest.mark.parametrize("as_objects", [True, False])
def test_gemini_bytes_stay_bytes(as_objects):
    def response(name):
        return {"function_response": {"name": name, "response": {"rows": ROWS, "raw": PNG[:9]}}}

    image = {"inline_data": {"mime_type": "image/png", "data": PNG}}
    calls = [{"function_call": {"name": name, "args": {}}} for name in "fg"]
    messages = [
        {"role": "user", "parts": [image, {"text": ROWS}]},
        {"role": "model", "parts": calls},
        {"role": "user", "parts": [response("f"), image]},
    ]
    messages = [genai.Content(**it) for it in messages] if as_objects else messages
    kept = unchanged(
        trimcheck.trim, messages, max_tokens=3500, shorten=True, model="gemini-2.5-pro"
    )
    assert {type(it) for it in kept} == {type(messages[0])}
    first, _, last = [it.model_dump(exclude_none=True) for it in kept] if as_objects else kept
    assert first["parts"][0] == last["parts"][-1] == image
    answers = [it["function_response"] for it in last["parts"][:2]]
    assert [it["name"] for it in answers] == ["f", "g"]
    assert "characters cut" in answers[0]["response"]["rows"]
    assert answers[0]["response"]["raw"] == PNG[:9]
    if as_objects:
        assert {type(it) for it in kept[2].parts} == {genai.Part}


def test_bytes_survive_a_move_to_another_message():
    image = {"image": {"format": "png", "source": {"bytes": PNG}}}
    late = {"toolResult": {"toolUseId": "T1 ", "content": [image]}}
    use = {"toolUse": {"toolUseId": "t1", "name": "look", "input": {}}}
    messages = [
        {"role": role, "content": [it]}
        for role, it in [
            ("user", {"text": "Go"}),
            ("assistant", use),
            ("user", {"text": "Well?"}),
            ("user", late),
        ]
    ]
    mended = unchanged(trimcheck.repair, messages)
    assert mended[2]["content"] == [{"toolResult": {"toolUseId": "t1", "content": [image]}}]


def test_langchain_messages_keep_their_class_and_all_that_is_not_sent():
    class Own(ToolMessage):
        pass

    artifact = {"at": datetime.now(), "lock": object()}
    artifact["self"] = artifact
    calls = [{"id": it, "name": "look", "args": {}} for it in ("c1", "c2")]
    answer = Own(ROWS, tool_call_id="c1", artifact=artifact, id="m3")
    messages = [
        SystemMessage("Be brief."),
        HumanMessage("Go"),
        AIMessage("", tool_calls=calls),
        answer,
        HumanMessage("More"),
    ]
    kept = trimcheck.trim(messages, max_tokens=400, shorten=True, model="gpt-4o")
    assert [type(it) for it in kept] == [
        SystemMessage,
        HumanMessage,
        AIMessage,
        Own,
        ToolMessage,
        HumanMessage,
    ]
    assert (kept[3].id, kept[3].artifact is artifact, answer.content) == ("m3", True, ROWS)
    assert len(kept[3].content) < 2000
    assert type(trimcheck.cutoff(messages, keep_messages=1, summary="x")[1]) is HumanMessage


def test_a_langchain_tool_counts_as_its_schema():
    @tool
    def look(query: str) -> str:
        """Looks something up."""

    assert 30 < trimcheck.count([], tools=[look], model="gpt-4o").overhead < 300


def pydantic_history():
    image = ai.BinaryContent(PNG, media_type="image/png")
    return [
        ai.ModelRequest([ai.SystemPromptPart("Be brief."), ai.UserPromptPart("First")]),
        ai.ModelResponse([ai.TextPart("Done")]),
        ai.ModelRequest([ai.UserPromptPart(["Second", image])], instructions="Think."),
        ai.ModelResponse([ai.ToolCallPart("look", {}, it) for it in ("c1", "c2")]),
        ai.ModelRequest([ai.ToolReturnPart("look", [ROWS, image], "c1")]),
        ai.ModelResponse([ai.TextPart("Not JSON")]),
        ai.ModelRequest(
            [
                ai.RetryFeedbackPart(
                    content="Answer in JSON", retry=ai.RetryInfo(cause="validation_error")
                )
            ]
        ),
    ]


def test_pydantic_ai_keeps_its_system_prompt_its_task_and_its_types():
    messages = pydantic_history()
    kept = unchanged(trimcheck.trim, messages, max_messages=4)
    assert indices(kept, messages) == [None, 2, 5, 6]
    assert indices(kept[0].parts, messages[0].parts) == [0]
    assert [it.rule for it in trimcheck.check(kept[1:], before=messages)] == ["system-lost"]
    assert indices(trimcheck.trim(messages, max_messages=4, keep_system=False), messages) == [
        2,
        5,
        6,
    ]

    output = unchanged(
        trimcheck.trim, messages, max_tokens=1500, shorten=True, model="gpt-4o", pin=0
    )
    short, placeholder = output[4].parts
    assert type(short) is type(placeholder) is ai.ToolReturnPart
    assert short.content[1] is messages[4].parts[0].content[1]
    assert "characters cut" in short.content[0]
    assert (
        len(
            ai.ModelMessagesTypeAdapter.validate_json(ai.ModelMessagesTypeAdapter.dump_json(output))
        )
        == 7
    )

    summarized = unchanged(trimcheck.cutoff, messages, keep_messages=1, summary="In short.")
    assert indices(summarized, messages) == [0, None, 2, 5, 6]
    assert type(summarized[1].parts[0]) is ai.UserPromptPart


def test_the_callers_own_class():
    @dataclass(frozen=True)
    class Turn:
        role: str
        content: str = None
        tool_call_id: str = None
        tool_calls: list = field(default_factory=list)

    messages = [Turn(**it) for it in [*chat(1), user(), call("c9"), user(ROWS)]]
    for output in (
        trimcheck.repair(messages),
        trimcheck.trim(messages, max_tokens=200, shorten=True),
    ):
        assert None in indices(output, messages)
        assert {type(it) for it in output} == {Turn}


def test_a_class_that_cannot_hold_a_new_message_gives_way_to_a_dict():
    class Said(pydantic.BaseModel):
        role: str
        content: object = None
        tool_calls: list = []

    assert type(unchanged(trimcheck.repair, [user(), Said(**call("c1")), user()])[2]) is dict


def test_a_model_in_a_result_is_read_as_it_is_sent():
    class Page(pydantic.BaseModel):
        parent: object = pydantic.Field(None, exclude=True)

        @pydantic.computed_field
        def text(self) -> str:
            return ROWS

    page = Page()
    page.parent = page
    asked = ai.ModelResponse([ai.ToolCallPart("look", {}, "c1")])
    messages = [
        ai.ModelRequest.user_text_prompt("Go"),
        asked,
        ai.ModelRequest([ai.ToolReturnPart("look", page, "c1")]),
    ]
    assert trimcheck.count(messages) == trimcheck.count(
        ai.ModelMessagesTypeAdapter.dump_python(messages, mode="json")
    )
    assert trimcheck.count(trimcheck.trim(messages, max_tokens=500, shorten=True)).tokens <= 500


@pytest.mark.parametrize(
    ("task", "exchange"),
    [
        (user, lambda it: [ChatCompletionMessage(**call(it)), result(it)]),
        (
            HumanMessage,
            lambda it: [
                AIMessage("", tool_calls=[{"id": it, "name": "f", "args": {}}]),
                ToolMessage("", tool_call_id=it),
            ],
        ),
        (
            ai.ModelRequest.user_text_prompt,
            lambda it: [
                ai.ModelResponse([ai.ToolCallPart("f", {}, it)]),
                ai.ModelRequest([ai.ToolReturnPart("f", "", it)]),
            ],
        ),
    ],
)
def test_the_task_of_a_long_tool_loop_is_found(task, exchange):
    loop = [it for nth in range(200) for it in exchange(f"c{nth}")]
    assert trimcheck.trim(
        [task("First"), *loop, task("Second"), *loop], max_messages=3
    ).origins == [401, 800, 801]


def test_a_summary_among_geminis_user_contents():
    messages = [genai.UserContent("First"), genai.ModelContent("Done"), genai.UserContent("Second")]
    assert type(trimcheck.cutoff(messages, keep_messages=1, summary="x")[0]) is genai.Content
