"""A small agent on OpenAI's client. It keeps the last messages, and so cuts results from calls."""

import json
from typing import Any

from openai import OpenAI

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOLS: Any = [{"type": "function", "function": {"name": "get_weather", "parameters": CITY}}]


def run_tool(call: Any) -> str:
    try:
        return f"Sunny in {json.loads(call.function.arguments)['city']}."
    except ValueError as error:
        return f"Bad arguments: {error}"


def chat(prompts: list[str], keep: int = 6) -> None:
    client = OpenAI()
    history: list[Any] = []
    for prompt in prompts:
        history.append({"role": "user", "content": prompt})
        while True:
            messages = [{"role": "system", "content": "You tell the weather."}, *history[-keep:]]
            reply = client.chat.completions.create(model="gpt-4o", messages=messages, tools=TOOLS)
            message = reply.choices[0].message
            history.append(message.model_dump(exclude_none=True))
            if not message.tool_calls:
                break
            for call in message.tool_calls:
                history.append({"role": "tool", "tool_call_id": call.id, "content": run_tool(call)})


def chat_without_trimming(prompts: list[str]) -> None:
    chat(prompts, keep=0)
