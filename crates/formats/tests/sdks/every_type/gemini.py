"""Gemini's parts, whose type is the field that is set."""

import json

from google.genai.types import FunctionResponsePart, Part

from .cases import Case, Walk
from .schemas import PNG, Schema

SIGNATURE = "c2lnbmVk"
TEXT = {"text": "So"}
# The SDK requires no field of any part.
VALUES = {
    "inline_data": {"mime_type": "image/png", "data": PNG},
    "file_data": {"mime_type": "image/png", "file_uri": "files/1"},
    "function_response": {"name": "look", "response": {"output": "rows"}},
    "executable_code": {"language": "PYTHON", "code": "print(1)"},
    "code_execution_result": {"outcome": "OUTCOME_OK", "output": "1"},
    "tool_call": {"id": "search_1", "tool_type": "GOOGLE_SEARCH_WEB", "args": {}},
    "tool_response": {"id": "search_1", "tool_type": "GOOGLE_SEARCH_WEB", "response": {}},
    "audio_transcription": {"text": "So"},
    "thought_signature": SIGNATURE,
}
SERVER_PAIRS = (("executable_code", "code_execution_result"), ("tool_call", "tool_response"))
# Fields that only qualify a text or a file. Any other stands alone, so that a new one is noticed.
OF_TEXT = ("thought", "thought_signature", "part_metadata", "speech_metadata")
OF_FILE = {
    "media_resolution": "image/png",
    "image_metadata": "image/png",
    "media_processing": "video/mp4",
    "video_metadata": "video/mp4",
    "audio_metadata": "audio/wav",
    "document_metadata": "application/pdf",
    "spreadsheet_metadata": "text/csv",
}


def parts(kind):
    schema = Schema.of(kind, by_alias=False)
    for name in schema.fields:
        part = {name: VALUES.get(name) or schema[name].least()}
        if name in OF_FILE:
            part["file_data"] = {"mime_type": OF_FILE[name], "file_uri": "files/1"}
        yield name, {**part, **TEXT} if name in OF_TEXT else part


def walk(by_alias):
    """In camelCase if `by_alias`, and otherwise in snake_case."""

    def spelled(part):
        model = Part.model_validate_json(json.dumps(part))
        return model.model_dump(mode="json", exclude_none=True, by_alias=by_alias)

    def content(role, *held):
        return {"role": role, "parts": [spelled(it) for it in held]}

    def exchange(tool, **more):
        call = {"function_call": {"name": tool, "args": {}}, "thought_signature": SIGNATURE}
        response = {"function_response": {**VALUES["function_response"], "name": tool, **more}}
        return [content("model", call), content("user", response)]

    def paired(name, messages):
        return Case(name, messages, [part for it in messages for part in it["parts"]])

    def placed(name, part):
        if name in ("function_call", "function_response"):
            return paired(name, exchange("look"))
        for pair in SERVER_PAIRS:
            if name in pair:
                return paired(name, [content("model", *({it: VALUES[it]} for it in pair))])
        return Case(name, [content("model" if name.startswith("thought") else "user", part)])

    found = [placed(name, part) for name, part in parts(Part)]
    for name, part in parts(FunctionResponsePart):
        found.append(paired(f"function_response/{name}", exchange("look", parts=[part])))
    return Walk(
        format="gemini",
        cases=found,
        user=lambda text: content("user", {"text": text}),
        assistant=lambda text: content("model", {"text": text}),
        exchange=exchange("find"),
        envelope=lambda messages: {"contents": messages},
        by_model=lambda message: message["role"] == "model",
    )
