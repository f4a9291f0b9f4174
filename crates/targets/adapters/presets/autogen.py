"""AutoGen's `TokenLimitedChatCompletionContext`.

Install: pip install autogen-core
"""

import os
from collections.abc import Callable
from types import SimpleNamespace

os.environ.update(OTEL_SDK_DISABLED="true")

from autogen_core import FunctionCall, models
from autogen_core.model_context import TokenLimitedChatCompletionContext

TRIMCHECK = {
    "package": "autogen-core",
    "about": "The budget is `token_limit`, a hard limit. Adjacent results travel as one message.",
    # `AssistantAgent` keeps its system message out of the context.
    "without": ["system"],
    "refusal": ["Rejected"],
}


class Rejected(Exception):
    """The framework does not accept this budget as a setting."""


def text_of(message: dict) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def convert(group: list[dict]) -> models.LLMMessage:
    role, text = group[0]["role"], text_of(group[0])
    if role == "tool":
        results = [
            models.FunctionExecutionResult(call_id=m["tool_call_id"], name="", content=text_of(m))
            for m in group
        ]
        return models.FunctionExecutionResultMessage(content=results)
    if calls := [
        FunctionCall(id=c["id"], **c["function"]) for c in group[0].get("tool_calls") or ()
    ]:
        return models.AssistantMessage(content=calls, thought=text, source=role)
    if role in ("user", "assistant"):
        kind = models.UserMessage if role == "user" else models.AssistantMessage
        return kind(content=text, source=role)
    return models.SystemMessage(content=text)


def as_dicts(message: models.LLMMessage) -> list[dict]:
    if isinstance(message, models.FunctionExecutionResultMessage):
        results = message.content
        return [{"role": "tool", "tool_call_id": r.call_id, "content": r.content} for r in results]
    if isinstance(message.content, str):
        return [{"role": getattr(message, "source", "system"), "content": message.content}]
    calls = [
        {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
        for c in message.content
    ]
    return [{"role": "assistant", "content": message.thought, "tool_calls": calls}]


async def trim(messages: list[dict], budget: int, count: Callable[[dict], int]) -> list[dict]:
    groups: list[list[dict]] = []
    for message in messages:
        if groups and message["role"] == groups[-1][0]["role"] == "tool":
            groups[-1].append(message)
        else:
            groups.append([message])
    history = [convert(group) for group in groups]
    before = {id(m): (as_dicts(m), group) for m, group in zip(history, groups)}
    costs = {key: sum(map(count, group)) for key, (_, group) in before.items()}

    def restore(message: models.LLMMessage) -> list[dict]:
        unchanged, group = before.get(id(message), (None, []))
        return group if as_dicts(message) == unchanged else as_dicts(message)

    client = SimpleNamespace(count_tokens=lambda some, tools: sum(costs[id(m)] for m in some))
    try:
        context = TokenLimitedChatCompletionContext(
            client, token_limit=budget, initial_messages=history
        )
    except ValueError as error:
        raise Rejected(error) from error
    return [message for kept in await context.get_messages() for message in restore(kept)]
