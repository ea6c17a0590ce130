"""What the blueprint's pages share."""

from collections.abc import Iterable, Sequence

from plans.domain.markdown import inline
from plans.domain.plan import Plan


def title(plan: Plan, page: str) -> str:
    return f"# {page}: {inline(plan.title)}" if plan.title else f"# {page}"


def grid(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table of cells that are already Markdown, or nothing for no rows."""
    body = [_row(cells) for cells in rows]
    return "\n".join([_row(header), "|---" * len(header) + "|", *body]) if body else ""


def _row(cells: Sequence[str]) -> str:
    # `inline` has already escaped a bar that opens the text.
    escaped = (cell.removeprefix("\\") if cell.startswith("\\|") else cell for cell in cells)
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in escaped) + " |"
