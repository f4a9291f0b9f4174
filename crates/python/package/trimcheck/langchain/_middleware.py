"""Middleware for LangChain's `create_agent`."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents import middleware
from langchain.agents.structured_output import ToolStrategy
from langchain_core.messages import AnyMessage

from .._errors import CannotFit
from .._functions import check_trim_options, cutoff, tool_definition, trim

Update = Any
# Keeps the summary's place while LangChain has the model write it.
STAND_IN = "(trimcheck: the summary goes here)"


def model_name(model: Any) -> str | None:
    names = (getattr(model, key, None) for key in ("model_name", "model", "model_id"))
    return next((name for name in names if isinstance(name, str)), None)


def answer_tools(response_format: Any) -> list[dict[str, Any]]:
    """The schema of a structured answer, as tools, in which form it takes the most room."""
    specs = ToolStrategy(response_format.schema).schema_specs if response_format else []
    return [tool_definition(it.name, it.description, it.json_schema) for it in specs]


def stored_turns(request: Any) -> dict[str, Any] | None:
    """The settings by which the server holds the start of the history, if there are any."""
    settings = {**getattr(request.model, "model_kwargs", {}), **request.model_settings}
    keys = ("previous_response_id", "conversation")
    return {key: settings[key] for key in keys if settings.get(key)} or None


class TrimMiddleware(middleware.AgentMiddleware):
    """Trims what the model is sent, with the options of `trimcheck.trim`. The state keeps it all.

        agent = create_agent(model, tools, middleware=[TrimMiddleware(max_tokens=8000)])

    The model, the system prompt and the tools are the agent's own, and count.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__()
        check_trim_options(options)
        self.options = options

    def _trimmed(self, request: Any) -> Any:
        known = {
            "format": "langchain",
            "model": model_name(request.model),
            "system": request.system_prompt,
            "tools": [*request.tools, *answer_tools(request.response_format)],
            "request": stored_turns(request),
        }
        return request.override(messages=list(trim(request.messages, **{**known, **self.options})))

    def wrap_model_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        return handler(self._trimmed(request))

    async def awrap_model_call(self, request: Any, handler: Callable[[Any], Awaitable[Any]]) -> Any:
        return await handler(self._trimmed(request))


class SummarizationMiddleware(middleware.SummarizationMiddleware):
    """LangChain's middleware, with the same arguments, and with `trimcheck.cutoff` for its cut.

    The cut splits no exchange, and the system prompt and the task stay as they are. What goes to
    the summarizer is trimmed safely too, so that a long tool loop does not leave it nothing.
    """

    def before_model(self, state: Any, runtime: Any) -> Update:
        return with_summary_in_place(super().before_model(state, runtime))

    async def abefore_model(self, state: Any, runtime: Any) -> Update:
        if "abefore_model" not in vars(middleware.SummarizationMiddleware):  # As in 1.0.0.
            return await asyncio.to_thread(self.before_model, state, runtime)
        return with_summary_in_place(await super().abefore_model(state, runtime))

    # LangChain's releases settle the cutoff in one or another of these. Here it is only a wish,
    # which `_partition_messages` moves to a safe place.
    def _determine_cutoff_index(self, messages: list[AnyMessage]) -> int:
        return self._unless_idle(messages, super()._determine_cutoff_index(messages))

    def _find_safe_cutoff(self, messages: list[AnyMessage], keep: int | None = None) -> int:
        return self._unless_idle(messages, len(messages) - (keep or self.messages_to_keep))

    def _find_safe_cutoff_point(self, messages: list[AnyMessage], wish: int) -> int:
        return wish

    def _unless_idle(self, messages: list[AnyMessage], wish: int) -> int:
        return wish if wish > 0 and self._cutoff(messages, wish).index else 0

    def _cutoff(self, messages: list[AnyMessage], wish: int, **options: Any) -> Any:
        # The rules are those of the agent's model, which need not be the one that summarizes.
        names = (it.response_metadata.get("model_name") for it in reversed(messages))
        model, keep = next(filter(None, names), None), len(messages) - wish
        return cutoff(messages, keep_messages=keep, model=model, format="langchain", **options)

    def _partition_messages(self, messages: list[AnyMessage], wish: int) -> tuple[Any, Any]:
        return self._cutoff(messages, wish).summarize, self._cutoff(
            messages, wish, summary=STAND_IN
        )

    def _trim_messages_for_summary(self, messages: list[AnyMessage]) -> list[AnyMessage]:
        limit = getattr(self, "trim_tokens_to_summarize", 4000)
        if limit is None:
            return messages
        # The earlier summary holds all that came before it.
        pin = 0 if messages[0].type == "human" else None
        counter = getattr(self, "_partial_token_counter", self.token_counter)
        try:
            return list(trim(messages, max_tokens=limit, counter=counter, shorten=True, pin=pin))
        except CannotFit as least:
            return list(
                trim(messages, max_tokens=least.needed, counter=counter, shorten=True, pin=pin)
            )


def with_summary_in_place(update: Update) -> Update:
    if update is None:
        return None
    remove_all, summary, *kept = update["messages"]
    kept = [summary if str(it.content).endswith(STAND_IN) else it for it in kept]
    return {**update, "messages": [remove_all, *kept]}
