"""OpenAI's Responses API, stable and beta."""

from openai.types.beta import BetaResponseInputItemParam
from openai.types.responses import ResponseInputItemParam

from .cases import Case, Walk, distinct, saying
from .schemas import PNG_URL, Schema, completed

ITEM = ResponseInputItemParam | BetaResponseInputItemParam
EXTRAS = {
    "input_image": {"image_url": PNG_URL},
    "computer_screenshot": {"image_url": PNG_URL},
    "input_file": {"file_id": "file-1"},
    "input_audio": {"file_id": "file-1"},
    "computer_call": {"action": {"type": "screenshot"}, "pending_safety_checks": []},
    "reasoning": {"encrypted_content": "c2VjcmV0"},
    "configuration_update": {"reasoning": {"effort": "low"}},
    "tool_search_call": {"execution": "client"},
    "tool_search_output": {"execution": "client"},
}
# Every other result is named after its call, with `_output` added.
RESULTS = {
    "tool_search_call": "tool_search_output",
    "mcp_approval_request": "mcp_approval_response",
}
ID_PREFIXES = {"message": "msg", "reasoning": "rs", "function_call": "fc"}
ANSWER = {
    "type": "message",
    "id": "msg_2",
    "role": "assistant",
    "status": "completed",
    "content": [{"type": "output_text", "text": "So", "annotations": []}],
}


def items():
    """Yields (name, item), with an id of its own where it has one."""
    for kind in Schema.of(ITEM).choices():
        roles = kind["role"].constants if "role" in kind.fields else [None]
        for name, item in kind.examples():
            item = completed({**item, "type": kind.tag}, EXTRAS)
            if "id" in item:
                item["id"] = f"{ID_PREFIXES.get(kind.tag, kind.tag)}_1"
            for role in roles:
                # The short form of a message offers input parts to the assistant, who has none.
                if role is None:
                    yield name, item
                elif not (role == "assistant" and "/input_" in name):
                    yield f"{name}@{role}", {**item, "role": role}


def linked(call, result, call_id="call_1"):
    if call["type"] == "mcp_approval_request":
        return [call, {**result, "approval_request_id": call["id"]}]
    link = "id" if call["type"] == "local_shell_call" else "call_id"
    return [{**call, "call_id": call_id}, {**result, link: call_id}]


def cases():
    found = list(items())
    plain = dict(reversed(found))
    results = {it: RESULTS.get(it, f"{it}_output") for it in plain}
    calls = {result: call for call, result in results.items() if result in plain}
    for name, item in found:
        kind = item["type"]
        if kind in calls:
            group = linked(plain[calls[kind]], item)
        elif results.get(kind) in plain:
            group = linked(item, plain[results[kind]])
        elif kind == "reasoning":
            group = [item, ANSWER]
        else:
            yield Case(name, [item], first=kind == "compaction", last=kind == "compaction_trigger")
            continue
        yield Case(name, group, group)

    yield Case("item_reference/untyped", [{"id": "msg_1"}])

    function = linked(plain["function_call"], plain["function_call_output"], "call_2")
    called = [{**it, "caller": {"type": "program", "caller_id": "call_1"}} for it in function]
    program, output = linked(plain["program"], plain["program_output"])
    group = [program, *called, output]
    yield Case("function_call/caller", group, group)

    approval = linked(plain["mcp_approval_request"], plain["mcp_approval_response"])
    group = [*approval, {**plain["mcp_call"], "approval_request_id": approval[0]["id"]}]
    yield Case("mcp_call/approved", group, group)


def walk():
    call = {"type": "function_call", "name": "look", "arguments": "{}"}
    return Walk(
        format="openai-responses",
        cases=distinct(cases()),
        user=saying("user"),
        assistant=saying("assistant"),
        exchange=linked(call, {"type": "function_call_output", "output": "rows"}, "call_0"),
        envelope=lambda messages: {"model": "gpt-5", "input": messages},
        by_model=lambda item: item.get("role") == "assistant",
    )
