"""Parses a report into a tree, in which each heading, or line that acts as one, holds what stands under it.

The lines are first tidied, so that the parser sees them as their writer meant. A table's row is rewritten as a
list item with fields, so that one set of rules reads both.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from textwrap import dedent

from markdown_it.token import Token

from plans.limits import Limits
from plans.reports.markdown.marks import HeadingRole, field_of, head_of, is_advice, meaning_of, rating
from plans.reports.markdown.places import leading_place
from plans.text import markdown
from plans.text.decoding import COLOUR_CODE
from plans.text.markdown import opening_fence

LOOKED_AT = 1500
"""How much of a line is searched for marks. A finding's detail keeps all of it."""

# A section ends at the next one whose rank is the same or less. Real headings rank from 1 to 6.
_FOLD, _LABEL, _LEAD, _BOLD, _PLACE = 0, 7, 8, 9, 10

_FRONT_MATTER = re.compile(r"\A---\n(?>[\w-]+:.*\n(?>[ \t-] .*\n)*+){1,60}+---\n")
_WRAPPED = re.compile(r"\A\s*(`{3,})(?:markdown|md|text)?\n(.*)\n\1\Z", re.DOTALL)
_FOLD_TAG = re.compile(r"(<details[^<>]*>|</details>|<summary>.{0,300}?</summary>)")
_BULLET = re.compile(r"\A(\s*)[•◦▪●‣]\s")
_MARKED_ROW = re.compile(r"[✅❌✗✘✓✔].")

_NUMBER_COLUMN = re.compile(r"#|id|no\.?|ref|(?:finding|issue) (?:id|#)", re.IGNORECASE)
_STATE_COLUMN = re.compile(
    r"(?:test )?(?:result|status)|covered\??|fixed\?|pass(?:ed\?|/fail)", re.IGNORECASE
)
_TEXT_COLUMN = re.compile(
    r"finding|issue|problem|descri|summary|detail|concern|observation|gap|violation", re.IGNORECASE
)
_IDENTIFIER = re.compile(r"\W*(?:[A-Za-z]{1,6}[- ]?){0,2}\d[\d.]*[a-z]?\W*")
_LABELS = {"severity": "Severity", "state": "Status", "place": "File", "line": "Line"}


class BlockKind(Enum):
    SECTION = auto()
    ITEM = auto()
    PARAGRAPH = auto()
    TABLE = auto()
    CODE = auto()


@dataclass(eq=False)
class ReportBlock:
    shape: BlockKind
    start: int
    end: int
    lines: list[str] = field(default_factory=list)
    """Its own text: a heading, or the first paragraph of an item."""
    children: list["ReportBlock"] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    rank: float = 0
    number: str = ""
    """Of a row, or an item in an ordered list."""
    cells: dict[str, str] = field(default_factory=dict)
    """Of an item that was a table's row, by column."""

    @property
    def head(self) -> str:
        return self.lines[0] if self.lines else ""

    @property
    def is_heading(self) -> bool:
        return self.shape is BlockKind.SECTION and self.rank < _LABEL

    @property
    def form(self) -> str:
        if self.shape is BlockKind.SECTION:
            return "heading"
        return "|".join(self.cells) or ("checkbox" if re.match(r"\[[ xX]\] ", self.head) else "item")

    @cached_property
    def column_keys(self) -> list[str]:
        return [column_key(name.strip("*_` ")[:80]) for name in self.rows[0]]

    def as_items(self) -> Iterator["ReportBlock"]:
        """A table's rows."""
        header = [name.strip("*_` ")[:80] or f"Column {at}" for at, name in enumerate(self.rows[0], 1)]
        for row in self.rows[1:]:
            lines = _row_lines(self.column_keys, [cell[:LOOKED_AT] for cell in row])
            cells = dict(zip(header, row, strict=True))
            yield ReportBlock(
                BlockKind.ITEM, self.start, self.end, lines, number=_row_number(row), cells=cells
            )

    def walk(self) -> Iterator["ReportBlock"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def prose(self) -> list[str]:
        """Every line in and under it but code. A row of two cells reads as a field."""
        rows = (
            [(": " if len(row) == 2 else " | ").join(row)[:LOOKED_AT] for row in block.rows] or block.lines
            for block in self.walk()
        )
        return [line for lines in rows for line in lines]

    def source(self, lines: Sequence[str]) -> str:
        """As written, without a heading's own line or an item's bullet."""
        if self.cells:
            return "\n".join(f"- {name}: {cell}" for name, cell in self.cells.items() if cell)
        first, *rest = lines[self.start : max(block.end for block in self.walk())] or [""]
        is_repeated = self.is_heading and len(first) < 120
        first = "" if is_repeated else re.sub(r"\A[\s>]*(?:[-+*]|\d+[.)])\s+", "", first)
        return (first + "\n" + dedent("\n".join(rest))).strip().removesuffix("\n---").strip()


def outline(name: str, lines: Sequence[str], limits: Limits) -> ReportBlock:
    parser = markdown.parser(without=["code", "inline", "reference"], nesting=limits.nesting)
    tokens = parser.parse("\n".join(lines))
    if any(token.level > 2 * limits.nesting for token in tokens):
        raise limits.too_deep(name)
    root = ReportBlock(BlockKind.SECTION, 0, 0)
    stack = [root]
    for block in _blocks(iter(tokens)):
        _place(block, stack)
        if len(stack) > limits.nesting:
            raise limits.too_deep(name)
    return root


def tidy(text: str) -> tuple[list[str], bool]:
    """The lines, and whether the text ends inside a code block or a comment."""
    text = _FRONT_MATTER.sub("", COLOUR_CODE.sub("", text)).replace("\xa0", " ").rstrip()
    if (wrapped := _WRAPPED.match(text)) and not re.match(r"[^`]*\n```\n", wrapped[2]):
        text = wrapped[2]
    if "<summary>" in text:
        # Review bots put whole folded sections into quotations.
        text = re.sub(r"(?m)^(?:> ?)+|</?blockquote>", "", text)
    lines: list[str] = []
    fence, in_comment = None, False
    for line in text.split("\n"):
        if fence:
            fence = None if fence.is_closed_by(line) else fence
            lines.append(line)
        elif in_comment or line.lstrip().startswith("<!--"):
            _, closed, rest = line.partition("-->")
            in_comment = not closed
            lines.append(rest)
        else:
            fence = opening_fence(line)
            lines.extend(_set_apart(_BULLET.sub(r"\1- ", line)))
    return lines, bool(fence or in_comment)


def column_key(name: str) -> str:
    """`number`, or a key of `marks.FIELDS`."""
    if _NUMBER_COLUMN.fullmatch(name):
        return "number"
    key, rest = ("state", "") if _STATE_COLUMN.fullmatch(name) else field_of(name) or ("other", "")
    return "title" if (key == "other" or rest) and _TEXT_COLUMN.search(name) else key


def _blocks(tokens: Iterator[Token]) -> Iterator[ReportBlock]:
    """Up to the end of the list item that the tokens are in."""
    for token in tokens:
        start, end = token.map or (0, 0)
        if token.type == "list_item_close":
            return
        if token.type == "list_item_open":
            inner = list(_blocks(tokens))
            lines = (
                inner.pop(0).lines
                if inner and inner[0].lines and inner[0].shape is not BlockKind.ITEM
                else []
            )
            yield ReportBlock(BlockKind.ITEM, start, end, lines, inner, number=token.info)
        elif token.type == "table_open":
            yield ReportBlock(BlockKind.TABLE, start, end, rows=_rows(tokens))
        elif token.type == "fence":
            yield ReportBlock(BlockKind.CODE, start, end)
        elif token.type in {"heading_open", "paragraph_open"}:
            lines = [line.strip()[:LOOKED_AT] for line in next(tokens).content.split("\n")]
            # A rule of dashes straight under a paragraph is seldom meant to make it a heading.
            is_ruled = token.markup == "-" and (len(lines) > 1 or re.search(r":|\.\Z", lines[0]))
            if token.type == "heading_open" and not is_ruled:
                yield ReportBlock(BlockKind.SECTION, start, end, lines, rank=int(token.tag[1]))
            else:
                yield from _paragraphs(lines, start)


def _rows(tokens: Iterator[Token]) -> list[list[str]]:
    rows: list[list[str]] = []
    while (token := next(tokens)).type != "table_close":
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append(token.content.strip())
    return rows


def _paragraphs(lines: Sequence[str], start: int) -> Iterator[ReportBlock]:
    """A field or a rated line starts afresh, even with no blank line before it."""
    lists_places = _starts_with_place(lines[0])
    starts = [
        at
        for at, line in enumerate(lines)
        if not at or field_of(line) or _is_marked(line) or (lists_places and _starts_with_place(line))
    ]
    for first, after in zip(starts, [*starts[1:], len(lines)], strict=True):
        yield ReportBlock(BlockKind.PARAGRAPH, start + first, start + after, list(lines[first:after]))


def _is_marked(line: str) -> bool:
    """Whether a line of text has the marks of a finding's first line."""
    head = head_of(line)
    is_numbered = head.is_called_finding or (head.number and line.startswith("**"))
    return bool(head.severity or head.colour or is_numbered or re.match(r"`\d+(?:-\d+)?`:", line))


def _starts_with_place(line: str) -> bool:
    return bool((place := leading_place(line)) and place.line)


def _place(block: ReportBlock, stack: list[ReportBlock]) -> None:
    if block.shape is BlockKind.PARAGRAPH:
        if block.head.startswith("<details"):
            return
        if block.head == "</details>":
            folds = [at for at, section in enumerate(stack) if at and section.rank == _FOLD]
            del stack[folds[-1] if folds else len(stack) :]
            return
        if _adopter(block, stack[-1]) is stack[-1]:
            _promote(block, stack[-1])
    if block.shape is not BlockKind.SECTION:
        _adopter(block, stack[-1]).children.append(block)
        return
    if block.rank and field_of(block.head) == ("other", "") and not head_of(block.head).number:
        block.rank = max(block.rank, min(stack[-1].rank, 6) + 0.5)  # "How to fix" belongs to what it follows.
        block.rank = stack[-1].rank if stack[-1].rank % 1 else block.rank
    while block.rank != _FOLD and stack[-1].rank >= block.rank:
        stack.pop()
    stack[-1].children.append(block)
    stack.append(block)


def _promote(block: ReportBlock, section: ReportBlock) -> None:
    line = block.head
    if line.startswith("<summary>"):
        block.lines = [re.sub(r"</?\w+>|\(\d+\)(?=</summary>)", "", line).strip()]
        block.rank = _FOLD
    elif _is_label(line):
        block.rank = _LABEL
    elif field_of(line) or (is_advice(line) and section.rank > 1 and not meaning_of(section.head)):
        return
    elif _is_marked(line):
        block.rank = _LEAD
    elif _starts_with_place(line):
        block.rank = _PLACE
    elif re.fullmatch(r"\*\*[^*]+[^*:]\*\*", line) and not (
        section.rank in {_LEAD, _PLACE} and not section.children
    ):
        block.rank = _BOLD
    else:
        return
    block.shape = BlockKind.SECTION


def _adopter(block: ReportBlock, section: ReportBlock) -> ReportBlock:
    """The block that this one belongs under. Writers often do not indent the body of a numbered item."""
    last = section.children[-1] if section.children else None
    if not last or not last.number or block.number or block.shape is BlockKind.TABLE:
        return section
    is_bare = len(last.lines) == 1 and not any(child.start < last.end for child in last.children[:1])
    if field_of(block.head) or is_advice(block.head):
        return last
    starts_anew = head_of(block.head).severity or _is_label(block.head) or block.head.startswith("<summary>")
    return last if is_bare and not starts_anew else section


def _is_label(line: str) -> bool:
    """Whether a line of text does the work of a heading: `**High**`, `Findings:`."""
    if (
        not re.match(r"(?![-+*] |\d+[.)] )[^\s#|>]", line)
        or line.rstrip("*_ ").endswith(".")
        or field_of(line)
    ):
        return False
    if re.search(r":[*\s]*\w|\A\W*\d|\b(?:suggestion|warning)\b", line, re.IGNORECASE):
        return False
    meaning = meaning_of(line.strip())
    return meaning is not None and meaning.role is not HeadingRole.TOPIC


def _set_apart(line: str) -> Iterator[str]:
    """Puts blank lines round labels and HTML folds, which would otherwise join the list item above."""
    if line.startswith(("<details", "</details", "<summary")):
        for piece in filter(str.strip, _FOLD_TAG.split(line)):
            yield from ("", piece.strip(), "")
    elif _is_label(line):
        yield from ("", line, "")
    else:
        yield f"- {line}" if _MARKED_ROW.match(line) and "|" not in line else line


def _row_number(cells: Sequence[str]) -> str:
    return cells[0].strip("*`[]#. ") if _IDENTIFIER.fullmatch(cells[0][:40]) else ""


def _row_lines(keys: Sequence[str], cells: Sequence[str]) -> list[str]:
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
