"""Over the recorded requests, both packages answer as the command does.

RECORDINGS is their folder, and NODE_APP one in which the npm package is installed.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest
import trimcheck

CALLS = [
    ("check", {}),
    ("count", {}),
    ("repair", {}),
    ("trim", {"max_messages": 4}),
    ("trim", {"max_tokens": 2500, "tokenizer": "approx"}),
    ("trim", {"max_tokens": 600, "shorten": True, "tokenizer": "approx"}),
    ("cutoff", {"keep_messages": 2}),
    ("cutoff", {"keep_messages": 2, "summary": "In short."}),
]
FILES = [
    "anthropic",
    "bedrock_converse",
    "gemini",
    "openai_chat",
    "openai_responses",
    "transcripts_openai_chat",
]


def requests_in(name):
    """Each as it was recorded, and without its second message, with the key of its list."""
    for line in (Path(os.environ["RECORDINGS"]) / f"{name}.jsonl").read_text("utf-8").splitlines():
        # JavaScript cannot tell 1.0 from 1.
        row = json.loads(
            line, parse_float=lambda it: float(it) if float(it) % 1 else int(float(it))
        )
        body = {"model": row["model"], **row["body"]}
        key = next(it for it in ("messages", "input", "contents") if it in body)
        if isinstance(body[key], list):
            yield key, body
            if len(body[key]) > 2:
                yield key, {**body, key: [body[key][0], *body[key][2:]]}


def by_command(requests, command, options):
    flags = [
        f"--{key.replace('_', '-')}" + ("" if it is True else f"={it}")
        for key, it in options.items()
    ]
    text = "".join(json.dumps(body) + "\n" for _, body in requests)
    done = subprocess.run(
        [os.environ["TRIMCHECK"], command, "-", "--json", *flags],
        input=text,
        capture_output=True,
        encoding="utf-8",
    )
    outputs = [json.loads(it) for it in done.stdout.split("\n") if it]
    answers = ["refused"] * len(requests)
    if (
        command == "repair"
        or "max_tokens" in options
        or "max_messages" in options
        or "summary" in options
    ):
        notes = [json.loads(it) for it in done.stderr.split("\n") if it.startswith("{")]
        for note, body in zip(notes, outputs, strict=True):
            key = requests[note["line"] - 1][0]
            answers[note["line"] - 1] = [body[key], note["origins"], note["violations"]]
        return answers
    keys = {
        "check": ["violations"],
        "count": ["tokens", "messages"],
        "cutoff": ["cutoff", "debris", "flawed"],
    }
    for output in outputs:
        answers[output["line"] - 1] = [output[key] for key in keys[command]]
    return answers


def by_python(key, body, command, options):
    try:
        answer = getattr(trimcheck, command)(body[key], request=body, **options)
    except trimcheck.Error:
        return "refused"
    if isinstance(answer, trimcheck.Edited):
        return [answer, answer.origins, [*map(vars, answer.violations)]]
    if command == "check":
        return [[*map(vars, answer)]]
    return (
        [answer.tokens, answer.messages]
        if command == "count"
        else [answer.index, answer.debris, answer.flawed]
    )


@pytest.mark.parametrize("name", FILES)
def test_the_packages_and_the_command_agree(name):
    requests = list(requests_in(name))
    assert len(requests) > 150
    script = Path(os.environ["NODE_APP"]) / "answers.mjs"
    done = subprocess.run(
        ["node", script],
        input=json.dumps([requests, CALLS]),
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    )
    for (command, options), by_node in zip(CALLS, json.loads(done.stdout), strict=True):
        expected = by_command(requests, command, options)
        assert expected.count("refused") < len(expected) or name.startswith("transcripts")
        for request, right, node in zip(requests, expected, by_node, strict=True):
            assert by_python(*request, command, options) == right, (command, options)
            assert node == right, (command, options)
