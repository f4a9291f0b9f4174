"""Writes measured tables into the pages under docs/."""

import re
import sys
from pathlib import Path


def table(heads: list[str], rows: list[list[str]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def replace_section(page: Path, name: str, text: str) -> None:
    """Replaces what stands between `<!-- NAME -->` and `<!-- /NAME -->`."""
    start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
    replaced, found = re.subn(
        f"{start}.*?{end}", lambda _: f"{start}\n{text}\n{end}", page.read_text(), flags=re.DOTALL
    )
    if found != 1:
        sys.exit(f"{page} must hold one {start} and one {end}")
    page.write_text(replaced)
