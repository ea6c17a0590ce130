"""Reads a Markdown table that lists the columns of a database table."""

import re
from collections.abc import Iterator

from plans.domain.contracts import Column, Constraint, Contracts, Rule, Table, Unread
from plans.domain.migration.statements import SERIAL, literal
from plans.formats.contracts.constraint_names import with_constraint
from plans.formats.contracts.markdown import Grid, Row
from plans.formats.contracts.type_names import sql_type

_COLUMN = r"column(?: name)?|カラム名?|列名"
_NAME = rf"{_COLUMN}|field(?: name)?|name|attribute|字段名?|フィールド名?"
_TYPE = r"(?:data |sql )?type|(?:データ)?型|(?:数据)?类型"
_IDENTIFIER = r"[A-Za-z_][\w.]*"
_A_TABLE = re.compile(r"\b(?:tables?|database)\b|テーブル|表$|数据库", re.IGNORECASE)
_NO_TABLE = re.compile(
    r"\b(?:csv|spreadsheet|request|response|payload|screen|ui|output|report)\b", re.IGNORECASE
)
_TABLE_NAMES = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"`({_IDENTIFIER})`\**\s*(?:table\b|テーブル|表)",
        rf"\btable\**:?\**\s+\**`({_IDENTIFIER})`",
        rf"^[\W\d]*(?:new )?table\**:?\**\s+({_IDENTIFIER})\W*$",
        rf"^[\W\d]*(?:the )?(?!(?:new|the|a|this|database|tables?|columns|fields|schema)\b)"
        rf"({_IDENTIFIER})\W*(?:table)?\W*$",
        rf"^[^`]*`({_IDENTIFIER})`[^`]*$",
    )
]
_KEY = re.compile(r"\bPK\b|(?i:primary key)|主キー|主键")
_YES = re.compile(r"y|yes|true|required|[✓✔✅○是]", re.IGNORECASE)
_NO = re.compile(r"n|no|false|[✗❌×否]", re.IGNORECASE)
_CHANGES = re.compile(
    r"\b(?:existing|(?:new|added|extra) (?:columns?|fields?)|gains?|adds?\b.*\bto)\b", re.IGNORECASE
)


def read_columns(grid: Grid) -> Contracts:
    if not grid.places.is_meant(grid.header.line) or not _lists_columns(grid):
        return Contracts()
    source = grid.places.source(grid.header.line, grid.rows[-1].line)
    words = (grid.lead[:300], grid.heading[:300])
    name = next((found[1] for sign in _TABLE_NAMES for text in words if (found := sign.search(text))), "")
    if not name:
        return Contracts(unread=(Unread(text="A list of columns that names no table", source=source),))
    rows = {grid.cell(row, _NAME): row for row in grid.rows if re.match(r"\w", grid.cell(row, _NAME))}
    columns = tuple(_column(grid, row) for row in rows.values())
    table = Table(
        name=name.rstrip("."), columns=columns, partial=any(map(_CHANGES.search, words)), sources=(source,)
    )
    for constraint in _constraints(rows):
        table = with_constraint(table, constraint)
    return Contracts(tables=(table,))


def _lists_columns(grid: Grid) -> bool:
    """Names and types alone may as well be a request or a struct: something must say that they are stored."""
    if not grid.rows or grid.column(_NAME) is None or grid.column(_TYPE) is None:
        return False
    if any(_KEY.search(" ".join(row.cells)) for row in grid.rows):
        return True
    around = (grid.lead, *grid.places.element_at(grid.header.line).section[-2:])
    is_stored = grid.column(_COLUMN) is not None or any(map(_A_TABLE.search, around))
    return is_stored and not _NO_TABLE.search(grid.heading)


def _column(grid: Grid, row: Row) -> Column:
    stated = re.split(
        r"(?i),? (?:not null|null|unique|primary key|default|pk|fk)\b|\?| \([a-z]", grid.cell(row, _TYPE)
    )[0]
    is_required = (
        re.search(r"(?i)\bnot null\b", " ".join(row.cells))
        or _NO.fullmatch(grid.cell(row, r"null(?:able)?\??|可空"))
        or _YES.fullmatch(grid.cell(row, r"required\??|not null|必須|必填"))
        or re.match(r"(?i)required\b", grid.cell(row, "constraints?|notes?"))
    )
    listed = re.fullmatch(r"(?i)enum ?\((.+)\)", stated)
    return Column(
        name=grid.cell(row, _NAME),
        type="TEXT" if listed else sql_type(stated),
        nullable=not is_required,
        default=_default(grid, row),
        generated=SERIAL if stated.lower().endswith("serial") else "",
        values=tuple(value.strip(" '\"") for value in listed[1].split(",")) if listed else (),
    )


def _default(grid: Grid, row: Row) -> str:
    """Only a plain value: the cell may as well hold a remark."""
    at = grid.column("default|デフォルト|默认值")
    remark = re.search(r"(?i)\bdefault:? `?('[^']*'|[\w.()-]+)", " ".join(row.cells))
    stated = row.cells[at].strip("` ") if at is not None else remark[1] if remark else ""
    if stated.lower() in {"now()", "now", "current_timestamp"}:
        return "CURRENT_TIMESTAMP"
    if quoted := re.fullmatch(r"'([^']*)'|\"([^\"]*)\"", stated):
        return literal(quoted[1] or quoted[2] or "")
    return stated.upper() if re.fullmatch(r"(?i)true|false|-?\d+(?:\.\d+)?|\w+\(\)", stated) else ""


def _constraints(rows: dict[str, Row]) -> Iterator[Constraint]:
    said = {name: " ".join(row.cells).replace("`", "") for name, row in rows.items()}
    if keys := tuple(name for name, text in said.items() if _KEY.search(text)):
        yield Constraint(rule=Rule.PRIMARY_KEY, columns=keys)
    for name, text in said.items():
        if name not in keys and re.search(r"\bUNIQUE\b|(?<!not )\b[Uu]nique\b(?! \w)", text):
            yield Constraint(rule=Rule.UNIQUE, columns=(name,))
        if found := re.search(r"(?i)\b(?:FK|foreign key|references)\W+(?:to )?(\w+) ?[.(](\w+)", text):
            yield Constraint(
                rule=Rule.FOREIGN_KEY, columns=(name,), target=found[1], target_columns=(found[2],)
            )
