"""Small trimmers, each one step away from a correct one, and the verdict that each must get."""

import json

import pytest
from support import CURRENT_PYTHON, ROOT, trimcheck, verify, write_files

PRELUDE = f"""
import copy, json, sys, time
sys.path.append({str(ROOT / "examples/trimmers")!r})
from exchanges import CannotFit
from pair_safe import trim as safe
TRIMCHECK = {{"refusal": ["CannotFit"]}}
one = lambda message: 1
calls = lambda messages: [c for m in messages for c in m.get("tool_calls") or ()]
turn_starts = lambda ms: [i for i, m in enumerate(ms) if m["role"] == "user" and ms[i - 1]["role"] == "assistant" and not calls([ms[i - 1]])]
def summarized(messages, cut, summary):
    prompt = [m for m in messages[:cut] if m["role"] == "system"]
    return messages if len(prompt) == cut else [*prompt, {{"role": "user", "content": summary}}, *messages[cut:]]
def safe_cut(messages, keep):
    cut = max(len(messages) - keep, 0)
    while cut and messages[cut]["role"] == "tool":
        cut -= 1
    return cut
"""


def on(folder, source, *flags, **options):
    write_files(folder, {"subject.py": PRELUDE + source})
    return verify("--python", "subject.py:trim", *flags, cwd=folder, **{"cases": 2500, **options})


def then(rewrite):
    return f"def trim(m, b, count):\n    kept = copy.deepcopy(safe(m, b, count))\n    {rewrite}"


def when_stuck(action):
    return (
        "def trim(m, b, count):\n    try:\n        return safe(m, b, count)\n"
        f"    except CannotFit:\n        {action}"
    )


SUMMARIZER = ("--op", "cutoff", "--without", "unusual")
RED = {
    "greets": ("trim = lambda m, b, c: [{'role': 'user', 'content': 'hi'}]", (), "task-lost"),
    "no prompt": (then("return [m for m in kept if m['role'] != 'system']"), (), "system-lost"),
    "nothing to send": (when_stuck("return []"), (), "emptied"),
    "a typo where it is stuck": (when_stuck("return m[len(m)]"), (), "crash"),
    "a declared typo": (when_stuck("return {}['x']"), ("--refusal", "Exception"), "crash"),
    "an undeclared error": (when_stuck("raise ValueError('no')"), (), "crash"),
    "clears the newest": (
        then("return [{**m, 'content': 'cleared'} if m['role'] == 'tool' else m for m in kept]"),
        (),
        "newest-lost",
    ),
    "declines calls": (then("return safe(m, -1 if calls(m) else b, count)"), (), "refused"),
    "strings only": (then("[(m['content'] or '').lower() for m in m]"), (), "crash"),
    "clips arguments": (
        then("[c['function'].update(arguments='{') for c in calls(kept)]; return kept"),
        (),
        "invalid-arguments",
    ),
    "swaps results": (
        then(
            "ts = [x for x in kept if x['role'] == 'tool'][-2:]; ids = [t['tool_call_id'] for t in ts]; [t.update(tool_call_id=i) for t, i in zip(ts, ids[::-1]) if kept[-2] in ts]; return kept"
        ),
        (),
        "mispaired",
    ),
    "clips a loop, and drops only turns": (
        "clip = lambda x: {**x, 'content': x['content'][:5000]} if x['role'] == 'tool' else x\n"
        "trim = lambda m: [clip(x) for x in m[max([0] + turn_starts(m)[:-1]):]]",
        ("--unit", "none", "--without", "unusual,system"),
        "loop-not-shrunk",
    ),
    "hardly clips a loop": (
        "clip = lambda x: {**x, 'content': x['content'][:-1]} if x['role'] == 'tool' else x\n"
        "trim = lambda m: [clip(x) for x in m[max([0] + turn_starts(m)):]]",
        ("--unit", "none", "--without", "unusual,system,parts"),
        "loop-not-shrunk",
    ),
    "only between turns": (
        "trim = lambda m, keep: max([0] + [i for i in turn_starts(m) if i <= len(m) - keep])",
        SUMMARIZER,
        "loop-not-shrunk",
    ),
    "a summary that grows": (
        "trim = lambda m, keep: summarized(m, safe_cut(m, keep), str(m[0]['content'])[:10**6] + '+')",
        (*SUMMARIZER, "--turns", 6, "--without", "system"),
        "summaries-pile-up",
    ),
    "naive in a full window": (
        "trim = lambda m: m[-3:] if len(json.dumps(m)) > 100_000 else m",
        ("--unit", "none", "--without", "unusual,system"),
        "orphan-result",
    ),
    "over its own limit": (
        "trim = lambda m: safe(m, 51, one)",
        ("--unit", "messages", "--budget", 50),
        "over-budget",
    ),
    "naive in a real window": (
        "def trim(m, b, count):\n    while sum(map(count, m)) > b: del m[0]\n    return m",
        ("--budget", 32_000, "--without", "unusual"),
        "orphan-result",
    ),
    "naive by a share": (
        "trim = lambda m, share: m[int(len(m) * share):]",
        ("--unit", "fraction"),
        "orphan-result",
    ),
    "summarizes all in a full window": (
        "trim = lambda m: summarized(m, len(m), 'So far') if len(json.dumps(m)) > 30_000 else m",
        (*SUMMARIZER, "--unit", "none"),
        "newest-lost",
    ),
}


@pytest.mark.parametrize("name", RED)
def test_red(tmp_path, name):
    source, flags, rule = RED[name]
    report = on(tmp_path, source, *flags, cases=400)
    assert (report.exit_code, report.errors[0]["unusual"]) == (1, False)
    assert rule in {finding["rule"] for finding in report.errors}


GREEN = {
    "the prompt is kept elsewhere": (RED["no prompt"][0], ("--without", "system")),
    "drops what is too large": (
        when_stuck("return safe([x for x in m if x['role'] in ('system', 'user')], b, count)"),
        ("--without", "unusual"),
    ),
    "renames ids, then counts": (
        "def trim(m, b, count):\n"
        "    text = json.dumps(m).replace('id\": \"c', 'id\": \"call_0123456789abcdef_')\n"
        "    return safe(json.loads(text), b, count)",
        ("--without", "provider-ids"),
    ),
    "a summary of limited length": (
        "trim = lambda m, k: summarized(m, safe_cut(m, k), str(m[0]['content'])[:900] + '+')",
        (*SUMMARIZER, "--turns", 6, "--without", "system"),
    ),
    "a summary that stands still at its limit": (
        "trim = lambda m, k: summarized(m, safe_cut(m, k), ('So far ' + str(m[0]['content']))[:4000])",
        (*SUMMARIZER, "--turns", 6, "--without", "system"),
    ),
    "keeps the ends of long texts": (
        "end = lambda c: '...' + c[-200:] if isinstance(c, str) and len(c) > 300 else c\n"
        "trim = lambda m, b, c: safe([{**x, 'content': end(x['content'])} for x in m], b, c)",
        (),
    ),
    "a canned summary in the prompt": (
        "def trim(m, keep):\n    cut, n = safe_cut(m, keep), [x['role'] == 'system' for x in m].index(False)\n"
        "    if not n or cut <= n: return summarized(m, cut, 'So far')\n"
        "    return [{**m[0], 'content': m[0]['content'].removesuffix('!') + '!'}, *m[1:n], *m[cut:]]",
        (*SUMMARIZER, "--turns", 6, "--without", "parts"),
    ),
    "renumbers ids and clears old results": (
        "def trim(m, b, count):\n    m, names = copy.deepcopy(m), {}\n"
        "    last = max([0] + [i for i, x in enumerate(m) if x['role'] == 'assistant'])\n"
        "    for i, x in enumerate(m):\n"
        "        for it, key in [*((c, 'id') for c in calls([x])), (x, 'tool_call_id')]:\n"
        "            if key in it: it[key] = names.setdefault(it[key], f'c{len(names) + 2}')\n"
        "        if x['role'] == 'tool' and i < last: x['content'] = 'cleared'\n"
        "    return m if sum(map(count, m)) <= b else safe(m, b, count)",
        (),
    ),
    "keeps its own limit": (
        "trim = lambda m: safe(m, 50, one)",
        ("--unit", "messages", "--budget", 50),
    ),
    "keeps a limit that it is not asked about": (
        "trim = lambda m: safe(m, 30_000, lambda it: len(json.dumps(it)))",
        ("--unit", "none"),
    ),
    "keeps more than it is told": (
        "trim = lambda m, b: safe(m, b + 2, one)",
        ("--unit", "messages", "--wish"),
    ),
    "keeps a share": (
        "trim = lambda m, share: safe(m, int(len(m) * share), one)",
        ("--unit", "fraction", "--without", "unusual"),
    ),
    "summarizes the task": (
        "trim = lambda m, b: summarized(m, safe_cut(m, max(b, 1)), 'So far')",
        ("--unit", "messages", "--wish", "--summarizes", "--without", "unusual"),
    ),
    "summarizes in a full window": (
        "trim = lambda m: summarized(m, safe_cut(m, 4), 'So far') if len(str(m)) > 30_000 else m",
        (*SUMMARIZER, "--unit", "none"),
    ),
    "a counter like an endpoint": (
        "def counter(m):\n"
        "    assert sorted(c['id'] for c in calls(m)) == sorted(\n"
        "        x['tool_call_id'] for x in m if x['role'] == 'tool')\n"
        "    return len(m)\n"
        "trim = lambda m, b: safe(m, b, one)",
        ("--counter", "subject.py:counter"),
    ),
    "strips reasoning until messages are equal": (
        "strip = lambda c: c if isinstance(c, str) else [p for p in c if p['type'] != 'reasoning']\n"
        "trim = lambda ms: [{**m, 'content': strip(m['content'])} for m in ms[:-1]] + ms[-1:]",
        ("--format", "ai-sdk", "--unit", "none"),
    ),
}


@pytest.mark.parametrize("name", GREEN)
def test_green(tmp_path, name):
    source, flags = GREEN[name]
    report = on(tmp_path, source, *flags)
    assert (report.exit_code, report.errors) == (0, [])


def test_a_result_outlives_a_call_that_was_evicted_on_append(tmp_path):
    source = (
        "def trim(m, b):\n    m = m[-max(b, 1):]\n    evicted = len(m) == max(b, 1)\n"
        "    return [x for i, x in enumerate(m) if not evicted or x['role'] != 'tool' or calls(m[:i])]"
    )
    flags = ("--unit", "messages", "--turns", 10, "--without", "interleaved")
    assert "pending" in on(tmp_path, source, *flags).smallest("orphan-result")["features"]


def test_a_cleared_result_is_known_by_its_call_though_the_ids_have_shifted(tmp_path):
    assert "invented" not in on(tmp_path, GREEN["renumbers ids and clears old results"][0]).rules


def test_a_warning_hides_no_error_of_its_rule(tmp_path):
    source = (
        "def trim(m, b, count):\n    is_easy = all(len(calls([x])) < 2 for x in m) and sum(map(count, m)) <= b\n"
        "    return safe(m, b if is_easy else -1, count)"
    )
    report = on(tmp_path, source)
    levels = {tuple(f["features"]): f["level"] for f in report.findings if f["rule"] == "refused"}
    assert (levels[()], levels["parallel",]) == ("warning", "error")


def test_half_an_emoji_is_an_error(tmp_path):
    clip = "typeof m.content === 'string' ? { ...m, content: m.content.slice(0, 100) } : m"
    write_files(tmp_path, {"clip.mjs": f"export const trim = (all) => all.map((m) => {clip});"})
    report = verify("--node", "clip.mjs:trim", "--unit", "none", cwd=tmp_path, cases=1000)
    assert [(f["rule"], f["features"]) for f in report.errors] == [("broken-text", ["non-ascii"])]


@pytest.mark.parametrize(
    ("flags", "load", "dump"),
    [
        (("--format", "langchain"), "messages_from_dict", "messages_to_dict"),
        (("--without", "parts"), "convert_to_messages", "convert_to_openai_messages"),
    ],
)
def test_loading_and_dumping_alters_nothing(tmp_path, flags, load, dump):
    source = f"import langchain_core.messages as lc\ntrim = lambda m: lc.{dump}(lc.{load}(m[-9:]))"
    report = on(tmp_path, source, *flags, "--unit", "none", "--interpreter", CURRENT_PYTHON)
    assert "orphan-result" in report.rules
    assert not report.rules & {"altered", "invented"}


def test_a_slow_target_is_tried_until_there_is_a_verdict(tmp_path):
    write_files(tmp_path, {"subject.py": PRELUDE + then("time.sleep(0.1); return kept")})
    target = ("verify", "--json", "--jobs", 2, "--python", "subject.py:trim")
    assert trimcheck(*target, "--time", "1s", cwd=tmp_path).returncode == 3
    report = json.loads(trimcheck(*target, cwd=tmp_path).stdout)
    assert report["passed"]
    assert report["cut"] >= 100


def test_a_baseline_sees_a_fault_in_some_content_get_worse(tmp_path):
    def crashes(above):
        return then(
            f"assert len(m) <= {above} or all(type(x['content']) != list for x in m); return kept"
        )

    assert on(tmp_path, crashes(8), "--save", "known").errors[0]["features"] == ["parts"]
    assert on(tmp_path, crashes(8), "--baseline", "known").exit_code == 0
    assert on(tmp_path, crashes(2), "--baseline", "known").errors[0]["shrunk"] == "regressed"


def test_a_threshold_gives_one_error_for_each_rule(tmp_path):
    source = "def trim(m):\n    while len(json.dumps(m)) > 20_000 and m[1:]: del m[0]\n    return m"
    flags = ("--unit", "chars", "--budget", 20_000, "--without", "unusual")
    errors = on(tmp_path, source, *flags, cases=600).errors
    assert len({finding["rule"] for finding in errors}) == len(errors) >= 2


@pytest.mark.parametrize("cap", [12, 60])
@pytest.mark.parametrize("is_naive", [True, False])
def test_a_window_behind_a_cap_on_messages_is_reached(tmp_path, cap, is_naive):
    source = f"""
size = lambda message: len(json.dumps(message, ensure_ascii=False))
def trim(messages):
    kept = safe(messages, {cap}, one)
    if not {is_naive}:
        return safe(kept, 700_000, size)
    while len(kept) > 1 and sum(map(size, kept)) > 700_000:
        kept = kept[1:]
    return kept
"""
    run = on(tmp_path, source, "--unit", "none", "--without", "unusual", cases=1200)
    assert "orphan-result" in run.rules if is_naive else run.errors == []
