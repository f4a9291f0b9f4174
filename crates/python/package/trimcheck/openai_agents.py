"""An input filter for the OpenAI Agents SDK.

Runner.run(agent, prompt, run_config=RunConfig(call_model_input_filter=input_filter(max_tokens=8000)))
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ._functions import trim

if TYPE_CHECKING:
    from agents.run import CallModelData, ModelInputData


def input_filter(**options: Any) -> Callable[[CallModelData[Any]], ModelInputData]:
    """Trims before each request, with the options of `trimcheck.trim`. The session keeps it all.

    The model, the instructions and the function tools are the agent's own, and count.
    """
    trim([], **options)  # A wrong option shows now, and not in the middle of a run.

    def trim_input(data: CallModelData[Any]) -> ModelInputData:
        agent, items = data.agent, data.model_data.input
        model = getattr(agent.model, "model", agent.model)
        known: dict[str, Any] = {
            "format": "openai-responses",
            "model": model if isinstance(model, str) else None,
            "system": data.model_data.instructions,
            "tools": [definition(it) for it in agent.tools if hasattr(it, "params_json_schema")],
        }
        # A filter is not told that the server keeps the history. It is then given only what is
        # new, which starts with results whose calls are on the server.
        if items and all(map(is_result, items)):
            known["request"] = {"previous_response_id": "unknown"}
        return replace(data.model_data, input=list(trim(items, **{**known, **options})))

    return trim_input


def definition(tool: Any) -> dict[str, Any]:
    described = {"name": tool.name, "description": tool.description}
    return {"type": "function", **described, "parameters": tool.params_json_schema}


def is_result(item: Any) -> bool:
    kind = item.get("type") if isinstance(item, dict) else getattr(item, "type", None)
    return str(kind).endswith(("_output", "_response"))
