"""A history processor for Pydantic AI.

agent = Agent(model, capabilities=[ProcessHistory(history_processor(max_tokens=8000))])
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ._functions import check_trim_options, tool_definition, trim

if TYPE_CHECKING:
    from pydantic_ai import RunContext
    from pydantic_ai.messages import ModelMessage


def history_processor(
    **options: Any,
) -> Callable[[RunContext[Any], list[ModelMessage]], list[ModelMessage]]:
    """Trims before each request, with the options of `trimcheck.trim`.

    The model, the instructions and the function tools are the run's own, and count.
    """
    from pydantic_ai import RunContext

    check_trim_options(options)

    def process(context: RunContext[Any], messages: list[ModelMessage]) -> list[ModelMessage]:
        tools = [
            tool_definition(it.name, it.description, it.parameters_json_schema)
            for it in getattr(context, "tools", {}).values()
        ]
        known = {"model": context.model.model_name, "tools": tools or None, "format": "pydantic-ai"}
        return list(trim(messages, **{**known, **options}))

    # The framework looks here to learn whether a processor takes the context.
    process.__annotations__ = {"context": RunContext[Any]}
    return process
