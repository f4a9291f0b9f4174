"""The functions on messages. Each passes its keywords on, as they are, to the native code."""

from __future__ import annotations

import sys

from ._bridge import as_sequence, call, edited_list
from ._results import Count, Cutoff, Edited, Violation

TYPE_CHECKING = "typing" in sys.modules  # See `_types`.
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from typing import Any, Literal, overload

    from ._types import Format, Json, Message, Names, Tokenizer


def run(command: str, messages: Iterable[Any], **options: Any) -> Json:
    return call(command, as_sequence(messages), options)


def check_trim_options(options: Json) -> None:
    """So that a wrong one shows when an agent is set up, and not in the middle of its run."""
    call("trim_options", [], options)


def tool_definition(name: str, description: str | None, parameters: object) -> Json:
    """In the longest form that a provider is sent."""
    function = {"name": name, "description": description, "parameters": parameters, "strict": True}
    return {"type": "function", "function": function}


def trim(
    messages: Iterable[Message],
    *,
    max_tokens: int | None = None,
    max_messages: int | None = None,
    shorten: bool = False,
    keep_system: bool = True,
    keep_task: bool = True,
    pin: int | Sequence[int] | None = None,
    strategy: Literal["last", "first"] = "last",
    start_on: Names | None = None,
    end_on: Names | None = None,
    step: int | None = None,
    model: str | None = None,
    provider: str | None = None,
    format: Format | None = None,
    system: object = None,
    tools: object = None,
    request: Mapping[str, Any] | None = None,
    tokenizer: Tokenizer | None = None,
    media_tokens: int | None = None,
    counter: Callable[[list[Any]], float] | None = None,
    count: Callable[[Any], float] | None = None,
    allow: Names | None = None,
    deny: Names | None = None,
) -> Edited[Message]:
    """Keeps as much of `messages` as fits, with every call beside its results.

    It returns a new list of your own objects. An edited or new message has the type of its
    neighbours, and the input is never changed.

    Args:
        messages: Dicts in any format, the SDKs' objects, or LangChain's or Pydantic AI's messages.
        max_tokens: The budget for the whole request, with `system` and `tools`.
        max_messages: The budget as a number of messages.
        shorten: Also cut text: oversized results first, then the message at the cut.
        keep_system: Keep the system messages at the start.
        keep_task: Keep the latest human message.
        pin: Keep these messages, counted from 0, and whatever belongs with them.
        strategy: Which end of the history is kept.
        start_on: Start on one of these roles: human, ai, tool, system, summary.
        end_on: First drop from the end until the last message has one of these roles.
        step: Drop in batches of this many tokens or messages, to keep the prompt cache working.
        model: The model, whose tokens are counted and whose rules apply.
        provider: Whose rules apply, if the model does not tell.
        format: The messages' format, if it is not to be recognized.
        system: A system prompt that is sent outside the list.
        tools: The tools that are sent.
        request: The other arguments of the request, such as `previous_response_id`.
        tokenizer: How text is counted. By default, as the model does.
        media_tokens: A flat cost for each image and attachment.
        counter: Your own `counter(messages)`. It is given only lists that could be sent.
        count: Your own `count(message)`, for one message.
        allow: Rules whose faults are left alone.
        deny: Warnings that are taken for errors.

    Raises:
        CannotFit: The system prompt, the task and the newest exchange do not fit.
        NoSuchEdge: No cut starts and ends as it must.
        Unreadable: A message is in no known format.
    """
    return edited_list("trim", run("trim", **locals()))


def check(
    messages: Iterable[Any],
    *,
    max_tokens: int | None = None,
    before: Sequence[Any] | None = None,
    model: str | None = None,
    provider: str | None = None,
    format: Format | None = None,
    system: object = None,
    tools: object = None,
    request: Mapping[str, Any] | None = None,
    tokenizer: Tokenizer | None = None,
    media_tokens: int | None = None,
    allow: Names | None = None,
    deny: Names | None = None,
) -> list[Violation]:
    """Every rule that `messages` break: those of pairing, and the provider's own.

    `max_tokens` adds a limit. `before` is the history as it was before a trim, for the rules that
    take a comparison. The other options are those of `trim`.
    """
    reply = run("check", **locals())
    return [Violation(**it) for it in reply["violations"]]


def repair(
    messages: Iterable[Message],
    *,
    end_on: Names | None = None,
    model: str | None = None,
    provider: str | None = None,
    format: Format | None = None,
    system: object = None,
    tools: object = None,
    request: Mapping[str, Any] | None = None,
    allow: Names | None = None,
    deny: Names | None = None,
) -> Edited[Message]:
    """Makes a broken history acceptable with the least loss. A valid one comes back as it is.

    A call without a result gets one that says its outcome is unknown, so pass
    `allow="pending-call"` while tools are still running. The options are those of `trim`.
    """
    return edited_list("repair", run("repair", **locals()))


def count(
    messages: Iterable[Any],
    *,
    model: str | None = None,
    provider: str | None = None,
    format: Format | None = None,
    system: object = None,
    tools: object = None,
    request: Mapping[str, Any] | None = None,
    tokenizer: Tokenizer | None = None,
    media_tokens: int | None = None,
) -> Count:
    """Counts the tokens of `messages`, `system` and `tools`, offline. The options are `trim`'s."""
    return Count(**run("count", **locals()))


if TYPE_CHECKING:

    @overload
    def cutoff(
        messages: Iterable[Message],
        *,
        summary: None = None,
        keep_messages: int | None = None,
        keep_tokens: int | None = None,
        max_tokens: int | None = None,
        reserve: int | None = None,
        keep_task: bool = True,
        pin: int | Sequence[int] | None = None,
        model: str | None = None,
        provider: str | None = None,
        format: Format | None = None,
        system: object = None,
        tools: object = None,
        request: Mapping[str, Any] | None = None,
        tokenizer: Tokenizer | None = None,
        media_tokens: int | None = None,
        counter: Callable[[list[Any]], float] | None = None,
        count: Callable[[Any], float] | None = None,
        allow: Names | None = None,
        deny: Names | None = None,
    ) -> Cutoff[Message]: ...

    @overload
    def cutoff(
        messages: Iterable[Message],
        *,
        summary: str,
        keep_messages: int | None = None,
        keep_tokens: int | None = None,
        max_tokens: int | None = None,
        reserve: int | None = None,
        keep_task: bool = True,
        pin: int | Sequence[int] | None = None,
        model: str | None = None,
        provider: str | None = None,
        format: Format | None = None,
        system: object = None,
        tools: object = None,
        request: Mapping[str, Any] | None = None,
        tokenizer: Tokenizer | None = None,
        media_tokens: int | None = None,
        counter: Callable[[list[Any]], float] | None = None,
        count: Callable[[Any], float] | None = None,
        allow: Names | None = None,
        deny: Names | None = None,
    ) -> Edited[Message]: ...


def cutoff(messages: Iterable[Message], **options: Any) -> Cutoff[Message] | Edited[Message]:
    """Finds where to split `messages` for a summary or, given the `summary`, puts it in.

        split = trimcheck.cutoff(messages, keep_messages=20)
        if split.summarize:
            text = summarize(split.summarize)
            messages = trimcheck.cutoff(messages, keep_messages=20, summary=text)

    Args:
        keep_messages: About how many messages of the tail stay as they are.
        keep_tokens: The same in tokens.
        max_tokens: A hard limit on the whole request, with its summary.
        reserve: How much of that is left for the summary: a quarter, and at most 4,096.
        summary: The text that replaces what was to be summarized.

    The other options are those of `trim`. Give the same ones both times.

    Raises:
        CannotFit: What must stay is over `max_tokens`.
        SummaryTooLong: The summary does not fit beside it.
    """
    given = as_sequence(messages)
    reply = call("cutoff", given, options)
    if "origins" in reply:
        return edited_list("cutoff", reply)
    for key in ("summarize", "keep"):
        reply[key] = [given[index] for index in reply[key]]
    return Cutoff(**reply)
