"""An input filter for the OpenAI Agents SDK.

config = RunConfig(call_model_input_filter=input_filter(max_tokens=8000))
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ._functions import check, check_trim_options, tool_definition, trim

if TYPE_CHECKING:
    from agents.run import CallModelData, ModelInputData


def input_filter(**options: Any) -> Callable[[CallModelData[Any]], ModelInputData]:
    """Trims before each request, with the options of `trimcheck.trim`. The session keeps it all.

    The model, the instructions and the function tools are the agent's own, and count.
    """
    check_trim_options(options)

    def trim_input(data: CallModelData[Any]) -> ModelInputData:
        agent, items = data.agent, data.model_data.input
        model = getattr(agent.model, "model", agent.model)
        known: dict[str, Any] = {
            "format": "openai-responses",
            "model": model if isinstance(model, str) else None,
            "system": data.model_data.instructions,
            "tools": definitions(agent),
        }
        # A filter is not told that the server keeps the history. It is then given only what is
        # new, which starts with results whose calls are on the server. The runner has already
        # dropped any such result from a history of its own.
        if any(it.rule.startswith("orphan") for it in check(items[:1], format=known["format"])):
            known["request"] = {"previous_response_id": "unknown"}
        return replace(data.model_data, input=list(trim(items, **{**known, **options})))

    return trim_input


def definitions(agent: Any) -> list[dict[str, Any]]:
    """Its function tools, its handoffs and the schema of its answer."""
    from agents import AgentOutputSchema, AgentOutputSchemaBase, Handoff, handoff

    functions = (it for it in agent.tools if hasattr(it, "params_json_schema"))
    found = [tool_definition(it.name, it.description, it.params_json_schema) for it in functions]
    for it in (it if isinstance(it, Handoff) else handoff(it) for it in agent.handoffs):
        found.append(tool_definition(it.tool_name, it.tool_description, it.input_json_schema))
    if agent.output_type not in (None, str):
        answer = agent.output_type
        if not isinstance(answer, AgentOutputSchemaBase):
            answer = AgentOutputSchema(answer)
        if not answer.is_plain_text():
            found.append(tool_definition(answer.name(), None, answer.json_schema()))
    return found
