"""However a project is laid out, `verify` reaches its function and finds its bug."""

import pytest
from support import CURRENT_PYTHON, NODE_MODULES, trimcheck, verify, write_files

PY = "def trim(m, n): return m[max(0, len(m) - n):]\n"
METHOD = "class Memory:\n    def trim(self, m, n): return m[max(0, len(m) - n):]\n"
JS = "(m, n) => m.slice(Math.max(0, m.length - n))"
TS = "(m: object[], n: number): object[] => m.slice(Math.max(0, m.length - n))"
ESM = '{"type": "module"}'

PYTHON_LAYOUTS = {
    "file": ("a b/my-trim.py:trim", {"a b/my-trim.py": PY}),
    "module": ("app.cut:trim", {"app/__init__.py": "", "app/cut.py": PY}),
    "sibling": ("lib/main.py:trim", {"lib/main.py": "from cut import trim", "lib/cut.py": PY}),
    "relative import": (
        "src/app/sub/main.py:trim",
        {
            "src/app/__init__.py": "",
            "src/app/cut.py": PY,
            "src/app/sub/main.py": "from ..cut import trim",
        },
    ),
    "relative import, no __init__": (
        "app/main.py:trim",
        {"app/main.py": "from .cut import trim", "app/cut.py": PY},
    ),
    "package import": (
        "src/app/main.py:trim",
        {
            "src/app/__init__.py": "",
            "src/app/cut.py": PY,
            "src/app/main.py": "from app.cut import trim",
        },
    ),
    "the __init__ itself": (
        "app/__init__.py:trim",
        {"app/__init__.py": "from .cut import trim", "app/cut.py": PY},
    ),
    "package that cannot load": (
        "app/cut.py:trim",
        {"app/__init__.py": "import absent", "app/cut.py": PY},
    ),
    "named like a library": ("csv.py:trim", {"csv.py": "from csv import reader\n" + PY}),
    "script": ("t.py:trim", {"t.py": PY + "print('hi')\nif __name__ == '__main__': exit(1)"}),
    "dataclass": (
        "t.py:trim",
        {
            "t.py": "from __future__ import annotations\nimport dataclasses\n@dataclasses.dataclass\nclass A: a: int\n"
            + PY
        },
    ),
    "method": ("t.py:Memory.trim", {"t.py": METHOD}),
    "instance": ("t.py:memory.trim", {"t.py": METHOD + "memory = Memory()"}),
    "static method": (
        "t.py:A.trim",
        {"t.py": "class A:\n def __init__(s, x): ...\n @staticmethod\n " + PY},
    ),
}
NODE_LAYOUTS = {
    "CommonJS": ("t.js:trim", {"t.js": f"const all = {{ trim: {JS} }}; module.exports = all"}),
    "CommonJS default": ("t.cjs:default", {"t.cjs": f"module.exports = {JS}"}),
    "compiled default": (
        "t.cjs:default",
        {"t.cjs": f"exports.__esModule = true; exports.default = {JS}"},
    ),
    "ES default": ("t.js:default", {"package.json": ESM, "t.js": f"export default {JS}"}),
    "named default": ("t.mjs:trim", {"t.mjs": f"const trim = {JS}; export default trim"}),
    "relative import": (
        "a b/t.mjs:trim",
        {
            "a b/t.mjs": "export * from './cut.mjs'",
            "a b/cut.mjs": f"export const trim = await ({JS})",
        },
    ),
    "method": (
        "t.mjs:Memory.trim",
        {
            "t.mjs": f"export class Memory {{ #cut = {JS}; trim(m, n) {{ return this.#cut(m, n) }} }}"
        },
    ),
    "package": ("@a/cut:trim", {"node_modules/@a/cut/index.js": f"exports.trim = {JS}"}),
    "import-only package": (
        "cut:trim",
        {
            "node_modules/cut/package.json": '{"exports": {"import": "./t.mjs"}}',
            "node_modules/cut/t.mjs": f"export const trim = {JS}",
        },
    ),
}


def assert_orphan_found(*target, **options):
    report = verify(*target, **options)
    finding = report.smallest("orphan-result")
    assert (finding["input"], finding["output"]) == ("H A(c1) T(c1)", "T(c1)")
    assert report.exit_code == 1
    assert not report.rules & {"crash", "malformed-output", "over-budget"}


@pytest.mark.parametrize("layout", PYTHON_LAYOUTS)
def test_python_layout(tmp_path, layout):
    target, files = PYTHON_LAYOUTS[layout]
    write_files(tmp_path, files)
    assert_orphan_found("--python", target, "--unit", "messages", cwd=tmp_path)
    assert not list(tmp_path.rglob("__pycache__"))


@pytest.mark.parametrize("layout", NODE_LAYOUTS)
def test_node_layout(tmp_path, layout):
    target, files = NODE_LAYOUTS[layout]
    write_files(tmp_path, files)
    assert_orphan_found("--node", target, "--unit", "messages", cwd=tmp_path)


@pytest.mark.parametrize("manifest", ["{}", ESM])
@pytest.mark.parametrize("export", ["trim", "default"])
def test_typescript(tmp_path, manifest, export):
    main = "import { cut } from './cut'; export const trim = cut; export default cut;"
    write_files(
        tmp_path, {"package.json": manifest, "t.ts": main, "cut.ts": f"export const cut = {TS}"}
    )
    (tmp_path / "node_modules").symlink_to(NODE_MODULES)
    assert_orphan_found("--node", f"t.ts:{export}", "--unit", "messages", cwd=tmp_path)


@pytest.mark.parametrize(
    ("flag", "file", "text"),
    [
        ("--python", "t.py", PY + "size = lambda m: len(m)"),
        ("--node", "t.mjs", f"export const trim = {JS}, size = (m) => m.length"),
    ],
)
def test_counter_flag(tmp_path, flag, file, text):
    write_files(tmp_path, {file: text})
    assert_orphan_found(flag, f"{file}:trim", "--counter", f"{file}:size", cwd=tmp_path)


def test_a_copied_preset_is_an_ordinary_target(tmp_path):
    def copy(preset, name):
        write_files(tmp_path, {name: trimcheck("list", "presets", "--source", preset).stdout})

    copy("langchain-trim", "langchain_core.py")
    assert_orphan_found(
        "--python", "langchain_core.py:trim", "--interpreter", CURRENT_PYTHON, cwd=tmp_path
    )
    copy("langchain-js-trim", "copy.cjs")
    (tmp_path / "node_modules").symlink_to(NODE_MODULES)
    assert_orphan_found("--node", "copy.cjs:trim", cwd=tmp_path)


@pytest.mark.parametrize(
    ("flag", "target", "text", "said"),
    [
        ("--python", "absent.py:trim", "", "no such file: absent.py"),
        ("--python", "absent:trim", "", "No module named 'absent'"),
        ("--python", "t.py:trimm", PY, "the functions there are: trim"),
        ("--python", "t.py:trim", "def trim(:", "SyntaxError"),
        ("--python", "t.py:trim", "import absent", "--interpreter"),
        ("--python", "t.py:trim", "raise SystemExit(0)", "importing t.py failed"),
        ("--python", "t.py:trim", PY, "--unit messages"),
        (
            "--python",
            "t.py:Memory.trim",
            METHOD + "    def __init__(self, x): ...",
            "needs an instance",
        ),
        ("--node", "absent.js:trim", "", "no such file: absent.js"),
        ("--node", "t.mjs:trimm", f"export const trim = {JS}", "it exports: trim"),
        ("--node", "t.mjs:trim", "import 'absent'", "'absent'"),
        ("--node", "t.mjs:trim", f"export const trim = {JS}", "--unit messages"),
        ("--node", "t.ts:trim", f"export const trim = {TS}", "npm install --save-dev tsx"),
    ],
)
def test_cannot_start(tmp_path, flag, target, text, said):
    if text:
        write_files(tmp_path, {target.partition(":")[0]: text})
    done = trimcheck("verify", flag, target, cwd=tmp_path)
    assert done.returncode == 2
    assert said in done.stderr


@pytest.mark.parametrize(
    ("flag", "file", "text"),
    [
        (
            "--python",
            "t.py",
            "import sys\ndef trim(m, n): return sys.exit(3) if len(m) == 2 else m[:n]",
        ),
        (
            "--node",
            "t.mjs",
            "export const trim = (m, n) => m.length === 2 ? process.exit(3) : m.slice(0, n)",
        ),
    ],
)
def test_exiting_is_a_crash_and_the_run_goes_on(tmp_path, flag, file, text):
    write_files(tmp_path, {file: text})
    report = verify(flag, f"{file}:trim", "--unit", "messages", cwd=tmp_path, cases=40)
    assert len(report.smallest("crash")["input"].split()) == 2
    assert "newest-lost" in report.rules
