import os
from collections.abc import Callable

os.environ.update(LANGSMITH_TRACING_V2="false", LANGSMITH_TRACING="false")

from langchain_core.messages import BaseMessage, convert_to_messages, convert_to_openai_messages


def convert(messages: list[dict]) -> tuple[list[BaseMessage], Callable[[BaseMessage], dict]]:
    """LangChain's messages, each with its index for an id, and the way back to the given ones."""

    def load() -> list[BaseMessage]:
        return convert_to_messages([{**m, "id": str(index)} for index, m in enumerate(messages)])

    before = {m.id: (m, original) for m, original in zip(load(), messages)}

    def restore(message: BaseMessage) -> dict:
        unchanged, original = before.get(message.id, (None, {}))
        return original if message == unchanged else convert_to_openai_messages([message])[0]

    return load(), restore
