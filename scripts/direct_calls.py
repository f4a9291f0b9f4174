"""Calls a framework on one finding, with no harness, shim or preset in between.

Reads `{"preset", "messages", "costs", "budget"}` and prints the output in the notation, and its
cost where the budget is a hard limit. Each function imports its own framework, as no one
environment holds them all.
"""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
import sys
from collections.abc import Iterable
from functools import partial
from types import SimpleNamespace
from typing import Any

os.environ.update(
    AGENT_FRAMEWORK_USER_AGENT_DISABLED="true",
    AWS_EC2_METADATA_DISABLED="true",
    AZURE_TELEMETRY_DISABLED="true",
    LANGSMITH_TRACING_V2="false",
    LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    LITELLM_MODE="PRODUCTION",
    OPENAI_AGENTS_DISABLE_TRACING="true",
    OTEL_SDK_DISABLED="true",
)
os.environ.pop("CUSTOM_TIKTOKEN_CACHE_DIR", None)

Result = tuple[list[str], Any]
LETTERS = {"system": "S", "developer": "S", "user": "H", "human": "H", "tool": "T"}


def word(role: str, ids: Iterable[str | None] = ()) -> str:
    listed = ",".join(filter(None, ids))
    return LETTERS.get(role, "A") + (f"({listed})" if listed else "")


def calls_of(message: dict) -> list[dict]:
    return [{"id": call["id"], **call["function"]} for call in message.get("tool_calls") or ()]


def text_of(message: dict) -> str:
    content = message["content"] or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def openai_word(message: dict) -> str:
    return word(
        message["role"], [*(c["id"] for c in calls_of(message)), message.get("tool_call_id")]
    )


def to_langchain(messages: list[dict]) -> list[Any]:
    from langchain_core.messages import convert_to_messages

    return convert_to_messages([{**m, "id": f"given-{n}"} for n, m in enumerate(messages)])


def langchain_word(message: Any) -> str:
    if not (message.id or "").startswith("given-"):
        return "Sum"
    ids = [call["id"] for call in getattr(message, "tool_calls", ())]
    return word(message.type, [*ids, getattr(message, "tool_call_id", None)])


def langchain_cost(costs: list[int], messages: list[Any]) -> int:
    given = {f"given-{index}": cost for index, cost in enumerate(costs)}
    return sum(given.get(message.id, 1) for message in messages)


def canned_model() -> Any:
    from langchain_core.language_models import FakeListChatModel

    return FakeListChatModel(responses=["summary"])


def langchain_trim(messages: list[dict], costs: list[int], budget: int, **options: Any) -> Result:
    from langchain_core.messages import trim_messages

    counter = partial(langchain_cost, costs)
    kept = trim_messages(
        to_langchain(messages), max_tokens=budget, token_counter=counter, **options
    )
    return [langchain_word(m) for m in kept], counter(kept)


def langchain_summarization(messages: list[dict], costs: list[int], keep: int) -> Result:
    import langchain
    from langchain.agents.middleware import SummarizationMiddleware

    if langchain.__version__.startswith("1.0."):
        middleware = SummarizationMiddleware(canned_model(), 1, messages_to_keep=keep)
    else:
        trigger = ("messages", 1)
        middleware = SummarizationMiddleware(
            canned_model(), trigger=trigger, keep=("messages", keep)
        )
    history = to_langchain(messages)
    update = middleware.before_model({"messages": history}, None)
    return [langchain_word(m) for m in (update["messages"][1:] if update else history)], None


def langmem(messages: list[dict], costs: list[int], budget: int) -> Result:
    from langmem.short_term import summarize_messages

    counter = partial(langchain_cost, costs)
    kept = summarize_messages(
        to_langchain(messages),
        running_summary=None,
        model=canned_model(),
        max_tokens=budget,
        max_summary_tokens=1,
        token_counter=counter,
    ).messages
    return [langchain_word(m) for m in kept], counter(kept)


def llama_index(messages: list[dict], costs: list[int], budget: int) -> Result:
    from llama_index.core.llms import ChatMessage
    from llama_index.core.memory import ChatMemoryBuffer

    history = [
        ChatMessage(
            role=m["role"],
            content=m["content"] and text_of(m),
            additional_kwargs={"word": openai_word(m)},
        )
        for m in messages
    ]
    kept = ChatMemoryBuffer.from_defaults(history, token_limit=budget, tokenizer_fn=str.split).get()
    words = " ".join(str(m.content) for m in kept).split()
    return [m.additional_kwargs["word"] for m in kept], len(words)


def litellm(messages: list[dict], costs: list[int], budget: int) -> Result:
    from litellm.utils import token_counter, trim_messages

    kept = trim_messages(messages, max_tokens=budget)
    return [openai_word(m) for m in kept], token_counter(messages=kept)


def autogen(messages: list[dict], costs: list[int], budget: int) -> Result:
    from autogen_core import FunctionCall, models
    from autogen_core.model_context import TokenLimitedChatCompletionContext

    history: list[Any] = []
    indices: dict[int, list[int]] = {}
    for index, message in enumerate(messages):
        role, text = message["role"], text_of(message)
        if role == "tool":
            if index == 0 or messages[index - 1]["role"] != "tool":
                history.append(models.FunctionExecutionResultMessage(content=[]))
            call_id = message["tool_call_id"]
            history[-1].content += [
                models.FunctionExecutionResult(call_id=call_id, name="", content=text)
            ]
        elif role == "assistant":
            content = [FunctionCall(**call) for call in calls_of(message)] or text
            history.append(models.AssistantMessage(content=content, source=role))
        elif role == "user":
            history.append(models.UserMessage(content=text, source=role))
        else:
            history.append(models.SystemMessage(content=text))
        indices.setdefault(id(history[-1]), []).append(index)

    def cost(some: list[Any], tools: object = ()) -> int:
        return sum(costs[index] for m in some for index in indices[id(m)])

    client = SimpleNamespace(count_tokens=cost)
    context = TokenLimitedChatCompletionContext(
        client, token_limit=budget, initial_messages=history
    )
    kept = asyncio.run(context.get_messages())
    return [openai_word(messages[index]) for m in kept for index in indices[id(m)]], cost(kept)


def semantic_kernel(messages: list[dict], costs: list[int], budget: int) -> Result:
    from semantic_kernel import contents

    reducer = contents.ChatHistoryTruncationReducer(target_count=budget)
    for message in messages:
        items = [contents.FunctionCallContent(**call) for call in calls_of(message)]
        if message["role"] == "tool":
            items = [contents.FunctionResultContent(id=message["tool_call_id"], result="")]
        items = items or [contents.TextContent(text=text_of(message))]
        reducer.add_message(contents.ChatMessageContent(role=message["role"], items=items))
    asyncio.run(reducer.reduce())
    kept = reducer.messages
    return [word(m.role.value, [getattr(it, "id", None) for it in m.items]) for m in kept], None


def strands(messages: list[dict], costs: list[int], budget: int) -> Result:
    from strands.agent.conversation_manager import SlidingWindowConversationManager

    def bedrock_word(message: dict) -> str:
        blocks = message["content"]
        calls = [block["toolUse"]["toolUseId"] for block in blocks if "toolUse" in block]
        results = [block["toolResult"]["toolUseId"] for block in blocks if "toolResult" in block]
        if results:
            return word("tool", results) + ("+H" if any("text" in it for it in blocks) else "")
        return word(message["role"], calls)

    agent = SimpleNamespace(messages=messages)
    SlidingWindowConversationManager(window_size=budget).apply_management(agent)
    return [bedrock_word(m) for m in agent.messages], None


def agent_framework(messages: list[dict], costs: list[int], budget: int) -> Result:
    from agent_framework import Content, Message, TruncationStrategy, apply_compaction

    history = []
    for index, message in enumerate(messages):
        parts = [Content.from_function_call(c["id"], c["name"]) for c in calls_of(message)]
        if message["role"] == "tool":
            parts = [Content.from_function_result(message["tool_call_id"], result="")]
        parts = parts or [Content.from_text(text_of(message))]
        role = message["role"].replace("developer", "system")
        history.append(Message(role, parts, message_id=str(index)))
    tokenizer = SimpleNamespace(
        count_tokens=lambda text: costs[int(json.loads(text)["message_id"])]
    )
    strategy = TruncationStrategy(max_n=budget, compact_to=budget, tokenizer=tokenizer)
    kept = asyncio.run(apply_compaction(history, strategy=strategy, tokenizer=tokenizer))
    words = [word(m.role, [part.call_id for part in m.contents]) for m in kept]
    return words, sum(costs[int(m.message_id)] for m in kept)


def openai_agents(messages: list[Any], costs: list[int], budget: int) -> Result:
    import agents

    sent: list[Any] = []

    def record(data: Any) -> Any:
        sent.extend(data.model_data.input)
        raise InterruptedError

    async def run() -> None:
        task = max(index for index, item in enumerate(messages) if item.get("role") == "user")
        session = agents.SQLiteSession("direct")
        await session.add_items(messages[:task])
        config = agents.RunConfig(
            model=type(
                "Unused", (agents.Model,), dict.fromkeys(agents.Model.__abstractmethods__)
            )(),
            call_model_input_filter=record,
            session_settings=agents.SessionSettings(limit=budget),
            tracing_disabled=True,
        )
        with contextlib.suppress(InterruptedError):
            agent = agents.Agent(name="direct")
            await agents.Runner.run(agent, messages[task:], session=session, run_config=config)

    asyncio.run(run())
    roles = {"function_call_output": "tool"}
    role_of = [item.get("role") or roles.get(item["type"], "assistant") for item in sent]
    return [word(role, [item.get("call_id")]) for role, item in zip(role_of, sent)], None


def pydantic_ai(*_: object) -> Result:
    """What the model is sent of a history that starts on a result."""
    from pydantic_ai import Agent, messages
    from pydantic_ai.models.function import FunctionModel

    sent: list[Any] = []

    def answer(history: list[Any], _: object) -> Any:
        sent.extend(part for message in history for part in message.parts)
        return messages.ModelResponse(parts=[messages.TextPart("Done.")])

    orphan = messages.ModelRequest(parts=[messages.ToolReturnPart("f", "18 C", "c1")])
    Agent(FunctionModel(answer)).run_sync("Go on.", message_history=[orphan])
    return ["T" if part.part_kind == "tool-return" else "H" for part in sent], None


CALLS: dict[str, Any] = {
    "langchain-trim": langchain_trim,
    "langchain-trim-advised": partial(langchain_trim, start_on="human", include_system=True),
    "langchain-summarization": langchain_summarization,
    "langmem": langmem,
    "llama-index": llama_index,
    "litellm": litellm,
    "autogen": autogen,
    "semantic-kernel": semantic_kernel,
    "strands": strands,
    "agent-framework": agent_framework,
    "openai-agents-session": openai_agents,
    "pydantic-ai": pydantic_ai,
}

if __name__ == "__main__":
    case = json.load(sys.stdin)
    try:
        words, cost = CALLS[case["preset"]](case["messages"], case["costs"], case["budget"])
        print(json.dumps({"output": " ".join(words), "cost": cost}))
    except Exception as error:
        print(json.dumps({"raised": f"{type(error).__name__}: {error}"}))
