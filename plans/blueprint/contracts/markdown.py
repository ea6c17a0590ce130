"""Reads the endpoints and tables that a Markdown document states in its lines and its tables."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from markdown_it.token import Token

from plans.blueprint.contracts.excerpt import ElementsByLine, Excerpt
from plans.blueprint.contracts.names import sql_type, with_constraint
from plans.blueprint.schema_diff.statements import SERIAL, literal
from plans.domain.contracts import (
    Body,
    Column,
    Constraint,
    Contracts,
    Endpoint,
    Route,
    Rule,
    Table,
    Unread,
    routes_in,
)
from plans.domain.design import Kind
from plans.text import markdown

_PARSER = markdown.parser(without=["inline"], nesting=8)
_COMMENT = re.compile(r"^[ \t]*<!--.*?(?:-->|\Z)|<!--(?:(?!<!--)[^\n]){0,2000}?-->", re.DOTALL | re.MULTILINE)

_STATUS = re.compile(r"(?<![\w.])([1-5][0-9]{2})\b[ :-]*((?:(?![,;] *[1-5][0-9]{2}\b)[^;])*)")
_SUMMARY = re.compile(r"[`*]*(?:\s+(?://|#|--?|[–—])|:)\s+(\S.*)")
_ANSWERS = r"responses?(?: body)?|answers?|returns?|success|output|レスポンス|响应"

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


class GridRow(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Grid:
    """A table in Markdown."""

    header: GridRow
    rows: Sequence[GridRow]
    heading: str
    lead: str
    places: ElementsByLine

    def column(self, title: str) -> int | None:
        """The first whose title matches."""
        return _column_titled(title, *self.header.cells)

    def cell(self, row: GridRow, title: str) -> str:
        at = self.column(title)
        return "" if at is None else row.cells[at].replace("`", "").strip("* -—–")


@dataclass
class DocumentParts:
    code: list[tuple[str, Excerpt]] = field(default_factory=list)
    """Each with its language."""
    grids: list[Grid] = field(default_factory=list)
    prose: list[Excerpt] = field(default_factory=list)


def document_parts(text: str, places: ElementsByLine) -> DocumentParts:
    tokens = _PARSER.parse(_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text))
    pieces, heading, lead = DocumentParts(), "", ""
    for at, token in enumerate(tokens):
        first = token.map[0] + 1 if token.map else 0
        if token.type in {"fence", "code_block"}:
            language = token.info.strip().lower().partition(" ")[0]
            pieces.code.append(
                (language, Excerpt(token.content, first + (token.type == "fence"), places, lead))
            )
        elif token.type == "table_open":
            header, *rows = _rows(tokens, at)
            pieces.grids.append(Grid(header, rows, heading, lead, places))
        elif token.type in {"heading_open", "paragraph_open"}:
            words = tokens[at + 1].content
            pieces.prose.append(Excerpt(words, first, places, lead))
            heading, lead = (words if token.type == "heading_open" else heading), words
    return pieces


def read_lines(passage: Excerpt) -> Iterator[Endpoint]:
    for number, line in enumerate(passage.text.split("\n"), passage.first_line):
        for route in _stated(line, number, passage.places):
            summary = _SUMMARY.fullmatch(route.rest.rstrip()) if route.leads else None
            yield replace(route.endpoint, summary=summary[1] if summary else "")


def read_rows(grid: Grid) -> Iterator[Endpoint]:
    for row in grid.rows:
        methods, path = (
            grid.cell(row, "(?:http )?method|verb|メソッド|方法"),
            grid.cell(row, "path|endpoint|route|ur[il]|パス|路径"),
        )
        line = f"{methods.upper()} {path}" if methods and path.startswith("/") else " | ".join(row.cells)
        for route in _stated(line, row.line, grid.places):
            yield _described(route.endpoint, grid, row) if route.leads else route.endpoint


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


@lru_cache(maxsize=256)
def _column_titled(title: str, *header: str) -> int | None:
    titles = (cell.strip("*`_ ") for cell in header)
    return next((at for at, each in enumerate(titles) if re.fullmatch(title, each, re.IGNORECASE)), None)


def _rows(tokens: Sequence[Token], start: int) -> Iterator[GridRow]:
    row = GridRow(0, [])
    for token in (tokens[at] for at in range(start, len(tokens))):
        if token.type == "tr_open" and token.map:
            row = GridRow(token.map[0] + 1, [])
        elif token.type == "inline":
            row.cells.append(token.content)
        elif token.type == "tr_close":
            yield row
        elif token.type == "table_close":
            return


def _stated(line: str, number: int, places: ElementsByLine) -> Iterator[Route]:
    """In background, and in a test, a route that is only mentioned may be anyone's, or a wrong one."""
    element = places.element_at(number)
    needs_lead = element.kind in {Kind.CONTEXT, Kind.TEST}
    for route in routes_in(line, element.section):
        if places.is_meant(number) and (route.leads or not needs_lead):
            yield route._replace(endpoint=replace(route.endpoint, sources=(places.source(number, number),)))


def _described(endpoint: Endpoint, grid: Grid, row: GridRow) -> Endpoint:
    answer, request = grid.cell(row, _ANSWERS), grid.cell(row, "request(?: body)?|body|input|リクエスト|请求")
    coded = "; ".join(
        [answer, grid.cell(row, r"status(?: codes?)?|codes?"), grid.cell(row, "errors?|エラー|错误码?")]
    )
    responses = {
        code: Body(status=code, description=words.strip(" ,")) for code, words in _STATUS.findall(coded)
    }
    if answer and not _STATUS.search(answer):
        status = next((code for code in responses if code.startswith("2")), "")
        responses = {status: Body()} | responses | {status: Body(status=status, description=answer)}
    return replace(
        endpoint,
        summary=grid.cell(row, "description|summary|purpose|does|説明|说明|描述"),
        request=Body(description=request) if request.lower() not in {"", "none", "n/a"} else None,
        responses=tuple(responses.values()),
    )


def _lists_columns(grid: Grid) -> bool:
    """Names and types alone may as well be a request or a struct: something must say that they are stored."""
    if not grid.rows or grid.column(_NAME) is None or grid.column(_TYPE) is None:
        return False
    if any(_KEY.search(" ".join(row.cells)) for row in grid.rows):
        return True
    around = (grid.lead, *grid.places.element_at(grid.header.line).section[-2:])
    is_stored = grid.column(_COLUMN) is not None or any(map(_A_TABLE.search, around))
    return is_stored and not _NO_TABLE.search(grid.heading)


def _column(grid: Grid, row: GridRow) -> Column:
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


def _default(grid: Grid, row: GridRow) -> str:
    """Only a plain value: the cell may as well hold a remark."""
    at = grid.column("default|デフォルト|默认值")
    remark = re.search(r"(?i)\bdefault:? `?('[^']*'|[\w.()-]+)", " ".join(row.cells))
    stated = row.cells[at].strip("` ") if at is not None else remark[1] if remark else ""
    if stated.lower() in {"now()", "now", "current_timestamp"}:
        return "CURRENT_TIMESTAMP"
    if quoted := re.fullmatch(r"'([^']*)'|\"([^\"]*)\"", stated):
        return literal(quoted[1] or quoted[2] or "")
    return stated.upper() if re.fullmatch(r"(?i)true|false|-?\d+(?:\.\d+)?|\w+\(\)", stated) else ""


def _constraints(rows: dict[str, GridRow]) -> Iterator[Constraint]:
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
