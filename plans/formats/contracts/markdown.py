"""Cuts a Markdown document into the code, the tables and the prose that the readers take."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from plans.formats.contracts.passage import Passage, Places

_PARSER = MarkdownIt("commonmark").enable("table").disable(["inline", "html_block"])
_COMMENT = re.compile(r"^[ \t]*<!--.*?(?:-->|\Z)|<!--(?:(?!<!--)[^\n]){0,2000}?-->", re.DOTALL | re.MULTILINE)


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Grid:
    """A table in Markdown."""

    header: Row
    rows: Sequence[Row]
    heading: str
    lead: str
    places: Places

    def column(self, title: str) -> int | None:
        """The first whose title matches."""
        titles = (cell.strip("*`_ ") for cell in self.header.cells)
        return next((at for at, each in enumerate(titles) if re.fullmatch(title, each, re.IGNORECASE)), None)

    def cell(self, row: Row, title: str) -> str:
        at = self.column(title)
        return "" if at is None else row.cells[at].replace("`", "").strip("* -—–")


@dataclass
class Pieces:
    code: list[tuple[str, Passage]] = field(default_factory=list)
    """Each with its language."""
    grids: list[Grid] = field(default_factory=list)
    prose: list[Passage] = field(default_factory=list)


def pieces_of(text: str, places: Places) -> Pieces:
    tokens = _PARSER.parse(_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text))
    pieces, heading, lead = Pieces(), "", ""
    for at, token in enumerate(tokens):
        first = token.map[0] + 1 if token.map else 0
        if token.type in {"fence", "code_block"}:
            language = token.info.strip().lower().partition(" ")[0]
            pieces.code.append(
                (language, Passage(token.content, first + (token.type == "fence"), places, lead))
            )
        elif token.type == "table_open":
            header, *rows = _rows(tokens, at)
            pieces.grids.append(Grid(header, rows, heading, lead, places))
        elif token.type in {"heading_open", "paragraph_open"}:
            words = tokens[at + 1].content
            pieces.prose.append(Passage(words, first, places, lead))
            heading, lead = (words if token.type == "heading_open" else heading), words
    return pieces


def _rows(tokens: Sequence[Token], start: int) -> Iterator[Row]:
    row = Row(0, [])
    for token in (tokens[at] for at in range(start, len(tokens))):
        if token.type == "tr_open" and token.map:
            row = Row(token.map[0] + 1, [])
        elif token.type == "inline":
            row.cells.append(token.content)
        elif token.type == "tr_close":
            yield row
        elif token.type == "table_close":
            return
