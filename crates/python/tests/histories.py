"""Histories that the tests share."""

import base64

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)
ROWS = "row " * 2000


def user(text="Go on."):
    return {"role": "user", "content": text}


def call(*ids):
    function = {"name": "look", "arguments": "{}"}
    calls = [{"id": it, "type": "function", "function": function} for it in ids]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def result(call_id, text="found"):
    return {"role": "tool", "tool_call_id": call_id, "content": text}


def chat(turns):
    """A system prompt, and four messages for each turn."""
    messages = [{"role": "system", "content": "Be brief."}]
    for nth in range(turns):
        answer = {"role": "assistant", "content": f"Answer {nth}."}
        messages += [user(f"Question {nth}?"), call(f"c{nth}"), result(f"c{nth}"), answer]
    return messages


def indices(some, among):
    """Where each is in `among`, by identity."""
    places = {id(it): index for index, it in enumerate(among)}
    return [places.get(id(it)) for it in some]
