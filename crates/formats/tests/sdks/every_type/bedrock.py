"""Bedrock's Converse, from botocore's service model."""

import botocore.session

from .cases import Case, Walk, is_assistant
from .schemas import Schema

USER_BLOCKS = ("image", "document", "video", "audio", "guardContent", "searchResult", "cachePoint")
SYSTEM_BLOCKS = ("toolAddition", "toolRemoval")
EXTRAS = {
    "toolAddition": {"tool": {"name": "look"}},
    "toolRemoval": {"tool": {"name": "look"}},
}
JSON_TYPES = {"blob": "string", "long": "integer", "float": "number", "double": "number"}
TEXT = {"text": "So"}
CALL = {"toolUse": {"toolUseId": "tooluse_1", "name": "look", "input": {}}}
TOOLS = {"tools": [{"toolSpec": {"name": "look", "inputSchema": {"json": {"type": "object"}}}}]}


def json_schema(shape):
    if shape.type_name == "list":
        return {"type": "array", "items": json_schema(shape.member)}
    if shape.type_name != "structure":
        enum = getattr(shape, "enum", [])
        return {"type": JSON_TYPES.get(shape.type_name, shape.type_name), "enum": enum}
    fields = {name: json_schema(member) for name, member in shape.members.items()}
    if shape.is_tagged_union:
        return {"anyOf": [{"properties": {it: fields[it]}, "required": [it]} for it in fields]}
    return {"properties": fields, "required": shape.required_members}


def message(role, *blocks):
    return {"role": role, "content": list(blocks)}


def exchange(result, call_id):
    call = {"toolUse": {**CALL["toolUse"], "toolUseId": call_id}}
    answer = {"toolResult": {"content": [{"text": "rows"}], **result, "toolUseId": call_id}}
    return [message("assistant", call), message("user", answer)]


def placed(name, block):
    [kind] = block
    if kind in ("toolUse", "toolResult"):
        messages = exchange(block.get("toolResult", {}), "tooluse_1")
        return Case(name, messages, [it["content"][0] for it in messages])
    if kind in SYSTEM_BLOCKS:
        return Case(name, [message("system", {kind: EXTRAS[kind]})])
    if kind in USER_BLOCKS:
        return Case(name, [message("user", TEXT, block)])
    return Case(name, [message("assistant", block, TEXT)])


def cases():
    service = botocore.session.get_session().get_service_model("bedrock-runtime")
    schema = Schema(json_schema(service.shape_for("Message")))
    for role in schema["role"].constants:
        yield Case(role, [message(role, TEXT)])
    blocks = schema["content"].listed()
    for name, block in blocks.examples():
        yield placed(name, block)
    # These blocks are unions themselves.
    for kind in blocks.choices():
        if "anyOf" in kind[kind.tag].node:
            for name, value in kind[kind.tag].examples():
                yield placed(f"{kind.tag}/{name}", {kind.tag: value})

    [call], [result] = (it["content"] for it in exchange({}, "tooluse_1"))
    for kind in Schema(json_schema(service.shape_for("ToolUseType"))).constants:
        pair = [{"toolUse": {**call["toolUse"], "type": kind}}, result]
        yield Case(f"toolUse/{kind}", [message("assistant", *pair, TEXT)], pair)


def walk():
    return Walk(
        format="bedrock",
        cases=list(cases()),
        user=lambda text: message("user", {"text": text}),
        assistant=lambda text: message("assistant", {"text": text}),
        exchange=exchange({}, "tooluse_0"),
        envelope=lambda messages: {"messages": messages, "toolConfig": TOOLS},
        by_model=is_assistant,
    )
