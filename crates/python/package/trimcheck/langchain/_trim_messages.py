"""LangChain's `trim_messages`, with trimcheck's answer wherever its own cannot be sent."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, overload

from .._bridge import call, edited_list

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage
    from langchain_core.runnables import Runnable


@overload
def trim_messages(messages: None = None, **options: Any) -> Runnable[Any, list[BaseMessage]]: ...


@overload
def trim_messages(messages: Iterable[Any], **options: Any) -> list[BaseMessage]: ...


def trim_messages(  # type: ignore[misc]
    messages: Any = None,
    *,
    max_tokens: int,
    token_counter: Any,
    strategy: Literal["first", "last"] = "last",
    allow_partial: bool = False,
    end_on: Any = None,
    start_on: Any = None,
    include_system: bool = False,
    text_splitter: Any = None,
) -> Any:
    """Takes the arguments of LangChain's function, and gives its answer if that is a valid history.

    Where it would split a call from its result, or leave nothing to send, `trimcheck.trim` answers
    with the same budget and counter. Pass `include_system=True, start_on="human"` to keep the
    system prompt and the task too, even in a long tool loop.

    Raises:
        trimcheck.CannotFit: Not even the newest exchange fits.
    """
    options = {name: it for name, it in locals().items() if name != "messages"}
    from langchain_core import messages as theirs

    if messages is None:
        from langchain_core.runnables import RunnableLambda

        return RunnableLambda(partial(trim_messages, **options), name="trim_messages")
    given = theirs.convert_to_messages(messages)
    output = theirs.trim_messages(given, **options)
    options.update(output=output, start_on=type_names(start_on), end_on=type_names(end_on))
    del options["token_counter"], options["text_splitter"]
    reply = call("trim_messages", given, {**options, **counter_of(token_counter)})
    return output if reply.get("sendable") else list(edited_list("trim_messages", reply))


def type_names(types: Any) -> list[str]:
    listed: Sequence[Any] = [types] if isinstance(types, (str, type)) else types or []
    return [it if isinstance(it, str) else it.model_fields["type"].default for it in listed]


def counter_of(token_counter: Any) -> dict[str, Callable[[Any], int]]:
    """Reads the argument as LangChain does, which has already refused a wrong one."""
    from langchain_core.messages import BaseMessage
    from langchain_core.messages.utils import count_tokens_approximately

    if isinstance(token_counter, str):
        return {"counter": count_tokens_approximately}
    if hasattr(token_counter, "get_num_tokens_from_messages"):
        return {"counter": token_counter.get_num_tokens_from_messages}
    first = next(iter(inspect.signature(token_counter).parameters.values()))
    return {"count" if first.annotation is BaseMessage else "counter": token_counter}
