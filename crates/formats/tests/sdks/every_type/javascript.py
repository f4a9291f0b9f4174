"""Asks types.cjs about the JavaScript packages."""

import json
import subprocess
from pathlib import Path


def ask(command):
    script = Path(__file__).with_name("types.cjs")
    return json.loads(subprocess.check_output(["node", script, command], encoding="utf-8"))
