"""Arguments reach the right parameters, or the error names the flag that would work."""

import pytest
from support import ask_shim

CHECKED = "return m[-budget:] if count(m[0]) == 2 else []"


@pytest.mark.parametrize(
    ("parameters", "unit", "body"),
    [
        ("m, budget, count, /", None, CHECKED),
        ("m, *, budget, count", None, CHECKED),
        ("m, budget=9, count=None", None, CHECKED),
        ("m, budget, keep_system=True, count=len", None, CHECKED),
        ("m, budget, count, verbose=False", None, CHECKED),
        ("*args", None, "m, budget, count = args; " + CHECKED),
        ("m, budget, model='gpt'", "messages", "return m[-budget:] if model == 'gpt' else []"),
        ("m, model='gpt', budget=9", "messages", "return m[-budget:] if model == 'gpt' else []"),
        ("m, strict=True, *, budget", "turns", "return m[-budget:] if strict is True else []"),
        ("m, budget, count=None", "chars", "return m[-budget:] if count is None else []"),
        ("m, prompt: str = None, limit=9", "messages", "return [] if prompt else m[-limit:]"),
        ("m, limit: 'int | None' = None, model='gpt'", "messages", "return m[-limit:]"),
        ("m, limit=2", "none", "return m[-limit:]"),
    ],
)
def test_python_is_called_as_it_expects(tmp_path, parameters, unit, body):
    reply = ask_shim(tmp_path, f"def trim({parameters}):\n    {body}", "python", unit=unit)
    assert reply == {"keep": [1, 2]}


@pytest.mark.parametrize(
    ("parameters", "unit", "advice"),
    [
        ("m, budget", None, "--unit messages"),
        ("m, budget=4000, model='gpt'", None, "--counter"),
        ("m, budget, min_count=2", None, "--unit messages"),
        ("m, budget, system=None", None, "--unit messages"),
        ("m, budget, **options", None, "--unit messages"),
        ("m", None, "--unit none"),
        ("m", "messages", "--unit none"),
        ("m, budget", "none", "--unit messages"),
        ("m, prompt=None, max_messages=9", "messages", "--budget-parameter"),
        ("m, keep_first=1, max_messages=9", "messages", "--budget-parameter"),
        ("m, budget, count", "messages", "Leave out --unit"),
        ("m, budget, model: str", None, "wrap it"),
        ("m, budget, count, *, model", None, "wrap it"),
        ("", None, "wrap it"),
    ],
)
def test_python_mismatch(tmp_path, parameters, unit, advice):
    reply = ask_shim(tmp_path, f"def trim({parameters}): ...", "python", unit=unit)
    assert reply["protocol"] == 1
    assert advice in reply["error"]


@pytest.mark.parametrize(
    ("function", "unit"),
    [
        ("(m, b = 9, count = (x) => 0) => m.slice(count(m[0]) - b + 1)", None),
        ("(...all) => all[0].slice(all[2](all[0][1]))", None),
        ("function () { return arguments[0].slice(arguments[2](arguments[0][1])) }", None),
        ("(m /* , ) */, b, count, why = ',)') => m.slice(count(m[1]))", None),
        ("((self, m, b, count) => m.slice(count(m[1]))).bind(null, 0)", None),
        ("(m, b, { strict = true } = {}) => m.slice(-b)", "messages"),
        ("(m, b, options) => (options ? [] : m.slice(-b))", "messages"),
        ("(m, prompt = '', limit = 9) => (prompt ? [] : m.slice(-limit))", "messages"),
        ("m => m.slice(1)", "none"),
        ("async (m, limit = 2) => m.slice(-limit)", "none"),
    ],
)
def test_node_is_called_as_it_expects(tmp_path, function, unit):
    assert ask_shim(tmp_path, f"export const trim = {function}", "node", unit=unit) == {
        "keep": [1, 2]
    }


@pytest.mark.parametrize(
    ("parameters", "unit", "advice"),
    [
        ("m, budget", None, "--unit messages"),
        ("m, budget = 4000", None, "--counter"),
        ("m, budget, options = {}", None, "--unit messages"),
        ("m, budget, keepSystem = true", None, "--unit messages"),
        ("m", None, "--unit none"),
        ("m, prompt = null, maxMessages = 9", "messages", "--budget-parameter"),
        ("m, { maxTokens }", "messages", "--unit none"),
        ("m, budget", "none", "--unit messages"),
        ("m, budget, count", "messages", "Leave out --unit"),
        ("", None, "wrap it"),
    ],
)
def test_node_mismatch(tmp_path, parameters, unit, advice):
    reply = ask_shim(tmp_path, f"export function trim({parameters}) {{}}", "node", unit=unit)
    assert reply["protocol"] == 1
    assert advice in reply["error"]


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("python", "def trim(m, first=1, limit=9): return m[first:][-limit - 1:][: limit]"),
        ("python", "def trim(m, **options): return m[-options['limit']:]"),
        ("node", "export const trim = (m, first = 1, limit = 9) => m.slice(first, limit + 1)"),
        ("node", "export const trim = (m, { limit }) => m.slice(-limit)"),
    ],
)
def test_the_budget_goes_where_it_is_told_to(tmp_path, language, source):
    reply = ask_shim(tmp_path, source, language, unit="messages", budget_parameter="limit")
    assert reply == {"keep": [1, 2]}


@pytest.mark.parametrize(
    ("language", "source"),
    [("python", "def trim(m): return m[1:]"), ("node", "export const trim = (m) => m.slice(1)")],
)
def test_a_fixed_budget_needs_no_parameter_but_a_unit(tmp_path, language, source):
    assert ask_shim(tmp_path, source, language, unit="messages", budget=2) == {"keep": [1, 2]}
    assert "what its limit counts" in ask_shim(tmp_path, source, language, budget=2)["error"]
