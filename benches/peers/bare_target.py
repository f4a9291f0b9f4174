"""`bare_target.py FILE.py REQUESTS` does only what a target must: parse, call `trim`, serialize."""

import json
import runpy
import sys
from pathlib import Path


def main() -> None:
    target, requests = map(Path, sys.argv[1:])
    shim = Path(__file__).parents[2] / "crates/targets/adapters/trimcheck_shim/conversion.py"
    count = runpy.run_path(str(shim))["count"]
    sys.path.append(str(target.parent))
    trim = runpy.run_path(str(target))["trim"]
    with requests.open("rb") as lines:
        next(lines)  # the handshake
        for request in map(json.loads, lines):
            try:
                json.dumps(trim(request["messages"], request["budget"], count))
            except Exception as error:
                if type(error).__name__ != "CannotFit":
                    raise


if __name__ == "__main__":
    main()
