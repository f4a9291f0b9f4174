"""Strands Agents' `SlidingWindowConversationManager`, on Bedrock messages.

Install: pip install strands-agents
"""

import os
from types import SimpleNamespace

os.environ.update(AWS_EC2_METADATA_DISABLED="true", OTEL_SDK_DISABLED="true")

from strands.agent.conversation_manager import SlidingWindowConversationManager

TRIMCHECK = {
    "package": "strands-agents",
    "about": "The budget is `window_size`, in messages: a wish, which moves to a safe place.",
    "format": "bedrock",
    "unit": "messages",
    "wish": True,
}


def trim(messages: list[dict], budget: int) -> None:
    # A real Agent would look for cloud credentials; the manager only needs its messages.
    agent = SimpleNamespace(messages=messages)
    SlidingWindowConversationManager(window_size=budget).apply_management(agent)
    messages[:] = agent.messages
