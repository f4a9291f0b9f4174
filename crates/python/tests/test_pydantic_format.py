"""The `pydantic-ai` format, held to the framework's own types."""

import dataclasses
import json
import typing

import pytest
import trimcheck
from pydantic_ai import messages as ai


def tags(union, key):
    """The tag of each class in a union."""
    union = getattr(union, "__value__", union)
    kind = typing.get_origin(union) or union
    if dataclasses.is_dataclass(kind):
        return {it.default for it in dataclasses.fields(kind) if it.name == key}
    return {tag for it in typing.get_args(union) for tag in tags(it, key)}


def unknown(kind, part):
    message = {"kind": kind, "parts": [{"content": "x", "tool_name": "f", **part}]}
    return [it for it in trimcheck.check([message]) if it.rule == "unknown-type"]


@pytest.mark.parametrize(
    ("kind", "union"), [("request", ai.ModelRequestPart), ("response", ai.ModelResponsePart)]
)
def test_every_part_is_known(kind, union):
    found = tags(union, "part_kind")
    assert len(found) >= 8
    assert [it for it in found if unknown(kind, {"part_kind": it})] == []
    assert unknown(kind, {"part_kind": "made-up"})


def test_all_that_a_user_can_send_is_known():
    def prompt(kind):
        return {"part_kind": "user-prompt", "content": [{"kind": kind}]}

    found = tags(ai.UserContent, "kind")
    assert len(found) >= 8
    assert [it for it in found if unknown("request", prompt(it))] == []
    assert unknown("request", prompt("made-up"))


def test_objects_and_their_json_are_read_alike_and_records_are_free():
    def history(**records):
        return [
            ai.ModelRequest([ai.SystemPromptPart("Be brief."), ai.UserPromptPart("Hi")], **records),
            ai.ModelResponse(
                [ai.ToolCallPart("look", {"q": 1}, "c1")], model_name="gpt-4o", **records
            ),
            ai.ModelRequest([ai.ToolReturnPart("look", {"timestamp": "noon"}, "c1")], **records),
        ]

    full = history(run_id="r" * 36, metadata={"note": "x " * 500})
    written = json.loads(ai.ModelMessagesTypeAdapter.dump_json(full))
    assert trimcheck.count(written) == trimcheck.count(full) == trimcheck.count(history())
    assert trimcheck.count(written).format == "pydantic-ai"
