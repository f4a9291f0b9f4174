"""Token estimates against the providers' own `input_tokens`. As a script, prints a table."""

import json
import statistics

from common import REQUEST_FILES, answers, list_key, recordings

FITTED_ON = {"pydantic-ai", "mirascope", "activeagent"}

# The provider's figure says something else where a request has any of these.
MEDIA = (
    "image",
    "document",
    "video",
    "audio",
    "file_data",
    "fileData",
    "inlineData",
    "inline_data",
    "file_id",
    "input_file",
)
STATE = (
    "previous_response_id",
    "conversation",
    "container",
    "mcp_servers",
    "web_search_options",
    "compaction",
)
CACHING = ("cache_control", "cachePoint", "cachedContent")
THINKING = (
    "reasoningContent",
    "reasoning_content",
    "encrypted_content",
    "signature",
    "thoughtSignature",
    "thought_signature",
)
SERVER_BLOCKS = (
    "server_tool_use",
    "mcp_tool_use",
    "citationsContent",
    "container_upload",
    "thinking",
    "reasoning",
    "image_url",
)


def words(value):
    """Every key with a value, and every `type`."""
    if isinstance(value, list):
        for item in value:
            yield from words(item)
    elif isinstance(value, dict):
        for key, inner in value.items():
            if inner is not None:
                yield inner if key == "type" and isinstance(inner, str) else key
                yield from words(inner)


def is_client_tool(tool):
    declared = {"input_schema", "toolSpec", "functionDeclarations", "function_declarations"}
    return tool.get("type") in ("function", "custom") or bool(declared & set(tool))


def is_comparable(row):
    body = row["body"]
    if row["status"] != 200 or not row["input_tokens"] or "REDACTED" in json.dumps(body):
        return False
    tools = body.get("tools") or (body.get("toolConfig") or {}).get("tools") or []
    in_messages = set(words(body[list_key(body)]))
    return (
        all(map(is_client_tool, tools if isinstance(tools, list) else [tools]))
        and not in_messages
        & {*MEDIA, *STATE, *THINKING, *SERVER_BLOCKS, "input_image", "file", "document_url"}
        and not any(word.endswith("_call") and word != "function_call" for word in in_messages)
        and not set(body) & set(STATE)
        and not set(words(body)) & set(CACHING)
    )


def excesses():
    """For each comparable row: its format, whether it was fitted on, and estimate minus truth."""
    for name, format_name in REQUEST_FILES.items():
        rows = list(filter(is_comparable, recordings(name)))
        for row, count in zip(rows, answers(["count", "--json"], rows), strict=True):
            yield (
                format_name,
                row["source"].split("/")[1] in FITTED_ON,
                count["tokens"] - row["input_tokens"],
            )


def test_estimates_err_high_but_not_by_much():
    measured = list(excesses())
    for held_out_only in (False, True):
        excess = [tokens for _, fitted, tokens in measured if not (fitted and held_out_only)]
        assert len(excess) > 100
        assert sum(tokens >= 0 for tokens in excess) >= 0.99 * len(excess)
        assert statistics.median(excess) <= 250


if __name__ == "__main__":
    rows = list(excesses())
    print("| Format | Projects | Requests | Not below | Median excess |\n|---|---|---|---|---|")
    for label in [*REQUEST_FILES.values(), "all"]:
        for group, wanted in (("fitted", True), ("held out", False)):
            found = [
                tokens
                for name, fitted, tokens in rows
                if fitted == wanted and label in (name, "all")
            ]
            if found:
                above = sum(tokens >= 0 for tokens in found)
                median = statistics.median(found)
                print(f"| {label} | {group} | {len(found)} | {above} | {median:.0f} |")
