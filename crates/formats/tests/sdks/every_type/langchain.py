"""LangChain's messages and standard blocks, and the providers' own blocks inside them."""

from langchain_core.messages import AIMessage, AnyMessage
from langchain_core.messages.content import ContentBlock

from . import anthropic, javascript, responses
from .cases import Case, Walk, distinct
from .schemas import PNG, Schema, completed

HUMAN_BLOCKS = ("image", "video", "audio", "file", "text-plain")
CALL = {"type": "tool_call", "id": "call_1", "name": "look", "args": {}}
SERVER_CALL = {"type": "server_tool_call", "id": "server_1", "name": "web_search", "args": {}}
SERVER_RESULT = {"type": "server_tool_result", "tool_call_id": "server_1", "status": "success"}
EXTRAS = {
    "image": {"base64": PNG, "mime_type": "image/png"},
    **{it: {"file_id": "file-1"} for it in ("video", "audio", "file")},
    "text-plain": {"text": "some"},
    "reasoning": {"reasoning": "Hm"},
    "non_standard": {"value": {"type": "redacted_thinking", "data": "c2VjcmV0"}},
    **{it: {"id": CALL["id"]} for it in ("tool_call", "tool_call_chunk")},
    "invalid_tool_call": {"id": CALL["id"], "args": '{"q'},
    "server_tool_call": SERVER_CALL,
    "server_tool_call_chunk": {**SERVER_CALL, "type": "server_tool_call_chunk", "args": "{}"},
    "server_tool_result": SERVER_RESULT,
    "server_tool_call_result": {"toolCallId": "server_1", "status": "success", "output": {}},
}
# The Responses items that langchain-openai replays from an AI message's content.
REPLAYED = (
    *("reasoning", "compaction", "web_search_call", "file_search_call", "code_interpreter_call"),
    *("image_generation_call", "mcp_call", "mcp_list_tools", "mcp_approval_request"),
    *("function_call", "custom_tool_call", "computer_call", "apply_patch_call"),
    *("tool_search_call", "clock_call", "reasoning_deadline", "current_time_reminder"),
)
TEXT = {"type": "text", "text": "So"}


def message(kind, content, **fields):
    return {"type": kind, "data": {"content": content, **fields}}


def result(content="rows", call_id=CALL["id"], **fields):
    return message("tool", content, tool_call_id=call_id, **fields)


def paired(name, messages):
    return Case(name, messages, messages)


def message_cases():
    for schema in Schema.of(AnyMessage).choices():
        kind = schema.tag.removesuffix("MessageChunk").lower()
        fields = {**schema.least(), **({"role": "user"} if kind == "chat" else {})}
        it = {"type": schema.tag, "data": fields}
        if kind == "tool":
            fields["tool_call_id"] = CALL["id"]
            yield paired(schema.tag, [message("ai", "", tool_calls=[CALL]), it])
        elif kind == "function":
            legacy = {"function_call": {"name": "look", "arguments": "{}"}}
            yield paired(schema.tag, [message("ai", "", additional_kwargs=legacy), it])
        else:
            yield Case(schema.tag, [it], first=kind == "system")


def block_cases():
    blocks = dict(Schema.of(ContentBlock).examples())
    # JavaScript's types are gone at run time, but for a list of their names.
    for name in javascript.ask("langchain"):
        blocks.setdefault(name, {"type": name})
    for name, least in blocks.items():
        block = completed(least, EXTRAS)
        if name in ("tool_call", "tool_call_chunk"):
            yield paired(name, [message("ai", [block], tool_calls=[CALL]), result()])
        elif name == "invalid_tool_call":
            yield paired(name, [message("ai", [block], invalid_tool_calls=[block]), result()])
        elif name.startswith("server_tool_"):
            pair = [SERVER_CALL, block] if name.endswith("_result") else [block, SERVER_RESULT]
            yield Case(name, [message("ai", [*pair, TEXT])], pair)
        else:
            yield Case(name, [message("human" if name in HUMAN_BLOCKS else "ai", [block, TEXT])])


def from_provider(provider, version, blocks, calls):
    """An AI message with a provider's blocks, as they came or as LangChain standardizes them."""
    metadata = {"model_provider": provider}
    if version == "v1":
        blocks = AIMessage(blocks, tool_calls=calls, response_metadata=metadata).content_blocks
        metadata = {**metadata, "output_version": version}
    return message("ai", blocks, tool_calls=calls, response_metadata=metadata)


def wrap_anthropic(native, version):
    if native["role"] == "user":
        return result(call_id=native["content"][0]["tool_use_id"])
    calls = [{**CALL, "id": it["id"]} for it in native["content"] if it["type"] == "tool_use"]
    return from_provider("anthropic", version, native["content"], calls)


def wrap_responses(item, version):
    kind = item["type"]
    if kind == "function_call_output":
        return result()
    if kind == "custom_tool_call_output":
        return result([{"type": kind, "output": "rows"}])
    if kind == "computer_call_output":
        return result(item["output"]["image_url"], additional_kwargs={"type": kind})
    if kind in ("mcp_approval_response", "apply_patch_call_output", "tool_search_output"):
        return message(
            "human", [{"type": "non_standard", "value": item} if version == "v1" else item]
        )
    calls = [CALL] if kind in ("function_call", "custom_tool_call") else []
    return from_provider("openai", version, [item], calls)


def wrapped_cases():
    versions = ("native", "v1")
    for case in anthropic.walk().cases:
        opening = case.messages[0]
        if opening["role"] == "assistant" and isinstance(opening["content"], list):
            for version in versions:
                messages = [wrap_anthropic(it, version) for it in case.messages]
                yield paired(f"anthropic-{version}/{case.name}", messages)
    for case in responses.walk().cases:
        if case.messages[0].get("type") in REPLAYED:
            for version in versions:
                name = f"openai-{version}/{case.name}"
                if case.messages[0]["type"] in ("reasoning", "clock_call"):
                    # What follows these is the model's too, and so in the same message.
                    blocks = [it for it in case.messages if it != responses.ANSWER]
                    blocks.append({**TEXT, "id": responses.ANSWER["id"]})
                    yield Case(name, [from_provider("openai", version, blocks, [])])
                else:
                    yield paired(name, [wrap_responses(it, version) for it in case.messages])


def walk_of(found):
    earlier = {**CALL, "id": "call_0"}
    return Walk(
        format="langchain",
        cases=distinct(found),
        user=lambda text: message("human", text),
        assistant=lambda text: message("ai", text),
        exchange=[message("ai", "", tool_calls=[earlier]), result(call_id=earlier["id"])],
        envelope=lambda messages: messages,
        by_model=lambda it: it["type"] in ("ai", "AIMessageChunk"),
    )


def standard():
    return walk_of([*message_cases(), *block_cases()])


def wrapped():
    return walk_of(wrapped_cases())
