"""OpenAI's Chat Completions, and Mistral's two versions of it."""

from mistral_common.protocol.instruct.messages import ChatMessage
from mistralai.client.models import ChatCompletionRequestMessage
from openai.types.chat import ChatCompletionMessageParam

from .cases import Case, Walk, distinct, is_assistant, saying
from .schemas import Schema, completed

# Mistral's types let most chunks stand in any role; its server does not.
MISTRAL_ROLES = {
    "text": ("system", "user", "assistant", "tool"),
    "thinking": ("system", "assistant"),
    "reference": ("assistant",),
    "resource": ("tool",),
    "resource_link": ("tool",),
}
FUNCTION = {"name": "look", "arguments": "{}"}
PLAIN_CALL = {"type": "function", "function": FUNCTION}
RESULT = {"role": "tool", "content": "rows"}


def exchange(call=PLAIN_CALL, result=RESULT, call_id="call00001"):
    asking = {"role": "assistant", "tool_calls": [{**call, "id": call_id}]}
    return [asking, {**result, "tool_call_id": call_id}]


def placed(name, message):
    if message["role"] == "tool":
        pair = exchange(result=message)
    elif message["role"] == "function":
        pair = [{"role": "assistant", "function_call": FUNCTION}, message]
    else:
        return Case(name, [message], first=message["role"] in ("system", "developer"))
    return Case(name, pair, pair)


def cases(union, suits, extras):
    for kind in Schema.of(union).choices():
        message = {**kind.least(), "content": "some"}
        yield placed(kind.tag, message)
        for name, part in kind["content"].listed().examples():
            # UNKNOWN is how mistralai holds a chunk that it cannot read. It is never sent.
            if "UNKNOWN" not in name and suits(part["type"], kind.tag):
                content = [completed(part, extras)]
                yield placed(f"{kind.tag}/{name}", {**message, "content": content})
        if "tool_calls" in kind.fields:
            for call in kind["tool_calls"].listed().choices():
                value = call.least()
                if "function" in value:
                    value["function"] = FUNCTION
                pair = exchange(call=value)
                yield Case(f"{kind.tag}/tool_calls/{call.tag or 'function'}", pair, pair)


def walk(model, found):
    return Walk(
        format="openai-chat",
        cases=distinct(found),
        user=saying("user"),
        assistant=saying("assistant"),
        exchange=exchange(call_id="call00000"),
        envelope=lambda messages: {"model": model, "messages": messages},
        by_model=is_assistant,
    )


def openai():
    extras = {"file": {"file": {"file_id": "file-1"}}}
    return walk("gpt-5", cases(ChatCompletionMessageParam, lambda *_: True, extras))


def suits_mistral(chunk, role):
    return role in MISTRAL_ROLES.get(chunk, ("user",))


def mistralai():
    return walk("mistral-large-latest", cases(ChatCompletionRequestMessage, suits_mistral, {}))


def mistral_common():
    return walk("mistral-large-latest", cases(ChatMessage, suits_mistral, {}))
