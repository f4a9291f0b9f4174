"""The OpenAI Agents SDK's `SessionSettings(limit=...)`, judged by what its runner sends.

Install: pip install openai-agents
Fix: RunConfig(call_model_input_filter=trimcheck.openai_agents.input_filter(max_tokens=8000))
"""

import os
from typing import Any, NoReturn

os.environ.update(OPENAI_AGENTS_DISABLE_TRACING="true")

from agents import Agent, Model, RunConfig, Runner, SessionSettings, SQLiteSession

TRIMCHECK = {
    "package": "openai-agents",
    "about": "The budget is `limit`, in items before the task. A run's own items are never cut.",
    "format": "openai-responses",
    "unit": "messages",
    "wish": True,
    # An agent's instructions are no part of its session.
    "without": ["system"],
}


class Sent(Exception):
    """Ends a run at its first request, and holds that."""


class Recorder(Model):
    async def get_response(self, system_instructions: Any, input: Any, *_: Any, **__: Any) -> Any:
        raise Sent(input)

    def stream_response(self, *_: Any, **__: Any) -> NoReturn:
        raise NotImplementedError


async def trim(messages: list[Any], budget: int) -> list[Any]:
    task = max((n for n, item in enumerate(messages) if item.get("role") == "user"), default=0)
    session = SQLiteSession("trimcheck", session_settings=SessionSettings(limit=budget))
    try:
        await session.add_items(messages[:task])
        await Runner.run(
            Agent(name="agent", model=Recorder()),
            messages[task:],
            session=session,
            run_config=RunConfig(tracing_disabled=True),
        )
    except Sent as sent:
        return list(sent.args[0])
    finally:
        session.close()
    raise RuntimeError("the runner sent nothing")
