"""Markdown tables, both ways."""

import re
from collections.abc import Iterable, Sequence


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A pipe ends a cell even inside a code span. One that `inline` has escaped needs no second escape."""
    lines = [" | ".join(re.sub(r"^\\\||\|", r"\\|", cell) for cell in row) for row in rows]
    return "\n".join(
        f"| {line} |" for line in [" | ".join(head), " | ".join("---" for _ in head), *lines]
    ) * bool(lines)


def cells(row: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", row)[1:-1]]
