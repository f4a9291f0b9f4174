"""LiteLLM's `trim_messages`, with its own token counter.

Install: pip install litellm
"""

import os

# Without these it fetches tables over the network, and reads .env files.
os.environ.update(
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True",
    LITELLM_MODE="PRODUCTION",
)
# The vocabulary that ships in the package needs no download.
os.environ.pop("CUSTOM_TIKTOKEN_CACHE_DIR", None)

from litellm.utils import token_counter, trim_messages

TRIMCHECK = {
    "package": "litellm",
    "about": "The budget is `max_tokens`, as `litellm.token_counter` counts them.",
    "unit": "counter",
}


def counter(messages: list[dict]) -> int:
    return token_counter(messages=messages)


def trim(messages: list[dict], budget: int) -> list[dict]:
    return trim_messages(messages, max_tokens=budget)
