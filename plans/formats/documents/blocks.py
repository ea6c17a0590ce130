"""Parses a document into a tree of blocks that know their lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

from plans.domain.limits import Limits
from plans.formats.documents.headings import is_plain_text, unmarked_headings
from plans.formats.documents.markup import plain
from plans.formats.documents.own_ids import OwnId, defined_by
from plans.formats.documents.sizes import too_deep
from plans.formats.documents.source import Source, is_layout, is_rule


class Form(Enum):
    HEADING = auto()
    PARAGRAPH = auto()
    LIST = auto()
    ITEM = auto()
    QUOTE = auto()
    TABLE = auto()
    ROW = auto()
    CODE = auto()
    HIDDEN = auto()
    """Comments and front matter, which a reader of the rendered page does not see."""


_FORMS = {
    "heading_open": Form.HEADING,
    "paragraph_open": Form.PARAGRAPH,
    "bullet_list_open": Form.LIST,
    "ordered_list_open": Form.LIST,
    "list_item_open": Form.ITEM,
    "blockquote_open": Form.QUOTE,
    "table_open": Form.TABLE,
    "tr_open": Form.ROW,
    "fence": Form.CODE,
    "code_block": Form.CODE,
}
DOTTED_NUMBER = re.compile(r"\**(\d{1,3}(?:\.\d{1,3}){1,4})\.?\**:?\s")


@dataclass(slots=True, eq=False)
class Block:
    form: Form
    start: int
    end: int
    """The line after the last."""
    text: str = ""
    """A heading's title, a paragraph's words, or the language of code."""
    level: int = 0
    number: int | None = None
    """The number that an item of a numbered list is written with."""
    cells: tuple[str, ...] = ()
    children: list["Block"] = field(default_factory=list)
    own_id: OwnId | None = None

    @property
    def opening(self) -> str:
        """The block's first words, without bullets or quote marks."""
        if self.form is Form.ROW:
            return " | ".join(self.cells)
        if self.children:
            return self.children[0].opening
        return "" if self.form is Form.CODE else self.text

    def walk(self) -> Iterator["Block"]:
        stack = [self]
        while stack:
            yield (block := stack.pop())
            stack += reversed(block.children)


def parse(source: Source, limits: Limits) -> list[Block]:
    plain_text = is_plain_text(source)
    headings = dict(unmarked_headings(source, plain_text=plain_text))
    lines = [
        "***" if at not in source.fenced and is_rule(line) else line for at, line in enumerate(source.visible)
    ]
    for at in headings:
        lines[at] = "#"
    try:
        tokens = _parser(limits.nesting, indented_code=not plain_text).parse("\n".join(lines))
    except RecursionError:
        raise too_deep(source.name, limits) from None
    blocks = _tree(tokens, source, limits)
    for block in blocks:
        if block.form is Form.HEADING and (heading := headings.get(block.start)):
            block.level, block.text, block.end = heading.level, heading.title, block.start + heading.lines
    return blocks


@lru_cache
def _parser(nesting: int, *, indented_code: bool) -> MarkdownIt:
    # The parser skips what lies past maxNesting, so it is given room to show us a level too many.
    # It counts a list and its item as two.
    parser = MarkdownIt("commonmark", {"maxNesting": 2 * nesting + 4, "html": False}).enable("table")
    parser.disable(["inline", "text_join", "reference", "lheading"])
    return parser if indented_code else parser.disable("code")


def _tree(tokens: list[Token], source: Source, limits: Limits) -> list[Block]:
    stack = [Block(Form.QUOTE, 0, 0)]
    depth = 0
    for token in tokens:
        if (
            token.type.startswith(("list_item", "blockquote"))
            and (depth := depth + token.nesting) > limits.nesting
        ):
            raise too_deep(source.name, limits)
        if token.type == "inline":
            _take_words(stack[-1], token.content)
        elif token.type in _FORMS:
            block = _block(token, source)
            stack[-1].children.append(block)
            if token.nesting:
                stack.append(block)
        elif token.type.replace("_close", "_open") in _FORMS and stack.pop().form is Form.PARAGRAPH:
            stack[-1].children += _split_at_ids(stack[-1].children.pop())
    return stack[0].children


def _block(token: Token, source: Source) -> Block:
    start, end = token.map or (0, 0)
    while end > start + 1 and is_layout(source.visible[end - 1]) and end - 1 not in source.fenced:
        end -= 1
    block = Block(_FORMS[token.type], start, end)
    if block.form is Form.HEADING:
        block.level = len(token.markup)
    elif block.form is Form.CODE:
        block.text = token.info.strip().partition(" ")[0].lower()
    elif block.form is Form.ITEM and token.info:
        block.number = int(token.info)
    return block


def _take_words(block: Block, words: str) -> None:
    if block.form is Form.ROW:
        block.cells += (words,)
    elif block.form is Form.HEADING:
        block.text = plain(words)
    else:
        block.text = words


def _split_at_ids(paragraph: Block) -> list[Block]:
    """Items written one to a line, with no bullets, reach us as a single paragraph."""
    lines = [line.strip() for line in paragraph.text.split("\n")]
    starts = [0]
    for at in range(1, len(lines)):
        if defined_by(lines[at]) or DOTTED_NUMBER.match(lines[at]):
            # Wrapping can put a mention at the start of a line, in the middle of a sentence.
            in_series = defined_by(lines[starts[-1]]) or DOTTED_NUMBER.match(lines[starts[-1]])
            labelled = re.match(r"\*\*|\S+ ?[:：]", lines[at]) or (
                in_series and not re.match(r"\S+[a-z\d]\. ", lines[at])
            )
            if labelled or lines[at - 1].endswith((".", ":", "。", "：")):
                starts.append(at)
    return [
        Block(Form.PARAGRAPH, paragraph.start + start, paragraph.start + end, "\n".join(lines[start:end]))
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=True)
    ]
