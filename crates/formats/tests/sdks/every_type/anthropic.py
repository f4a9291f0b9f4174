"""Anthropic's Messages API, stable and beta."""

from anthropic.types import MessageParam
from anthropic.types.beta import BetaMessageParam

from .cases import Case, Walk, distinct, is_assistant, saying
from .schemas import Schema, completed

MESSAGE = MessageParam | BetaMessageParam
# The types allow every block in both roles. Those not named here are the assistant's.
USER_BLOCKS = ("text", "image", "document", "search_result", "container_upload")
SYSTEM_BLOCKS = ("tool_addition", "tool_removal")
EXTRAS = {"compaction": {"content": "In short."}, "browser_state": {"tabs": []}}
TEXT = {"type": "text", "text": "So"}
CALL = {"type": "tool_use", "id": "toolu_1", "name": "look", "input": {}}
RESULT = {"type": "tool_result", "tool_use_id": "toolu_1", "content": "rows"}
SERVER_CALL = {"type": "server_tool_use", "id": "srvtoolu_1", "input": {}}

user, assistant, system = saying("user"), saying("assistant"), saying("system")


def exchange(call, result):
    return [assistant([call]), user([result])]


def server_pair(result, plain):
    tool = result["type"].removesuffix("_tool_result")
    if tool == "mcp":
        call = {**plain["mcp_tool_use"], "id": "mcptoolu_1"}
    else:
        call = {**SERVER_CALL, "name": "tool_search_tool_regex" if tool == "tool_search" else tool}
    return [call, {**result, "tool_use_id": call["id"]}]


def placed(name, block, plain):
    kind = block["type"]
    if kind in ("tool_use", "tool_result"):
        result = {**block, "tool_use_id": CALL["id"]} if kind == "tool_result" else RESULT
        toolset = {"toolset_name": "browser"} if name.endswith("browser_state") else {}
        pair = [{**CALL, **toolset}, {**result, **toolset}]
        return Case(name, exchange(*pair), pair)
    answers = {"server_tool_use": "web_search_tool_result", "mcp_tool_use": "mcp_tool_result"}
    if kind in answers or kind.endswith("_tool_result"):
        pair = server_pair(plain[answers[kind]] if kind in answers else block, plain)
        return Case(name, [assistant([*pair, TEXT])], pair)
    if kind in USER_BLOCKS:
        return Case(name, [user([block])])
    return Case(name, [assistant([block, TEXT])])


def cases():
    for kind in Schema.of(MESSAGE).choices():
        found = [(name, completed(it, EXTRAS)) for name, it in kind["content"].listed().examples()]
        plain = dict(reversed(found))
        yield Case(kind.tag, [{"role": kind.tag, "content": "some"}])
        for name, block in found:
            if kind.tag == "system":
                yield Case(f"system/{name}", [system([block])])
            elif block["type"] not in SYSTEM_BLOCKS:
                yield placed(name, block, plain)
        if "code_execution_tool_result" in plain:
            code, output = server_pair(plain["code_execution_tool_result"], plain)
            call = {**CALL, "caller": {"type": "code_execution_20250825", "tool_id": code["id"]}}
            messages = [assistant([code, call]), user([RESULT]), assistant([output, TEXT])]
            yield Case("tool_use/caller", messages, [code, call, RESULT, output])
    yield Case("system/output_config", [{"role": "system", "output_config": {"effort": "low"}}])


def walk():
    # A model that takes system messages amid the history.
    settings = {"model": "claude-opus-4-8", "max_tokens": 100}
    return Walk(
        format="anthropic",
        cases=distinct(cases()),
        user=user,
        assistant=assistant,
        exchange=exchange({**CALL, "id": "toolu_0"}, {**RESULT, "tool_use_id": "toolu_0"}),
        envelope=lambda messages: {**settings, "messages": messages},
        by_model=is_assistant,
    )
