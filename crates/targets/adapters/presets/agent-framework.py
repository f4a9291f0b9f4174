"""Microsoft Agent Framework's `TruncationStrategy`.

Install: pip install agent-framework-core
"""

import json
import os
from collections.abc import Callable
from types import SimpleNamespace

os.environ.update(AGENT_FRAMEWORK_USER_AGENT_DISABLED="true", OTEL_SDK_DISABLED="true")

from agent_framework import Content, Message, TruncationStrategy, apply_compaction

TRIMCHECK = {
    "package": "agent-framework-core",
    "about": "The budget is `max_n` and `compact_to`, in tokens; protected messages may exceed it.",
    "refusal": ["Rejected"],
}


class Rejected(Exception):
    """The framework does not accept this budget as a setting."""


def convert(index: int, message: dict) -> Message:
    content = message.get("content") or ""
    text = content if isinstance(content, str) else "".join(p.get("text", "") for p in content)
    if message["role"] == "tool":
        contents = [Content.from_function_result(message["tool_call_id"], result=text)]
    else:
        calls = message.get("tool_calls") or ()
        contents = [Content.from_text(text)] if text or not calls else []
        contents += [Content.from_function_call(call["id"], **call["function"]) for call in calls]
    role = "system" if message["role"] == "developer" else message["role"]
    return Message(role, contents, message_id=str(index))


def as_dict(message: Message) -> dict:
    result: dict = {"role": message.role, "content": message.text}
    for part in message.contents:
        if part.type == "function_result":
            result.update(tool_call_id=part.call_id, content=part.result)
        elif part.type == "function_call":
            function = {"name": part.name, "arguments": part.arguments}
            call = {"id": part.call_id, "type": "function", "function": function}
            result.setdefault("tool_calls", []).append(call)
    return result


async def trim(messages: list[dict], budget: int, count: Callable[[dict], int]) -> list[dict]:
    history = [convert(index, message) for index, message in enumerate(messages)]
    before = {m.message_id: (as_dict(m), original) for m, original in zip(history, messages)}

    def restore(message: Message) -> dict:
        unchanged, original = before.get(message.message_id, (None, {}))
        return original if as_dict(message) == unchanged else as_dict(message)

    # The tokenizer is given each message as JSON.
    tokenizer = SimpleNamespace(
        count_tokens=lambda text: count(messages[int(json.loads(text)["message_id"])])
    )
    try:
        strategy = TruncationStrategy(max_n=budget, compact_to=budget, tokenizer=tokenizer)
    except ValueError as error:
        raise Rejected(error) from error
    kept = await apply_compaction(history, strategy=strategy, tokenizer=tokenizer)
    return [restore(message) for message in kept]
