"""The names that annotations use.

Importing `typing` takes as long as starting Python does. So the modules that `trim` needs import
it, and this one, only for a type checker, which takes any `TYPE_CHECKING` to be true.
The public ones do so too if `typing` is there already, for those who resolve annotations.
"""

from collections.abc import Sequence
from typing import Any, Literal, TypeVar, Union

Json = dict[str, Any]
Message = TypeVar("Message")
Format = Literal[
    "openai-chat",
    "openai-responses",
    "anthropic",
    "gemini",
    "bedrock",
    "langchain",
    "ai-sdk",
    "pydantic-ai",
]
Tokenizer = Literal["o200k_base", "cl100k_base", "approx"]
Names = Union[str, Sequence[str]]
