"""An agent with a command line, on the standard library. Its session is a file."""

import argparse
import json
import os
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("--url", default=os.environ["OPENAI_BASE_URL"])
parser.add_argument("--session", type=Path)
parser.add_argument("--keep", type=int, default=0)
parser.add_argument("--on-error", choices=["retry", "exit", "hang"], default="retry")
parser.add_argument("prompt", nargs="?")
options = parser.parse_args()
TOOLS = [{"type": "function", "function": {"name": name}} for name in ("read", "delete")]


def ask(history):
    body = {"model": "gpt-4o", "messages": history[-options.keep :], "tools": TOOLS}
    try:
        with urllib.request.urlopen(
            f"{options.url}/chat/completions", json.dumps(body).encode()
        ) as reply:
            return json.load(reply)["choices"][0]["message"]
    except urllib.error.HTTPError as error:
        if options.on_error == "hang":
            time.sleep(600)
        if options.on_error == "exit" or error.code == 400:
            sys.exit(f"\x1b[31m{error.code} from {options.url}")
        return ask(history)


has_session = options.session and options.session.exists()
history = json.loads(options.session.read_text()) if has_session else []
for prompt in [options.prompt] if options.prompt else sys.stdin:
    history.append({"role": "user", "content": prompt})
    while history[-1]["role"] != "assistant":
        history.append(reply := ask(history))
        history += [
            {"role": "tool", "tool_call_id": it["id"], "content": "Done"}
            for it in reply.get("tool_calls", [])
        ]
if options.session:
    options.session.write_text(json.dumps(history))
