"""What these tests share: the binary under test, and the recorded requests."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[4]
REQUEST_FILES = {
    "anthropic": "anthropic",
    "bedrock_converse": "bedrock",
    "gemini": "gemini",
    "openai_chat": "openai-chat",
    "openai_responses": "openai-responses",
}


def recordings(name):
    """The rows of one file. A missing file is an error, never a skip."""
    folder = Path(os.environ.get("RECORDINGS", ROOT.parent / "shared" / "recordings"))
    with (folder / f"{name}.jsonl").open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def list_key(body):
    return next(key for key in ("messages", "input", "contents") if key in body)


def run(arguments, documents):
    """Runs the binary on JSON Lines of `documents`."""
    text = "".join(json.dumps(document) + "\n" for document in documents)
    command = [os.environ["TRIMCHECK"], arguments[0], "-", *map(str, arguments[1:])]
    done = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode in (0, 1, 3), done.stderr
    return done


def answers(arguments, documents):
    """One JSON value for each line of output."""
    return [json.loads(line) for line in run(arguments, documents).stdout.split("\n") if line]


def errors(documents, *flags):
    """For each document, the names of the rules that it breaks as errors."""
    reports = answers(["check", "--json", *flags], documents)
    assert len(reports) == len(documents)
    return [
        {it["rule"] for it in report["violations"] if it["level"] == "error"} for report in reports
    ]
