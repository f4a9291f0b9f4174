"""Runs the real binary, which the variable TRIMCHECK names, or a shim by itself."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[4]
ADAPTERS = ROOT / "crates/targets/adapters"
NODE_MODULES = ROOT / "target/ci/node/node_modules"
CURRENT_PYTHON = ROOT / "target/ci/current/bin/python"
AGENTS_PYTHON = ROOT / "target/ci/agents/bin/python"
NODE_22 = ROOT / "target/ci/node-22"
EARLY_PYTHON = ROOT / "target/ci/langchain-1.0/bin/python"

# What a front end gives a shim to end its errors with.
ADVICE = {
    "by_arity": [" wrap it", " --unit none", " --unit messages or --counter", " Leave out --unit"],
    "index_for_trim": "; --op cutoff",
    "which_parameter": "; --budget-parameter",
    "fixed_in_tokens": " what its limit counts",
}

HISTORY = [
    {"role": "user", "content": "é😀" * 49},
    {
        "role": "assistant",
        "content": None,
        "tool_calls": [
            {"id": "c1", "type": "function", "function": {"name": "f", "arguments": "{}"}}
        ],
    },
    {"role": "tool", "tool_call_id": "c1", "content": "😀" * 93},
]


def run(*command, cwd=ROOT, stdin="", env=None):
    # Left out, as they would hide a stray __pycache__ or supply a package that must be missing.
    hidden = ("PYTHONDONTWRITEBYTECODE", "NODE_PATH")
    inherited = {name: value for name, value in os.environ.items() if name not in hidden}
    return subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        input=stdin,
        env={**inherited, **(env or {})},
        capture_output=True,
        encoding="utf-8",
        timeout=240,
    )


def trimcheck(*arguments, **options):
    return run(Path(os.environ["TRIMCHECK"]).resolve(), *arguments, **options)


@dataclass
class Report:
    exit_code: int
    cases: int
    findings: list

    def smallest(self, rule):
        found = [finding for finding in self.findings if finding["rule"] == rule]
        assert found, f"no {rule} among {self.findings}"
        return min(found, key=lambda finding: len(finding["input"].split()))

    @property
    def errors(self):
        return [finding for finding in self.findings if finding["level"] == "error"]

    @property
    def rules(self):
        return {finding["rule"] for finding in self.findings}


def verify(*target, cases=200, seed=1, **options):
    done = trimcheck("verify", "--json", "--seed", seed, "--cases", cases, *target, **options)
    assert done.returncode in (0, 1, 3), done.stderr + done.stdout
    report = json.loads(done.stdout)
    return Report(done.returncode, report["cases"], report["findings"])


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def ask_shim(folder, source, language, request=None, **settings):
    """The shim's last line, after a handshake and one request to `trim` in `source`."""
    name = {"python": "subject.py", "node": "subject.mjs"}[language]
    shim = {
        "python": [sys.executable, ADAPTERS / "shim.py"],
        "node": ["node", ADAPTERS / "shim.mjs"],
    }
    write_files(folder, {name: source})
    request = {"id": 7, "op": "trim", "budget": 2, **(request or {}), "messages": HISTORY}
    lines = [{"protocol": 1}, request]
    stdin = "".join(
        json.dumps(it, separators=(",", ":"), ensure_ascii=False) + "\n" for it in lines
    )
    arguments = json.dumps({"target": f"{name}:trim", "advice": ADVICE, **settings})
    done = run(*shim[language], arguments, cwd=folder, stdin=stdin)
    assert done.stdout, done.stderr
    last = done.stdout.splitlines()[-1]
    assert last.startswith(('{"id":7,', '{"protocol":1,'))
    return {key: value for key, value in json.loads(last).items() if key not in ("id", "nanos")}
