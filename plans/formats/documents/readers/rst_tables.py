"""reStructuredText's tables as Markdown's. Each keeps its place, with its rows closed up at the top."""

import csv
import re
from collections.abc import Sequence

from docutils.parsers.rst.tableparser import GridTableParser, SimpleTableParser, TableMarkupError
from docutils.statemachine import StringList

from plans.formats.documents.readers.prose import table_lines
from plans.formats.documents.readers.rst_inline import inline

_GRID_BORDER = re.compile(r"\+-[-+]+\+")
_SIMPLE_BORDER = re.compile(r"=+(?: +=+)+")
_LIST_CELL = re.compile(r"(?:([*-]) +| {1,3})[-*](?: +|$)")


def drawn_table(lines: list[str], at: int) -> list[str]:
    """Nothing if no sound table starts at this line, which is then read as words."""
    is_grid = bool(_GRID_BORDER.fullmatch(lines[at]))
    if not is_grid and not _SIMPLE_BORDER.fullmatch(lines[at]):
        return []
    end = at + 1
    while end < len(lines) and (lines[end] or not (is_grid or _SIMPLE_BORDER.fullmatch(lines[end - 1]))):
        end += 1
    block = StringList(lines[at:end])
    parser = GridTableParser() if is_grid else SimpleTableParser()
    block.pad_double_width(parser.double_width_pad_char)
    try:
        _, head, body = parser.parse(block)
    except (TableMarkupError, AssertionError, IndexError):
        # Taken whole, so that none of its lines is tried as the start of another table.
        return [inline(line) for line in lines[at:end]]
    rows = [[" ".join(cell[3]) if cell else "" for cell in row] for row in [*head, *body]]
    return _padded(rows, end - at)


def directive_table(kind: str, body: list[str], header: str) -> list[str]:
    if kind == "list-table":
        return _padded(_listed(body), len(body))
    if kind != "csv-table":
        return []
    try:
        rows = list(csv.reader([f"{line}\n" for line in [header, *body] if line], skipinitialspace=True))
    except csv.Error:
        return []
    return _padded(rows, len(body))


def _listed(body: list[str]) -> list[list[str]]:
    rows: list[list[str]] = []
    for line in filter(None, body):
        cell = _LIST_CELL.match(line)
        if (cell and cell[1]) or not rows:
            rows.append([])
        if cell or not rows[-1]:
            rows[-1].append(line[cell.end() if cell else 0 :])
        else:
            rows[-1][-1] += line
    return rows


def _padded(rows: Sequence[Sequence[str]], size: int) -> list[str]:
    lines = table_lines([[inline(cell) for cell in row] for row in rows]) if rows else []
    return [*lines, *[""] * (size - len(lines))] if 0 < len(lines) <= size else []
