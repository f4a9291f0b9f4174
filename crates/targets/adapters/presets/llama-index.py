"""LlamaIndex's `ChatMemoryBuffer`, with words for tokens.

Install: pip install llama-index-core
"""

from llama_index.core.llms import ChatMessage
from llama_index.core.memory import ChatMemoryBuffer

TRIMCHECK = {
    "package": "llama-index-core",
    "about": "The budget is `token_limit`, over the messages' text; call arguments are free.",
    "unit": "counter",
    # Chat engines put the system prompt in front of what the memory returns.
    "without": ["system"],
    "refusal": ["Rejected"],
}


class Rejected(Exception):
    """The framework does not accept this budget as a setting."""


def convert(message: dict) -> ChatMessage:
    content = message.get("content")
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    extras = {key: value for key, value in message.items() if key not in ("role", "content")}
    return ChatMessage(role=message["role"], content=content, additional_kwargs=extras)


def as_dict(message: ChatMessage) -> dict:
    return {"role": message.role.value, "content": message.content, **message.additional_kwargs}


def counter(messages: list[dict]) -> int:
    """Counts the text that the buffer gives to its tokenizer."""
    return sum(len(str(convert(message).content).split()) for message in messages)


def trim(messages: list[dict], budget: int) -> list[dict]:
    history = [convert(message) for message in messages]
    before = {id(m): (as_dict(m), original) for m, original in zip(history, messages)}

    def restore(message: ChatMessage) -> dict:
        unchanged, original = before.get(id(message), (None, {}))
        return original if as_dict(message) == unchanged else as_dict(message)

    try:
        # The default tokenizer is left out, as it may download its vocabulary.
        memory = ChatMemoryBuffer.from_defaults(history, token_limit=budget, tokenizer_fn=str.split)
    except ValueError as error:
        raise Rejected(error) from error
    return [restore(message) for message in memory.get()]
