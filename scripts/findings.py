#!/usr/bin/env python3
"""Runs every preset on a pinned release, confirms each error, and writes docs/findings.md."""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from pages import replace_section, table

ROOT = Path(__file__).resolve().parents[1]
PRESETS = ROOT / "crates/targets/adapters/presets"
PAIRING = ("orphan-result", "unanswered-call", "mispaired", "pending-call")
SHOWN_WHOLE = 12
SEED, CASES = 1, 5_000


@dataclass
class Subject:
    """A preset in one environment of scripts/install, and what its docstrings promise."""

    preset: str
    environment: str
    options: str
    pairing: str = "no"
    budget: str = "yes"
    has_own_counter: bool = False
    flags: tuple[str, ...] = ()
    remark: str = ""

    def promises(self, rule: str) -> str:
        if rule in ("crash", "malformed-output"):
            return "by its return type"
        return self.pairing if rule in PAIRING else self.budget if rule == "over-budget" else "no"

    @property
    def interpreter(self) -> str:
        program = "runtime/bin/node" if self.is_node else "bin/python"
        return "node" if self.environment == "node" else str(self.home / program)

    @property
    def home(self) -> Path:
        return ROOT / "target/ci" / self.environment

    @property
    def is_node(self) -> bool:
        return self.environment.startswith("node")


ADVISED = "start on a human message, include the system message"
SUBJECTS = [
    Subject("langchain-trim", "current", "defaults"),
    Subject("langchain-trim-advised", "current", ADVISED, pairing="as advice"),
    Subject("langchain-summarization", "langchain-1.0", "keep by messages", pairing="yes"),
    Subject("langchain-summarization", "current", "keep by messages", pairing="yes"),
    Subject("langchain-js-trim", "node", "defaults"),
    Subject("langchain-js-trim-advised", "node", ADVISED),
    Subject("langchain-js-summarization", "node", "keep by messages", pairing="yes"),
    Subject("langmem", "others", "a summary of 1 token", "in part", "only after summarizing"),
    Subject("llama-index", "others", "words for tokens", has_own_counter=True),
    Subject(
        "litellm",
        "others",
        "no model named; no long histories, as it recounts all that it has kept for each message",
        has_own_counter=True,
        flags=("--without", "long", "--timeout", "60s"),
    ),
    Subject("autogen", "others", "a fixed limit"),
    Subject("semantic-kernel", "semantic-kernel-strands", "defaults", pairing="yes"),
    Subject("strands", "semantic-kernel-strands", "defaults", pairing="yes"),
    Subject("agent-framework", "current", "defaults", "yes", "no, and says so"),
    Subject(
        "openai-agents-session",
        "agents",
        "a `SQLiteSession`, and a model that only records its input",
        remark="The limit by itself leaves orphans, but the runner removes a stored one before it "
        "sends. One is left only where the result is part of the run's own input.",
    ),
    Subject("ai-sdk-prune", "node-22", "those of its documentation's example", budget="no"),
    Subject("mastra-token-limiter", "node-22", "defaults, with trimcheck's costs for its own"),
]


def run_json(
    subject: Subject, command: list[str], stdin: object = None, exits: tuple[int, ...] = (0,)
) -> dict:
    environment = {**os.environ, "NODE_PATH": str(subject.home / "node_modules")}
    done = subprocess.run(
        command, input=json.dumps(stdin), env=environment, capture_output=True, text=True
    )
    if done.returncode not in exits:
        sys.exit(f"{' '.join(command)} exited with {done.returncode}:\n{done.stderr}")
    return json.loads(done.stdout)


def plain_notation(finding: dict) -> str:
    """Its output as a direct call spells it, with no ties."""
    return " ".join(word.removeprefix("+") for word in finding["output"].split())


def with_short_ids(output: str, messages: list[dict]) -> str:
    """Ids in a provider's style are c1, c2 and so on, in order of appearance."""
    ids = dict.fromkeys(re.findall(r"(?:call|tooluse)_[A-Za-z0-9]{22,}", json.dumps(messages)))
    for number, call_id in enumerate(ids, 1):
        output = output.replace(call_id, f"c{number}")
    return output


def abridged(history: str) -> str:
    words = history.split()
    return history if len(words) <= SHOWN_WHOLE else " ".join([*words[:3], "…", *words[-2:]])


def confirm(subject: Subject, finding: dict) -> str:
    """The framework's output when called directly. Stops if it does not bear the finding out."""
    script = ROOT / "scripts/direct_calls.py"
    script = script.with_suffix(".cjs") if subject.is_node else script
    case = {**finding, "preset": subject.preset}
    direct = run_json(subject, [subject.interpreter, str(script)], case)
    if "output" in direct:
        direct["output"] = with_short_ids(direct["output"], finding["messages"])
    if "raised" in direct:
        is_confirmed = finding["rule"] == "crash" and direct["raised"] in finding["message"]
    elif finding["rule"] == "malformed-output":
        is_confirmed = "undefined" in direct["output"].split()
    else:
        is_over = finding["rule"] != "over-budget" or direct["cost"] > finding["budget"]
        is_confirmed = is_over and direct["output"] == plain_notation(finding)
    if not is_confirmed:
        sys.exit(f"{subject.preset}: a direct call gave {direct}, unlike {json.dumps(finding)}")
    return direct["raised"].partition(":")[0] if "raised" in direct else direct["output"]


def first_errors(findings: list[dict]) -> list[dict]:
    """For each rule its first error, in the order of the report: the ordinary ones lead."""
    first: dict[str, dict] = {}
    for finding in findings:
        if finding["level"] == "error":
            first.setdefault(finding["rule"], finding)
    return list(first.values())


def section(subject: Subject, trimcheck: str) -> str:
    target = ["--preset", subject.preset, "--interpreter", subject.interpreter]
    flags = ["--seed", str(SEED), "--cases", str(CASES), "--json", *subject.flags]
    report = run_json(subject, [trimcheck, "verify", *target, *flags], exits=(0, 1))
    rows = []
    outputs = [(it, confirm(subject, it)) for it in report["findings"] if it["level"] == "error"]
    for finding in first_errors(report["findings"]):
        output, costs = next(said for it, said in outputs if it is finding), finding["costs"]
        is_priced = finding["op"] == "trim" and not subject.has_own_counter
        costs_matter = is_priced and max(costs) > 1 and len(costs) <= SHOWN_WHOLE
        needs = ", ".join(finding["features"])
        priced = f", costing {', '.join(map(str, costs))}" if costs_matter else ""
        rows.append(
            [
                f"`{finding['rule']}`",
                f"`{abridged(finding['input'])}`{priced}",
                "" if finding["budget"] is None else str(finding["budget"]),
                f"`{abridged(output)}`" if output else "nothing",
                f"*{needs}*" if finding["unusual"] else needs,
                subject.promises(finding["rule"]),
            ]
        )
    heads = ["Rule", "Input", "Budget", "Output", "Needs", "Promised"]
    return "\n\n".join(
        [
            f"### {report['target']}: `{subject.preset}`",
            f"Options: {subject.options}. {report['about']} {subject.remark}".rstrip(),
            table(heads, rows) if rows else "No error.",
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trimcheck", help="the binary to run")
    parser.add_argument(
        "--only", nargs="+", metavar="PRESET", help="print these, and write nothing"
    )
    options = parser.parse_args()
    # Only files are presets: the subfolder `shared/` holds their helpers.
    presets = {path.stem for path in PRESETS.glob("*.*") if path.is_file()}
    if unlisted := presets - {subject.preset for subject in SUBJECTS}:
        sys.exit(f"add these presets to SUBJECTS: {', '.join(sorted(unlisted))}")
    if unknown := set(options.only or ()) - presets:
        parser.error(f"no such preset: {', '.join(sorted(unknown))}")
    subjects = [subject for subject in SUBJECTS if subject.preset in (options.only or presets)]
    environments = sorted({subject.environment for subject in subjects})
    subprocess.run([str(ROOT / "scripts/install"), *environments], check=True)

    if not options.only:
        agents = next(subject for subject in subjects if subject.environment == "agents")
        script = [agents.interpreter, str(ROOT / "scripts/direct_calls.py")]
        case = {"preset": "pydantic-ai", "messages": [], "costs": [], "budget": 0}
        if (sent := run_json(agents, script, case)) != {"output": "H", "cost": None}:
            sys.exit(f"pydantic-ai no longer removes an orphan before it sends: {sent}")

    sections = [f"Each subject was given {CASES:,} cases with seed {SEED}."]
    for subject in subjects:
        sections.append(section(subject, options.trimcheck))
        print(sections[-1], end="\n\n", flush=True)
    if not options.only:
        replace_section(ROOT / "docs/findings.md", "findings", "\n\n".join(sections))


if __name__ == "__main__":
    main()
