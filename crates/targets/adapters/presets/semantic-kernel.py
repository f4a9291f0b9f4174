"""Semantic Kernel's `ChatHistoryTruncationReducer`.

Install: pip install semantic-kernel
"""

import os

os.environ.update(AZURE_TELEMETRY_DISABLED="true", OTEL_SDK_DISABLED="true")

from semantic_kernel.contents import (
    ChatHistoryTruncationReducer,
    ChatMessageContent,
    FunctionCallContent,
    FunctionResultContent,
    TextContent,
)

TRIMCHECK = {
    "package": "semantic-kernel",
    "about": "The budget is `target_count`, in messages: a wish, which moves to a safe place.",
    "unit": "messages",
    "wish": True,
    "refusal": ["Rejected"],
}


class Rejected(Exception):
    """The framework does not accept this budget as a setting."""


def convert(message: dict) -> ChatMessageContent:
    content = message.get("content") or ""
    text = content if isinstance(content, str) else "".join(p.get("text", "") for p in content)
    if message["role"] == "tool":
        items = [FunctionResultContent(id=message["tool_call_id"], result=text)]
    else:
        calls = message.get("tool_calls") or ()
        items = [TextContent(text=text)] if text or not calls else []
        items += [FunctionCallContent(id=call["id"], **call["function"]) for call in calls]
    return ChatMessageContent(role=message["role"], items=items)


async def trim(messages: list[dict], budget: int) -> list[dict]:
    history = [convert(message) for message in messages]
    before = {id(m): (m.to_dict(), original) for m, original in zip(history, messages)}

    def restore(message: ChatMessageContent) -> dict:
        unchanged, original = before.get(id(message), (None, {}))
        return original if message.to_dict() == unchanged else message.to_dict()

    try:
        reducer = ChatHistoryTruncationReducer(messages=history, target_count=budget)
    except ValueError as error:
        raise Rejected(error) from error
    await reducer.reduce()
    return [restore(message) for message in reducer.messages]
