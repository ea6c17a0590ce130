"""Formatted text as Word, HTML and PDF have it, and the Markdown that stands for it.

The general converters drop the labels that a word processor draws before a paragraph, and those are the ids.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

from plans.designs.own_ids import DOTTED_NUMBER, defined_by
from plans.errors import BadInput
from plans.text.markdown import fence_for
from plans.text.phrases import count, listing

TITLE = 0
"""The heading level of a document's title, which stands above its first-level headings."""
BULLET = "-"
WIDEST_TABLE = 64
_LONGEST_LINK = 500
_DECIMAL = re.compile(r"\(?(\d{1,9})[.)]?")
_MARKUP = re.compile(r"[\\*]|~(?=~)|`(?=``)|(?<![^\W_])_|_(?![^\W_])|<(?=[!/A-Za-z])|&(?=#?\w+;)|\](?=\()")
_BLOCK_MARK = re.compile(r"^(?=[#>]|=+$|-+$)")
_UNSEEN = re.compile(r"[\x00-\x08\x0e-\x1f\xad\u200b\ufeff\ud800-\udfff]")

_ROMAN_SIGNS = ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i")
_ROMAN_VALUES = (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1)


class Style(NamedTuple):
    """Outermost first, as the marks are nested."""

    struck: bool = False
    link: str = ""
    bold: bool = False
    italic: bool = False
    code: bool = False


class Run(NamedTuple):
    text: str
    style: Style = Style()


@dataclass
class Paragraph:
    runs: list[Run] = field(default_factory=list)
    heading: int | None = None
    label: str = ""
    """What is drawn before it: BULLET, "2.", "3.2" or "FR-001"."""
    depth: int = 0
    """Above zero inside a list, and greater in an inner one."""
    language: str | None = None
    """Not None for code."""

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)


@dataclass
class Table:
    rows: list[list[list["Part"]]]


Part = Paragraph | Table


class Conversion(NamedTuple):
    text: str
    notices: Sequence[str] = ()
    """What the file holds that the text does not."""


def markdown(name: str, parts: Sequence[Part]) -> str:
    parts = list(_tidied(parts))
    titled = any(isinstance(part, Paragraph) and part.heading == TITLE for part in parts)
    lines: list[str] = []
    margins: list[tuple[int, int]] = []
    for part in parts:
        if isinstance(part, Paragraph) and part.heading is None and (part.depth or part.label):
            lines += _in_list(part, margins)
        else:
            margins.clear()
            lines += ["", *(table_lines(_cells(part)) if isinstance(part, Table) else _lines(part, titled))]
    if not (text := _UNSEEN.sub("", "\n".join(lines)).strip()):
        raise BadInput(f"{name} has no text. If its words are in pictures, type them out.")
    return text + "\n"


def table_lines(rows: Sequence[Sequence[str]]) -> list[str]:
    """The first row is the header, unless it is already a requirement."""
    header, *body = [[], *rows] if rows[0] and _is_id(rows[0][0]) else rows
    columns = max(map(len, rows))
    padded = [*header, *[""] * (columns - len(header))]
    return [
        f"| {' | '.join(' '.join(cell.split()).replace('|', chr(92) + '|') for cell in row)} |"
        for row in [padded, ["---"] * columns, *body]
    ]


def numeral(number: int, form: str) -> str:
    """`form` is how the first is written: 1, 01, 001, a, A, i or I."""
    if form.isdecimal() or not 0 < number < 4000:
        return str(number).zfill(len(form))
    if form in {"a", "A"}:
        rounds, letter = divmod(number - 1, 26)
        return chr(ord(form) + letter) * (rounds + 1)
    letters = ""
    for value, sign in zip(_ROMAN_VALUES, _ROMAN_SIGNS, strict=True):
        times, number = divmod(number, value)
        letters += sign * times
    return letters.upper() if form == "I" else letters


def whole_number(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else default


def left_out(name: str, things: Counter[str]) -> list[str]:
    """The notice for things, counted by their singular noun, that a reader met and could not keep."""
    counted = [count(number, noun) for noun, number in things.items() if number]
    if not counted:
        return []
    return [f"Left out of {name}: {listing(counted)}. Put into the text anything there that must be built."]


def _is_id(words: str) -> bool:
    return bool(defined_by(words) or DOTTED_NUMBER.match(f"{words} "))


def _tidied(parts: Sequence[Part]) -> Iterator[Part]:
    """Without empty paragraphs and tables that only lay out the page, and with lines of code joined."""
    for is_code, group in groupby(parts, lambda part: isinstance(part, Paragraph) and part.language == ""):
        run = list(group)
        if is_code and isinstance(first := run[0], Paragraph):
            code = "\n".join(part.text for part in run if isinstance(part, Paragraph))
            run = [Paragraph([Run(code)], depth=first.depth, label=first.label, language="")]
        for part in run:
            if isinstance(part, Table) and _is_layout(part):
                yield from _tidied([inner for row in part.rows for cell in row for inner in cell])
            elif isinstance(part, Table) or part.text.strip() or part.label not in {"", BULLET}:
                yield part


def _is_layout(table: Table) -> bool:
    long_cells = (cell for row in table.rows for cell in row if len(cell) > 1)
    has_sections = any(isinstance(part, Paragraph) and part.heading for cell in long_cells for part in cell)
    return has_sections or all(len(row) < 2 for row in table.rows)


def _cells(table: Table) -> list[list[str]]:
    return [[" ".join(map(_in_cell, cell)) for cell in row] for row in table.rows if row]


def _in_cell(part: Part) -> str:
    if isinstance(part, Table):
        return "; ".join(", ".join(row) for row in _cells(part))
    return f"{'•' if part.label == BULLET else _escaped(part.label)} {_inline(part.runs)}"


def _lines(paragraph: Paragraph, titled: bool = False) -> list[str]:
    if paragraph.language is not None:
        code = paragraph.text.replace("\xa0", " ").strip("\n")
        return [fence_for(code) + paragraph.language, *code.split("\n"), fence_for(code)]
    if paragraph.heading is not None:
        runs = [Run(text, Style(struck=style.struck)) for text, style in paragraph.runs]
        words = f"{_escaped(paragraph.label.strip(BULLET))} {_inline(runs)}".split()
        return [" ".join(["#" * min(paragraph.heading + titled, 6), *words])]
    lines = [" ".join(line.split()) for line in _inline(paragraph.runs).split("\n") if line.strip()]
    # Two spaces at the end of a line keep the break after it.
    return "  \n".join(_BLOCK_MARK.sub(r"\\", line) for line in lines).split("\n")


def _in_list(paragraph: Paragraph, margins: list[tuple[int, int]]) -> list[str]:
    """`margins` holds the depth of each open item, and the column at which its text starts."""
    lines, open_before = _lines(paragraph), len(margins)
    while margins and margins[-1][0] >= paragraph.depth + (not paragraph.label):
        margins.pop()
    margin = margins[-1][1] if margins else 0
    if not paragraph.label:
        return ["", *(" " * margin + line for line in lines)]
    number = _DECIMAL.fullmatch(paragraph.label)
    mark = f"{int(number[1])}. " if number else "- "
    if not number and paragraph.label != BULLET:
        label = _escaped(paragraph.label)
        label = f"**{label}**" if _is_id(paragraph.label) else label
        lines = [label, *lines] if paragraph.language is not None else [f"{label} {lines[0]}", *lines[1:]]
    # Only a list that starts at 1 may come straight after the words of its parent.
    apart = not open_before or (len(margins) == open_before and mark not in {"- ", "1. "})
    margins.append((paragraph.depth, margin + len(mark)))
    rest = [" " * (margin + len(mark)) + line for line in lines[1:]]
    return [*[""] * apart, " " * margin + mark + lines[0], *rest]


def _inline(runs: Sequence[Run], level: int = 0) -> str:
    aspect, pieces = Style._fields[level], []
    for value, group in groupby(runs, lambda run: run.style[level]):
        if aspect == "code":
            text = "".join(run.text for run in group)
            value = value and "`" not in text
            text = text if value else _escaped(text)
        else:
            text = _inline(list(group), level + 1)
        pieces.append(
            "\n".join(_marked(line, aspect, str(value)) for line in text.split("\n")) if value else text
        )
    return "".join(pieces)


def _marked(text: str, aspect: str, link: str) -> str:
    # Markdown sees no mark between a word and the colon after it.
    if not (words := (text if aspect == "code" else text.lstrip(":")).strip()):
        return text
    if aspect != "link":
        mark = {"struck": "~~", "bold": "**", "italic": "*", "code": "`"}[aspect]
        return text.replace(words, mark + words + mark, 1)
    if words == link or len(link) > _LONGEST_LINK or not link.startswith(("http://", "https://", "#")):
        return text
    return text.replace(words, f"[{words}]({quote(link, safe=':/?#@&=+%,;', errors='ignore')})", 1)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)
