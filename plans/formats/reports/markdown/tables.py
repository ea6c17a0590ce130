"""Reads a table row as if it were a list item with fields."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from plans.formats.reports.markdown.entries import Statement
from plans.formats.reports.markdown.marks import field_of, rating
from plans.formats.reports.markdown.outline import LOOKED_AT

_NUMBER_COLUMN = re.compile(r"#|id|no\.?|ref|(?:finding|issue) (?:id|#)", re.IGNORECASE)
_IDENTIFIER = re.compile(r"\W*(?:[A-Za-z]{1,6}[- ]?){0,2}\d[\d.]*[a-z]?\W*")
_TEXT_COLUMN = re.compile(
    r"finding|issue|problem|descri|summary|detail|concern|observation|gap|violation", re.IGNORECASE
)
_LABELS = {"severity": "Severity", "state": "Status", "place": "File", "line": "Line"}


class Row(NamedTuple):
    statement: Statement
    number: str
    detail: str
    cells: Sequence[str]
    status: str
    names_problem: bool
    """Whether the table has a column for what is wrong."""


def rows_of(table: Sequence[Sequence[str]], *, is_checklist: bool) -> Iterator[Row]:
    header = [name.strip("*_` ")[:80] for name in table[0]]
    keys = [_key(name) for name in header]
    for whole in table[1:]:
        cells = [cell[:LOOKED_AT] for cell in whole]
        keyed = [
            (key, cell) for key, cell in zip(keys, cells, strict=True) if re.search(r"[^\s\u2013—-]", cell)
        ]
        number = next(
            (cell.strip("*`[]#. ") for _, cell in keyed[:1] if _IDENTIFIER.fullmatch(cell[:40])), ""
        )
        worded = [(key, cell) for key, cell in keyed if key in {"title", "other"} and _has_words(cell)]
        titles = [cell for key, cell in worded if key == "title"]
        others = [cell for _, cell in worded]
        first = next(iter(others if is_checklist else titles or sorted(others, key=len, reverse=True)), "")
        fields = [f"{_LABELS[key]}: {cell}" for key, cell in keyed if key in _LABELS]
        if "severity" not in keys:
            fields += [
                f"Severity: {cell}"
                for _, cell in keyed[:2]
                if len(cell) < 15 and not is_checklist and rating(cell)
            ]
        yield Row(
            Statement(first, [*fields, *(cell for cell in others if cell != first)]),
            number,
            "\n".join(f"- {name}: {cell}" for name, cell in zip(header, whole, strict=True) if cell),
            cells,
            " ".join(cell for key, cell in keyed if key == "state"),
            bool(titles),
        )


def _key(name: str) -> str:
    if _NUMBER_COLUMN.fullmatch(name):
        return "number"
    if re.fullmatch(r"result|covered\??|fixed\?", name, re.IGNORECASE):
        return "state"
    key, rest = field_of(name) or ("other", "")
    return "title" if (key == "other" or rest) and _TEXT_COLUMN.search(name) else key


def _has_words(cell: str) -> bool:
    return bool(re.search(r"[^\W\d_]{2}", cell)) and not _IDENTIFIER.fullmatch(cell[:40])
