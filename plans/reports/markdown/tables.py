"""Rewrites a table's row as a list item with fields, so that one set of rules reads both."""

import re
from collections.abc import Sequence

from plans.reports.markdown.marks import field_of, rating

_NUMBER_COLUMN = re.compile(r"#|id|no\.?|ref|(?:finding|issue) (?:id|#)", re.IGNORECASE)
_STATE_COLUMN = re.compile(
    r"(?:test )?(?:result|status)|covered\??|fixed\?|pass(?:ed\?|/fail)", re.IGNORECASE
)
_TEXT_COLUMN = re.compile(
    r"finding|issue|problem|descri|summary|detail|concern|observation|gap|violation", re.IGNORECASE
)
_IDENTIFIER = re.compile(r"\W*(?:[A-Za-z]{1,6}[- ]?){0,2}\d[\d.]*[a-z]?\W*")
_LABELS = {"severity": "Severity", "state": "Status", "place": "File", "line": "Line"}


def column_key(name: str) -> str:
    """`number`, or a key of `marks.FIELDS`."""
    if _NUMBER_COLUMN.fullmatch(name):
        return "number"
    key, rest = ("state", "") if _STATE_COLUMN.fullmatch(name) else field_of(name) or ("other", "")
    return "title" if (key == "other" or rest) and _TEXT_COLUMN.search(name) else key


def row_number(cells: Sequence[str]) -> str:
    return cells[0].strip("*`[]#. ") if _IDENTIFIER.fullmatch(cells[0][:40]) else ""


def row_lines(keys: Sequence[str], cells: Sequence[str]) -> list[str]:
    """Its title, its fields, and then its other cells."""
    keyed = [(key, cell) for key, cell in zip(keys, cells, strict=True) if cell.strip(" \u2013—-")]
    worded = [(key, cell) for key, cell in keyed if key in {"title", "other"} and _has_words(cell)]
    others = [cell for _, cell in worded]
    title = next((cell for key, cell in worded if key == "title"), max(others, key=len, default=""))
    fields = [f"{_LABELS[key]}: {cell}" for key, cell in keyed if key in _LABELS]
    if "severity" not in keys:
        fields += [f"Severity: {cell}" for _, cell in keyed[:2] if len(cell) < 15 and rating(cell)]
    return [title, *fields, *(cell for cell in others if cell != title)]


def _has_words(cell: str) -> bool:
    return bool(re.search(r"[^\W\d_]{2}", cell)) and not _IDENTIFIER.fullmatch(cell[:40])
