"""The `trimcheck` command."""

import signal
import sys

from ._native import run_command


def main() -> None:
    # Python's own handler would only note an interrupt for when the command is over.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(run_command(["trimcheck", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
