"""`verify` and `replay`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, Union

from ._provider import Tools
from ._results import Report
from ._types import Format, Names

Path = Union[str, "os.PathLike[str]"]
Refusal = Union[str, type[BaseException]]


def verify(
    function: Callable[..., Any],
    *,
    agent: bool = False,
    tool: Tools | None = None,
    answer_tool: Tools | None = None,
    window: int | None = None,
    op: Literal["trim", "cutoff"] | None = None,
    unit: Literal["tokens", "messages", "turns", "chars", "fraction", "none"] | None = None,
    counter: Callable[[list[Any]], Any] | None = None,
    budget: int | None = None,
    budget_parameter: str | None = None,
    wish: bool = False,
    free_system: bool = False,
    summarizes: bool = False,
    options: Mapping[str, Any] | None = None,
    refusal: Refusal | Sequence[Refusal] | None = None,
    format: Format | None = None,
    provider: str | None = None,
    model: str | None = None,
    convert: Literal["langchain", "pydantic-ai"] | Callable[[Any], Any] | None = None,
    restore: Callable[[Any], Any] | None = None,
    without: Names | None = None,
    allow: Names | None = None,
    deny: Names | None = None,
    cases: int | None = None,
    time: float | str | None = None,
    seed: int | None = None,
    shard: str | tuple[int, int] | None = None,
    messages: str | tuple[int, int] | None = None,
    turns: int | None = None,
    from_: Path | None = None,
    pointer: str | None = None,
    timeout: float | str | None = None,
    save: Path | None = None,
    baseline: Path | None = None,
    junit: Path | None = None,
    jobs: int | None = None,
) -> Report:
    """Hunts for a history on which `function` goes wrong, and shrinks it to a few messages.

    By default the call is `function(messages, budget, count)`, with OpenAI chat messages: what it
    returns should cost at most `budget`, by `count(message)`. It may be async. It is called in
    this process, one case at a time, for 3 seconds.

    Args:
        agent: It is a whole agent, called as `function(prompts)`, and trimcheck is its provider.
            It makes its client inside the call, and gets 200 cases.
        tool: The tools that its model may call: names, or a dict from names to arguments.
        window: The most tokens that its model takes.
        op: A `cutoff` is called with `keep`, and returns an index or a summarized history.
        unit: What the budget counts. Other than for tokens, the call has no `count`.
        counter: Your own `counter(messages)`, by which budgets are chosen and judged.
        budget: The one budget to try.
        options: What the function promises, such as `{"keep_task": False}`.
        refusal: The exceptions by which it declines.
        format: The format of the messages.
        convert: Gives it objects: a framework's, or what this makes of each message.
        without: Features that your agent never produces, or "unusual".
        save: A folder in which to save each finding.
        baseline: A folder of saved findings, which do not fail the run.

    The rest are the flags of `trimcheck verify`, too.

    Raises:
        VerifyFailed: An `AssertionError`, with the report.
        CannotRun: The function cannot be called as asked.
    """
    given = dict(locals())
    __tracebackhide__ = True
    from ._resident import conduct

    return conduct("verify", [], given.pop("function"), given)


async def averify(function: Callable[..., Any], **options: Any) -> Report:
    """`verify`, for an async function that needs your own running event loop."""
    __tracebackhide__ = True
    import asyncio
    import threading

    from ._resident import Awaiter, conduct

    awaiter = Awaiter(asyncio.get_running_loop(), threading.Event())
    try:
        return await asyncio.to_thread(conduct, "verify", [], function, options, awaiter)
    finally:
        awaiter.is_cancelled.set()


def replay(function: Callable[..., Any], paths: Path | Iterable[Path], **options: Any) -> Report:
    """Runs saved cases on `function`: files, or folders of them.

    It takes the options of `verify` that describe and judge the function, and raises as that does.
    """
    __tracebackhide__ = True
    from ._resident import conduct

    listed = [paths] if isinstance(paths, (str, os.PathLike)) else list(paths)
    return conduct("replay", listed, function, options)
