"""What each shim replies, for every way in which a function can answer."""

import pytest
from support import HISTORY, ask_shim

TAIL = {"keep": [1, 2]}
EDITED = {"messages": [{**HISTORY[0], "content": "x"}, *HISTORY[1:]], "sources": [0, 1, 2]}
COPIES = {"messages": HISTORY, "sources": [None] * 3}
CUTOFF = {"op": "cutoff", "keep": 2}

PYTHON = {
    "list": ("return m[-b:]", TAIL),
    "tuple": ("return tuple(m[-b:])", TAIL),
    "generator": ("yield from m[-b:]", TAIL),
    "in place": ("del m[0]", TAIL),
    "in place, returned": ("del m[0]; return m", TAIL),
    "repeated": ("return [m[0], m[0]]", {"keep": [0, 0]}),
    "copies": ("return [dict(x) for x in m]", COPIES),
    "edited in place": ("m[0]['content'] = 'x'", EDITED),
    "edited and listed": (
        "m[0]['content'] = 'x'; return m[:]",
        {"mutated": True, **EDITED},
    ),
    "list mutated": ("m.pop(0); return m[:]", {"mutated": True, **TAIL}),
    "deeply mutated": ("m[1]['tool_calls'].clear(); return m[2:]", {"mutated": True, "keep": [2]}),
    "edit undone": ("m[1]['role'] = m[1].pop('role'); return m[1:]", TAIL),
    "equal copy swapped in": (
        "m[0] = dict(m[0])",
        {**COPIES, "sources": [None, 1, 2], "silent": True},
    ),
    "None element": ("return [None]", {"messages": [None], "sources": [None]}),
    "count": ("return [[count(x) for x in m]]", {"messages": [[2, 1, 1]], "sources": [None]}),
    "prints": ("import os; print('{\"id\":7}', end=''); os.write(1, b'x'); return m[1:]", TAIL),
    "reads stdin": ("import sys; assert sys.stdin.read() == ''; return m[1:]", TAIL),
    "runs a loop": ("import asyncio; return asyncio.run(asyncio.sleep(0, m[1:]))", TAIL),
}
NODE = {
    "array": ("return m.slice(-b)", TAIL),
    "iterator": ("return m.slice(-b).values()", TAIL),
    "promise": ("return new Promise((done) => setTimeout(done, 1, m.slice(-b)))", TAIL),
    "in place": ("m.shift()", TAIL),
    "in place, returned": ("m.shift(); return m", TAIL),
    "copies": ("return structuredClone(m)", COPIES),
    "edited in place": ("m[0].content = 'x'", EDITED),
    "edited and listed": (
        "m[0].content = 'x'; return [...m]",
        {"mutated": True, **EDITED},
    ),
    "list mutated": ("return m.splice(1)", {"mutated": True, **TAIL}),
    "deeply mutated": ("m[1].tool_calls.pop(); return [m[2]]", {"mutated": True, "keep": [2]}),
    "undefined element": ("return [undefined]", {"messages": [None], "sources": [None]}),
    "hole": ("return Array(1)", {"messages": [None], "sources": [None]}),
    "count": ("return [m.map(count)]", {"messages": [[2, 1, 1]], "sources": [None]}),
    "prints": ("process.stdout.write('{\"id\":7'); fs.writeSync(1, 'x'); return m.slice(1)", TAIL),
    "reads stdin": ("return fs.readFileSync(0, 'utf8') === '' ? m.slice(1) : []", TAIL),
}


def source(language, body, prelude=""):
    if language == "python":
        return f"{prelude}\ndef trim(m, b, count):\n    {body}\n"
    return f"import fs from 'node:fs'; {prelude}\nexport function trim(m, b, count) {{ {body} }}"


@pytest.mark.parametrize(
    ("language", "name"),
    [*(("python", name) for name in PYTHON), *(("node", name) for name in NODE)],
)
def test_reply(tmp_path, language, name):
    body, expected = (PYTHON if language == "python" else NODE)[name]
    assert ask_shim(tmp_path, source(language, body), language) == expected


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("python", "async def trim(m, b, count): return m[-b:]"),
        ("python", "async def trim(m, b, count): del m[0]"),
        ("python", "async def trim(m, b, count):\n for x in m[-b:]: yield x"),
        ("node", "export async function trim(m, b, count) { await 0; m.shift() }"),
        ("node", "export async function* trim(m, b, count) { yield* m.slice(-b) }"),
    ],
)
def test_async(tmp_path, language, text):
    assert ask_shim(tmp_path, text, language) == TAIL


@pytest.mark.parametrize(
    ("language", "body", "asked", "said"),
    [
        ("python", "return 'text'", None, "type str"),
        ("python", "return {'messages': m}", None, "type dict"),
        ("python", "return [object()]", None, "not JSON"),
        ("python", "return [{'content': float('nan')}]", None, "not JSON"),
        ("python", "return 1", None, "--op cutoff"),
        ("python", "return -1", CUTOFF, "returned -1"),
        ("python", "return True", CUTOFF, "type bool"),
        ("node", "return 'text'", None, "type string"),
        ("node", "return { m }", None, "type object"),
        ("node", "m[0].self = m[0]; return m", None, "not JSON"),
        ("node", "return 1", None, "--op cutoff"),
        ("node", "return -1", CUTOFF, "returned -1"),
        ("node", "return 0.5", CUTOFF, "returned 0.5"),
    ],
)
def test_malformed(tmp_path, language, body, asked, said):
    assert said in ask_shim(tmp_path, source(language, body), language, asked)["malformed"]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("python", "def trim(m, keep): return len(m) - keep"),
        ("python", "def trim(m, keep, count): return count(m[1])"),
        ("node", "export const trim = (m, keep) => m.length - keep"),
        ("node", "export const trim = (m, keep, count) => count(m[1])"),
    ],
)
def test_cutoff_index(tmp_path, language, text):
    assert ask_shim(tmp_path, text, language, CUTOFF, op="cutoff") == {"cutoff": 1}


RAISING = {
    "python": source(
        "python", "raise Tight('no')", "class Full(Exception): ...\nclass Tight(Full): ..."
    ),
    "node": source(
        "node", "throw new Tight('no')", "class Full extends Error {}; class Tight extends Full {}"
    ),
}


@pytest.mark.parametrize("language", RAISING)
@pytest.mark.parametrize("name", ["Tight", "Full"])
def test_refusal_matches_the_class_or_a_base(tmp_path, language, name):
    assert ask_shim(tmp_path, RAISING[language], language, refusal=[name]) == {
        "refused": "Tight: no"
    }


@pytest.mark.parametrize("language", RAISING)
def test_traceback_shows_only_the_users_frames(tmp_path, language):
    error = ask_shim(tmp_path, RAISING[language], language, refusal=["Other"])["error"]
    assert "subject." in error
    assert "shim." not in error


@pytest.mark.parametrize(
    ("language", "text", "key"),
    [
        ("python", "trim = lambda m, b: m\ncounter = lambda m: len(m) - 0.5", "count"),
        ("python", "trim = lambda m, b: m\ncounter = lambda m: None", "error"),
        ("node", "export const trim = (m, b) => m, counter = async (m) => m.length - 0.5", "count"),
        ("node", "export const trim = (m, b) => m, counter = (m) => m.content?.length", "error"),
    ],
)
def test_counter(tmp_path, language, text, key):
    reply = ask_shim(tmp_path, text, language, {"op": "count"}, unit="counter")
    assert reply == {"count": 3} if key == "count" else "the counter returned" in reply["error"]
