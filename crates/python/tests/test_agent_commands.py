"""`verify --agent` and `serve` from the command line."""

import json
import os
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import pytest

TRIMCHECK = os.environ["TRIMCHECK"]
EXAMPLES = Path(os.environ["README"]).parent / "examples/agents"
COMMAND = [sys.executable, "-IS", str(Path(__file__).parent / "subjects/command.py")]
AS_AGENT = ["--agent", "--tool", "read"]
WITH_SESSION = ["--session", "{tmp}/session", "{prompt}"]


def trimcheck(*words, **options):
    return subprocess.run(
        [TRIMCHECK, *map(str, words)], capture_output=True, text=True, timeout=300, **options
    )


def verify(*words, cases=14, **options):
    return trimcheck(
        "verify", "--seed", 1, "--cases", cases, "--without", "long,huge", *words, **options
    )


def findings(done):
    return [(it["level"], it["rule"], it["script"]) for it in json.loads(done.stdout)["findings"]]


@pytest.mark.parametrize(
    "way", [[], ["--url", "{url}/any/base", *WITH_SESSION]], ids=["stdin", "prompt"]
)
def test_a_command_is_given_its_prompts(way):
    assert verify(*AS_AGENT, "--jobs", 2, "--", *COMMAND, *way).returncode == 0
    done = verify(*AS_AGENT, "--json", "--", *COMMAND, "--keep", 3, *way, cases=1)
    assert ("error", "orphan-result", "H A(c1) T(c1) A H") in findings(done)


def test_a_report_depends_on_the_seed_alone_and_its_findings_are_cases(tmp_path):
    agent = [*AS_AGENT, "--", *COMMAND, "--keep", 3, "--on-error", "exit"]
    one, two = (verify("--jobs", jobs, "--deny", "turn-abandoned", *agent) for jobs in (1, 2))
    assert (one.returncode, one.stdout) == (1, two.stdout)
    assert "\\u001b[31m429 from {url}/v1" in one.stdout

    assert (
        verify("--save", tmp_path / "found", "--junit", tmp_path / "junit.xml", *agent).returncode
        == 1
    )
    assert 'name="agent orphan-result (plain)"' in (tmp_path / "junit.xml").read_text()
    assert verify("--baseline", tmp_path / "found", "--shard", "2/2", *agent).returncode == 0
    assert trimcheck("replay", tmp_path / "found", *agent).returncode == 1
    assert trimcheck("replay", tmp_path / "found", *AS_AGENT, "--", *COMMAND).returncode == 0


def test_a_run_that_fails_on_a_bad_reply_is_a_warning_and_one_that_hangs_an_error():
    done = verify(
        *AS_AGENT, "--json", "--", *COMMAND, "--on-error", "exit", *WITH_SESSION, cases=12
    )
    assert (done.returncode, {it[:2] for it in findings(done)}) == (
        0,
        {("warning", "turn-abandoned")},
    )
    done = verify(
        *AS_AGENT,
        "--json",
        "--timeout",
        2,
        "--without",
        "server-errors",
        "--",
        *COMMAND,
        "--on-error",
        "hang",
        cases=11,
    )
    assert findings(done) == [("error", "hang", "H A!rate-limit H")]


def test_a_session_that_outlives_its_case_is_explained(tmp_path):
    done = verify(*AS_AGENT, "--", *COMMAND, "--session", tmp_path / "session", "{prompt}")
    assert (done.returncode, "{tmp}" in done.stdout) == (2, True)


def test_without_a_tool_the_declared_ones_are_listed():
    done = verify("--agent", "--", *COMMAND)
    assert (done.returncode, "declares delete, read" in done.stderr) == (3, True)


def test_a_function_in_either_language_is_an_agent(tmp_path):
    function = f"{EXAMPLES}/weather.py:chat"
    done = verify(
        "--agent",
        "--tool",
        "get_weather",
        "--json",
        "--interpreter",
        sys.executable,
        "--python",
        function,
    )
    assert {it[1] for it in findings(done)} == {"orphan-result", "task-lost"}

    (tmp_path / "app.mjs").write_text("""
        export async function chat(prompts) {
          const tools = [{ type: "function", function: { name: "read" } }], messages = [];
          for (const content of prompts) {
            messages.push({ role: "user", content });
            const body = JSON.stringify({ model: "gpt-4o", messages, tools });
            const reply = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, { method: "POST", body });
            if (reply.ok) messages.push((await reply.json()).choices[0].message);
          }
        }""")
    done = verify(*AS_AGENT, "--json", "--node", tmp_path / "app.mjs:chat")
    assert ("error", "unanswered-call", "H A(c1) T(c1) A H") in findings(done)


@pytest.mark.parametrize(("role", "code"), [("user", 0), ("tool", 1), (None, 2)])
def test_serve_says_by_its_exit_code_whether_it_refused(role, code):
    with subprocess.Popen(
        [TRIMCHECK, "serve", "--json", "--script", "A"], stdout=subprocess.PIPE
    ) as server:
        url = json.loads(server.stdout.readline())["url"]
        body = {
            "model": "gpt-4o",
            "messages": [{"role": role, "tool_call_id": "c1", "content": "Hi"}],
        }
        if role:
            request = urllib.request.Request(
                f"{url}/v1/chat/completions", json.dumps(body).encode(), {"Authorization": "secret"}
            )
            try:
                urllib.request.urlopen(request).close()
            except urllib.error.HTTPError as error:
                assert (error.code, role) == (400, "tool")
            verdict = server.stdout.readline()
            assert json.loads(verdict)["refused"] == bool(code) and b"secret" not in verdict
        server.send_signal(signal.SIGTERM)
        assert server.wait() == code


def test_serve_runs_a_command():
    for keep, code in ((0, 0), (1, 1)):
        done = trimcheck(
            "serve", "--tool", "read", "--", *COMMAND, "--keep", keep, input="Hello\n" * 20
        )
        assert done.returncode == code, done.stdout


def test_a_coding_agent_is_driven_from_its_command_line(tmp_path):
    (tmp_path / "notes.txt").write_text("Buy milk.")
    home = Path(os.environ["NODE_22"])
    path = os.pathsep.join(
        map(str, (home / "runtime/bin", home / "node_modules/.bin", os.environ["PATH"]))
    )
    options = {"cwd": tmp_path, "env": {**os.environ, "PATH": path}}
    agent = ["--agent", "--tool", 'read={"path":"notes.txt"}', "--json", "--"]
    agent += [EXAMPLES / "pi.sh", "anthropic-messages", "claude-sonnet-4-5", "{prompt}"]

    # The few scripts of a run that take no pause for a retry.
    done = verify(
        "--jobs",
        2,
        "--without",
        "broken-streams,rate-limits,server-errors,parallel",
        *agent,
        cases=7,
        **options,
    )
    assert (done.returncode, findings(done)) == (0, []), done.stdout + done.stderr

    done = trimcheck("replay", EXAMPLES / "pi-dense-text.json", *agent, **options)
    [finding] = json.loads(done.stdout)["findings"]
    assert (finding["level"], finding["rule"]) == ("error", "never-recovers")
    body = finding["request"]
    counted = trimcheck("check", "-", "--max-tokens", 64000, input=json.dumps(body))
    assert "over-budget" in counted.stdout
