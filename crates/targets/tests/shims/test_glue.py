"""A function's own message types, and the hints for one that is called the wrong way."""

import json

import pytest
from support import CURRENT_PYTHON, NODE_MODULES, trimcheck, verify, write_files

CLASSES = {
    "own.py": """
from dataclasses import dataclass, replace
@dataclass
class Turn:
    role: str
    body: dict
def convert(message): return Turn(message["role"], message)
def restore(turn): return turn.body
def tail(turns, n): return turns[-n:] if n else []
def copies(turns, n): return [replace(turn) for turn in tail(turns, n)]
def blanks(turns, n): return [replace(t, body={**t.body, "content": ""}) for t in tail(turns, n)]
def summarizes(turns, keep): return [Turn("user", {"content": "So far"}), *turns[-keep:]]
""",
    "own.mjs": """
class Turn { constructor(role, body) { this.role = role; this.body = body; } }
export const convert = (message) => new Turn(message.role, message);
export const restore = (turn) => turn.body;
export const tail = (turns, n) => (n ? turns.slice(-n) : []);
export const copies = (turns, n) => tail(turns, n).map((t) => new Turn(t.role, t.body));
export const blanks = (turns, n) =>
  tail(turns, n).map((t) => new Turn(t.role, { ...t.body, content: "" }));
export const summarizes = (turns, keep) =>
  [new Turn("user", { content: "So far" }), ...turns.slice(-keep)];
""",
}
LANGUAGES = pytest.mark.parametrize(
    ("flag", "file"), [("--python", "own.py"), ("--node", "own.mjs")]
)


def orphan(report):
    finding = report.smallest("orphan-result")
    return finding["input"], finding["output"]


@LANGUAGES
def test_objects_are_traced_by_identity_or_as_copies(tmp_path, flag, file):
    write_files(tmp_path, CLASSES)
    flags = ("--unit", "messages", "--convert", f"{file}:convert")
    for name in ("tail", "copies"):
        report = verify(flag, f"{file}:{name}", *flags, cwd=tmp_path)
        assert orphan(report) == ("H A(c1) T(c1)", "T(c1)")
        assert not report.rules & {"altered", "invented", "input-mutated"}
    report = verify(flag, f"{file}:summarizes", *flags, "--op", "cutoff", cwd=tmp_path)
    assert orphan(report) == ("H A(c1) T(c1)", "Sum T(c1)")


@LANGUAGES
def test_an_edited_object_never_passes_unread(tmp_path, flag, file):
    write_files(tmp_path, CLASSES)
    target = (flag, f"{file}:blanks", "--unit", "messages", "--convert", f"{file}:convert")
    done = trimcheck("verify", *target, cwd=tmp_path)
    assert done.returncode == 2
    assert "--restore" in done.stdout
    assert "system-lost" in verify(*target, "--restore", f"{file}:restore", cwd=tmp_path).rules


LANGCHAIN = {
    "chain.py": """
from langchain_core.messages import ToolMessage
def trim(messages, n):
    kept = messages[-n:] if n else []
    return kept[1:] if kept and isinstance(kept[0], ToolMessage) else kept
""",
    "chain.mjs": """
import { ToolMessage } from "@langchain/core/messages";
export function trim(messages, n) {
  const kept = n ? messages.slice(-n) : [];
  return kept[0] instanceof ToolMessage ? kept.slice(1) : kept;
}
""",
}


@pytest.mark.parametrize(
    "target",
    [("--python", "chain.py:trim", "--interpreter", CURRENT_PYTHON), ("--node", "chain.mjs:trim")],
)
def test_langchain_objects_are_built_in_and_missed_when_left_out(tmp_path, target):
    write_files(tmp_path, LANGCHAIN)
    (tmp_path / "node_modules").symlink_to(NODE_MODULES)
    target = (*target, "--unit", "messages", "--without", "unusual")
    report = verify(*target, "--convert", "langchain", cwd=tmp_path, cases=600)
    assert orphan(report) == ("H A(c1,c2) T(c1) T(c2)", "T(c2)")
    assert "--convert langchain" in hints(tmp_path, *target)


def hints(folder, *flags):
    done = trimcheck("verify", "--json", "--seed", 1, "--cases", 100, *flags, cwd=folder)
    return " ".join(json.loads(done.stdout)["hints"])


@pytest.mark.parametrize(
    ("file", "source", "hint"),
    [
        ("t.py", "def trim(m, n):\n    m = m[-n:]", "`return`"),
        ("t.py", "def trim(m, n):\n    if len(m) <= n: return m\n    m = m[-n:]", "`return`"),
        ("t.mjs", "export function trim(m, n) { m.slice(-n); }", "`return`"),
        ("t.py", "def trim(m, n):\n    del m[:-n]", None),
        ("t.py", "def trim(m, n):\n    return [x for x in m[-n:] if x.role]", "--convert"),
        ("t.py", "def trim(m, n):\n    return m[-n:] or ['tool_result']", "--format anthropic"),
        ("t.py", "def trim(m, n):\n    return m[-n:] or ['tool_result', 'tool_calls']", None),
        ("t.mjs", "export const trim = (m, n) => m.slice(-n, m.toolCallId)", "--format ai-sdk"),
    ],
)
def test_a_slip_is_named_with_its_cure(tmp_path, file, source, hint):
    write_files(tmp_path, {file: source})
    flag = "--python" if file.endswith(".py") else "--node"
    said = hints(tmp_path, flag, f"{file}:trim", "--unit", "messages")
    assert hint in said if hint else said == ""


def test_copies_that_look_alike_are_not_guessed_at(tmp_path):
    source = (
        "import copy, types\nconvert = lambda m: types.SimpleNamespace(role=m['role'])\n"
        "trim = lambda m, n: copy.deepcopy(m[-n:])"
    )
    write_files(tmp_path, {"t.py": source})
    flags = ("--python", "t.py:trim", "--unit", "messages", "--convert", "t.py:convert")
    done = trimcheck("verify", *flags, cwd=tmp_path)
    assert done.returncode == 2
    assert "a copied SimpleNamespace" in done.stdout
