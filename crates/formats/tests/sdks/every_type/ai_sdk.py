"""The AI SDK's ModelMessage, from its Zod schemas."""

from . import javascript
from .cases import Case, Walk, distinct, is_assistant, saying
from .schemas import Schema

CALL = {"type": "tool-call", "toolCallId": "call_1", "toolName": "look", "input": {}}
RESULT = {
    "type": "tool-result",
    "toolCallId": "call_1",
    "toolName": "look",
    "output": {"type": "text", "value": "rows"},
}
REQUEST = {"type": "tool-approval-request", "approvalId": "approval_1", "toolCallId": "call_1"}
RESPONSE = {"type": "tool-approval-response", "approvalId": "approval_1", "approved": True}

assistant, tool = saying("assistant"), saying("tool")


def placed(name, role, part):
    kind = part["type"]
    if kind in (REQUEST["type"], RESPONSE["type"]):
        messages = [assistant([CALL, REQUEST]), tool([RESPONSE]), tool([RESULT])]
    elif kind == "tool-call":
        messages = [assistant([CALL]), tool([RESULT])]
    elif kind == "tool-result" and role == "assistant":
        call = {**CALL, "providerExecuted": True}
        messages = [assistant([call, {**part, "toolCallId": CALL["toolCallId"]}])]
    elif kind == "tool-result":
        messages = [assistant([CALL]), tool([{**part, "toolCallId": CALL["toolCallId"]}])]
    else:
        return Case(name, [{"role": role, "content": [part]}])
    return Case(name, messages, [part for it in messages for part in it["content"]])


def cases():
    for kind in Schema(javascript.ask("ai-sdk")).choices():
        if isinstance(kind.least()["content"], str):
            yield Case(kind.tag, [kind.least()], first=kind.tag == "system")
        for name, part in kind["content"].listed().examples():
            yield placed(f"{kind.tag}/{name}", kind.tag, part)


def walk():
    earlier = {"toolCallId": "call_0"}
    return Walk(
        format="ai-sdk",
        cases=distinct(cases()),
        user=saying("user"),
        assistant=assistant,
        exchange=[assistant([{**CALL, **earlier}]), tool([{**RESULT, **earlier}])],
        envelope=lambda messages: {"messages": messages},
        by_model=is_assistant,
    )
