"""Token estimates against the providers' own `input_tokens`. As a script, prints a table."""

import functools
import json
import re
import statistics
from typing import NamedTuple

import pytest
from common import REQUEST_FILES, answers, list_key, recordings

FITTED_ON = {"pydantic-ai", "mirascope", "activeagent"}

# The prices of these were fitted on every project, so no request that has one is held out.
PRICED_ON_ALL = re.compile(
    r'"(\w*[sS]ignature|encrypted_\w+|redactedContent|image|image_url|document|document_url|video'
    r'|file|file_id|file_url|file_data|fileData|inlineData|inline_data|source)": [^n]'
)
# Anthropic and Bedrock report only the tokens that were not cached.
CACHING = re.compile(r'"(cache_control|cachePoint)": \{')


class Trial(NamedTuple):
    format: str
    is_held_out: bool
    is_cached: bool
    is_lower_bound: bool
    excess: int


def is_client_tool(tool):
    declared = {"input_schema", "toolSpec", "functionDeclarations", "function_declarations"}
    return tool.get("type") in ("function", "custom") or bool(declared & set(tool))


def is_held_out(row):
    body = row["body"]
    tools = body.get("tools") or (body.get("toolConfig") or {}).get("tools") or []
    return (
        row["source"].split("/")[1] not in FITTED_ON
        and all(map(is_client_tool, tools if isinstance(tools, list) else [tools]))
        and not PRICED_ON_ALL.search(json.dumps(body[list_key(body)]))
    )


@functools.cache
def trials():
    """One for every accepted request that has a figure."""
    found = []
    for name, format_name in REQUEST_FILES.items():
        rows = [row for row in recordings(name) if row["status"] == 200 and row["input_tokens"]]
        for row, count in zip(rows, answers(["count", "--json"], rows), strict=True):
            is_cached = bool(CACHING.search(json.dumps(row["body"])))
            excess = count["tokens"] - row["input_tokens"]
            found.append(Trial(format_name, is_held_out(row), is_cached, count["at_least"], excess))
    return found


GROUPS = {
    "all": lambda it: True,
    "not at least": lambda it: not it.is_lower_bound,
    "held out": lambda it: it.is_held_out and not it.is_lower_bound,
}


def not_under(group):
    return sum(it.excess >= 0 for it in group)


def median_excess(group):
    return statistics.median(it.excess for it in group if not it.is_cached)


@pytest.mark.parametrize("name", GROUPS)
def test_estimates_err_high_but_not_by_much(name):
    group = list(filter(GROUPS[name], trials()))
    assert len(group) > 200
    assert not_under(group) >= 0.98 * len(group)
    assert median_excess(group) <= 250


def test_a_count_that_is_far_too_low_says_at_least():
    assert min(it.excess for it in trials() if not it.is_lower_bound) > -100


def test_most_counts_do_not_say_at_least():
    assert sum(it.is_lower_bound for it in trials()) < 0.25 * len(trials())


if __name__ == "__main__":
    print("| Format |", " | ".join(f"{name} | Median excess" for name in GROUPS), "|")
    for label in [*REQUEST_FILES.values(), "all"]:
        cells = []
        for belongs in GROUPS.values():
            group = [it for it in trials() if belongs(it) and label in (it.format, "all")]
            cells += [f"{not_under(group)} of {len(group)}", f"{median_excess(group):.0f}"]
        print(f"| {label} |", " | ".join(cells), "|")
