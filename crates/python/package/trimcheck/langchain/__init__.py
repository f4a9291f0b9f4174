"""Stand-ins for LangChain's `trim_messages` and `SummarizationMiddleware`, and a `TrimMiddleware`.

`trim_messages` needs only `langchain-core`. The middlewares need `langchain` 1.0 or later.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._trim_messages import trim_messages

__all__ = ["SummarizationMiddleware", "TrimMiddleware", "trim_messages"]

if TYPE_CHECKING:
    from ._middleware import SummarizationMiddleware, TrimMiddleware
else:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from . import _middleware

        return getattr(_middleware, name)
