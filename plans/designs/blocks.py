"""Parses a document into a tree of blocks that know their lines.

It also finds the headings that are not written with #: underlined lines, bold labels, and the headings of plain
text.
"""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from plans.designs.own_ids import DOTTED_NUMBER, OwnId, defined_by, defined_by_heading, is_named_requirement
from plans.designs.sizes import too_deep
from plans.designs.source import PreparedText, is_layout, is_rule
from plans.designs.topics import Topic, topic_of
from plans.designs.wording import is_criterion, is_normative, is_open, label_of, plain, width
from plans.limits import Limits
from plans.text import markdown

_ASIDES = {Topic.NON_GOALS, Topic.QUESTIONS, Topic.EXPLANATION, Topic.RISKS}
_ITEM_NUMBER = re.compile(r"\d{1,3}(?=\. )")
_NESTING_MARKS = re.compile(r"(?>[ \t>]|[-*+] |\d{1,9}[.)] )++")
_DEEPEST_LAZY_QUOTE = 3
DIAGRAM_LANGUAGES = {"mermaid", "plantuml", "puml", "dot", "graphviz", "d2"}

_NO_WORK = {Topic.NON_GOALS, Topic.QUESTIONS, Topic.EXPLANATION, Topic.RISKS, Topic.TRACEABILITY}
_LABELLED = re.compile(r"\*\*|\S{1,40} ?[:：]")
_ENDS_SENTENCE = re.compile(r"[A-Z]\S{1,40}\. ")


class BlockForm(Enum):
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
    "heading_open": BlockForm.HEADING,
    "paragraph_open": BlockForm.PARAGRAPH,
    "bullet_list_open": BlockForm.LIST,
    "ordered_list_open": BlockForm.LIST,
    "list_item_open": BlockForm.ITEM,
    "blockquote_open": BlockForm.QUOTE,
    "table_open": BlockForm.TABLE,
    "tr_open": BlockForm.ROW,
    "fence": BlockForm.CODE,
    "code_block": BlockForm.CODE,
}

BARE = 6
_LABEL = 7
"""The level of a bold label, which is below every other heading."""

_HASHES = re.compile(r" {0,3}#{1,6}[ \t]")
_TIGHT_HASHES = re.compile(r"(#{2,6}|#(?=[^\x00-\x7f]))[\xa0\u3000]?([^\s#].*)")
_BOLD_LABEL = re.compile(r"(\*\*|__)(?:(?!\1).){1,120}\1 ?(?:\*?[(（][^()（）]{0,60}[)）]\*?)? ?[:：]?")
_UNDERLINE = re.compile(r"([-=^─━═])\1{2,}")
_NUMBERED = re.compile(r"(\d{1,3}(?:\.\d{1,3}){0,4})\.?\s+(\S.*)")
_NOT_A_TITLE = re.compile(r"[-*+>|#]\s|\||.*[.,;。、；!]$")


@dataclass(slots=True, eq=False)
class Block:
    form: BlockForm
    start: int
    end: int
    """The line after the last."""
    text: str = ""
    """A heading's title or a paragraph's words."""
    language: str = ""
    level: int = 0
    number: int | None = None
    """The number that an item of a numbered list is written with."""
    cells: tuple[str, ...] = ()
    children: list["Block"] = field(default_factory=list)
    own_id: OwnId | None = None

    @property
    def opening(self) -> str:
        """The block's first words, without bullets or quote marks."""
        if self.cells:
            return " | ".join(self.cells)
        return self.children[0].opening if self.children else self.text

    @property
    def is_diagram(self) -> bool:
        return self.language in DIAGRAM_LANGUAGES

    def walk(self) -> Iterator["Block"]:
        yield self
        stack = self.children[::-1]
        while stack:
            yield (block := stack.pop())
            stack += reversed(block.children)


class Heading(NamedTuple):
    level: int
    title: str
    lines: int = 1


def parse(source: PreparedText, limits: Limits) -> list[Block]:
    plain_text = _is_plain_text(source)
    headings = dict(_unmarked_headings(source, plain_text=plain_text))
    lines = ["#" if at in headings else _for_parser(source, at) for at in range(len(source.visible))]
    marks = [match[0] if (match := _NESTING_MARKS.match(line)) else "" for line in lines]
    # Refused before the parser, which would read the rest of the line again for each level.
    if any(len(mark.replace(">", " > ").split()) > limits.nesting for mark in set(marks)):
        raise too_deep(source.name, limits)
    quotes = [mark.count(">") for mark in marks]
    try:
        tokens = _parser(limits.nesting, indented_code=not plain_text).parse(
            "\n".join(lines), {"quotes": quotes}
        )
    except RecursionError:
        raise too_deep(source.name, limits) from None
    blocks = _tree(tokens, source, limits)
    for block in blocks:
        if block.form is BlockForm.HEADING and (heading := headings.get(block.start)):
            block.level, block.text, block.end = heading.level, heading.title, block.start + heading.lines
    _demote_empty_headings(blocks, headings)
    return blocks


def headings_above(blocks: list[Block]) -> Iterator[list[Block]]:
    """For each block, the headings that it stands under, outermost first. A heading stands under itself."""
    above: list[Block] = []
    previous = BlockForm.HEADING
    for block in blocks:
        if block.form is BlockForm.HEADING:
            above = [*(heading for heading in above if heading.level < block.level), block]
        elif block.form is BlockForm.PARAGRAPH and previous in {BlockForm.LIST, BlockForm.CODE}:
            # Nothing closes a bold label, so "Example" or "Out of scope" would claim the prose after its list.
            above = [
                heading
                for heading in above
                if heading.level < _LABEL or topic_of(heading.text) not in _ASIDES
            ]
        previous = block.form
        yield above


def _statement_starts(lines: list[str]) -> list[int]:
    starts = [0]
    in_item, set_aside = _opens_with_id(lines[0]), _is_set_aside(lines[0])
    for at, line in enumerate(lines[1:], start=1):
        after_sentence = lines[at - 1].endswith((".", ":", "。", "："))
        # Wrapping can put a mention at the start of a line, in the middle of a sentence.
        in_series = in_item and not _ENDS_SENTENCE.match(line)
        if _opens_with_id(line) and (after_sentence or in_series or _LABELLED.match(line)):
            starts.append(at)
            in_item = True
        elif not in_item and _is_field(line) and (set_aside or _is_set_aside(line)):
            starts.append(at)
            set_aside = _is_set_aside(line)
    return starts


def _demote_empty_headings(blocks: list[Block], unmarked: Container[int]) -> None:
    """A line that looks like a heading but heads nothing may be a statement, which must not be lost."""
    for block, above, following in zip(
        blocks, list(headings_above(blocks)), [*blocks[1:], None], strict=False
    ):
        heads_something = following and (
            following.form is not BlockForm.HEADING or following.level > block.level
        )
        if block.form is not BlockForm.HEADING or heads_something or defined_by_heading(block.text):
            continue
        in_outline = any(topic_of(heading.text) is Topic.REQUIREMENTS for heading in above[1:-1])
        doubtful = in_outline or (block.start in unmarked and not _groups_labels(block, following))
        if is_normative(block.text) or (doubtful and not topic_of(block.text)):
            block.form = BlockForm.PARAGRAPH


def _groups_labels(label: Block, following: Block | None) -> bool:
    """Bold labels have only one level, so "Contracts" above "Service interface" seems to head nothing."""
    is_name = len(label.text.split()) <= 2 and width(label.text) <= 24
    return is_name and following is not None and label.level == following.level == _LABEL


def _for_parser(source: PreparedText, at: int) -> str:
    line = source.visible[at]
    if at in source.fenced:
        return source.fenced[at]
    if not line:
        return line
    if is_rule(line):
        return "***"
    # In Markdown only a list that starts at 1 may follow a paragraph with no blank line between them.
    if (number := _ITEM_NUMBER.match(line)) and (
        source.visible[at - 1].endswith((".", ":")) or is_criterion(line)
    ):
        return "1".zfill(number.end()) + line[number.end() :]
    return line


@lru_cache
def _parser(nesting: int, *, indented_code: bool) -> MarkdownIt:
    parser = markdown.parser(without=["inline", "text_join", "reference", "lheading"], nesting=nesting)
    parser.block.ruler.push("deep_quote_end", _ends_deep_quote, {"alt": ["blockquote"]})
    return parser if indented_code else parser.disable("code")


def _ends_deep_quote(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    """A line without its marks may carry on a quote, but every level would read all such lines again."""
    return silent and state.env["quotes"][line - 1] > _DEEPEST_LAZY_QUOTE


def _tree(tokens: list[Token], source: PreparedText, limits: Limits) -> list[Block]:
    stack = [Block(BlockForm.QUOTE, 0, 0)]
    depth = 0
    for token in tokens:
        depth += token.nesting if token.tag in {"li", "blockquote"} else 0
        if depth > limits.nesting:
            raise too_deep(source.name, limits)
        if token.type == "inline":
            _take_words(stack[-1], token.content)
        elif token.type in _FORMS:
            block = _block(token, source)
            stack[-1].children.append(block)
            if token.nesting:
                stack.append(block)
        elif token.type.replace("_close", "_open") in _FORMS and stack.pop().form is BlockForm.PARAGRAPH:
            stack[-1].children += _statements(stack[-1].children.pop())
    return stack[0].children


def _block(token: Token, source: PreparedText) -> Block:
    start, end = token.map or (0, 0)
    while end > start + 1 and is_layout(source.visible[end - 1]):
        end -= 1
    block = Block(_FORMS[token.type], start, end)
    if block.form is BlockForm.HEADING:
        block.level = len(token.markup)
    elif block.form is BlockForm.CODE:
        block.language = token.info.strip().partition(" ")[0].lower()
    elif block.form is BlockForm.ITEM and token.info:
        written = _ITEM_NUMBER.match(source.visible[start])
        block.number = int(written[0] if written else token.info)
    return block


def _take_words(block: Block, words: str) -> None:
    if block.form is BlockForm.ROW:
        block.cells += (words,)
    elif block.form is BlockForm.HEADING:
        block.text = plain(words)
    else:
        block.text = words


def _statements(paragraph: Block) -> list[Block]:
    lines = [line.strip() for line in paragraph.text.split("\n")]
    if len(lines) == 1:
        return [paragraph]
    starts = _statement_starts(lines)
    return [
        Block(
            BlockForm.PARAGRAPH, paragraph.start + start, paragraph.start + end, "\n".join(lines[start:end])
        )
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=True)
    ]


def _opens_with_id(line: str) -> bool:
    return bool(defined_by(line) or DOTTED_NUMBER.match(line))


def _is_field(line: str) -> bool:
    label = label_of(line)
    return 0 < len(label.split()) <= 4 and label[0].isalpha() and not label[0].islower()


def _is_set_aside(line: str) -> bool:
    label = label_of(line)
    return bool(label) and (topic_of(label) in _NO_WORK or is_open(line))


def _is_plain_text(source: PreparedText) -> bool:
    return not any(_HASHES.match(line) for at, line in enumerate(source.visible) if at not in source.fenced)


def _unmarked_headings(source: PreparedText, *, plain_text: bool) -> Iterator[tuple[int, Heading]]:
    lines = ["", *(line.rstrip() for line in source.visible), ""]
    underlines = ["=", "-"]
    first = next((at for at, line in enumerate(lines[1:]) if line and not is_rule(line)), 0)
    listed = _in_numbered_lists(lines[1:])
    for at, (above, line, below) in enumerate(zip(lines, lines[1:], lines[2:], strict=False)):
        if not line or at in source.fenced or width(line) > 160 or is_rule(line):
            continue
        starts_block = not above or is_rule(above)
        if starts_block and _UNDERLINE.fullmatch(below) and _could_be_title(line.strip()):
            underlines += {below[0]} - set(underlines)
            yield at, Heading(underlines.index(below[0]) + 1, plain(line), lines=2)
        elif tight := _TIGHT_HASHES.fullmatch(line):
            yield at, Heading(len(tight[1]), plain(tight[2]))
        elif _BOLD_LABEL.fullmatch(line) and _is_label(label := plain(line).rstrip(":： ")):
            yield at, Heading(_LABEL, label)
        elif starts_block and _is_criteria_label(line):
            yield at, Heading(_LABEL, line)
        elif (
            plain_text
            and at not in listed
            and (level := _plain_level(line, below, starts_block, is_first=at == first))
        ):
            yield at, Heading(level, plain(line).rstrip(":： "))


def _in_numbered_lists(lines: list[str]) -> set[int]:
    """Numbered lines with nothing between them are a list's items, where headings would have text."""
    numbers = [(at, _NUMBERED.match(line)) for at, line in enumerate(lines) if line]
    return {
        at
        for (one_at, one), (other_at, other) in pairwise(numbers)
        if one and other and one[1].count(".") == other[1].count(".")
        for at in (one_at, other_at)
        if not lines[at].isupper()
    }


def _could_be_title(line: str) -> bool:
    return bool(line) and not _NOT_A_TITLE.match(line) and not (is_normative(line) and len(line.split()) > 4)


def _is_label(words: str) -> bool:
    """Whether bold words head what follows. A field with its value, such as "Status: draft", does not."""
    return _could_be_title(words) and topic_of(label_of(words)) not in {Topic.METADATA, Topic.TRACEABILITY}


def _is_criteria_label(line: str) -> bool:
    """Converted from Word or PDF, the label often has no mark at all."""
    return (
        len(line.split()) <= 3
        and line.replace(" ", "").isalpha()
        and line[0] != " "
        and topic_of(line) is Topic.CRITERIA
    )


def _plain_level(line: str, below: str, starts_block: bool, *, is_first: bool) -> int | None:
    if line.startswith(("    ", "\t")) or width(line := line.strip()) > 80 or not _could_be_title(line):
        return None
    if topic_of(line) is Topic.CRITERIA and not _NUMBERED.match(line):
        return _LABEL
    if not starts_block or defined_by(line) or below[:1].islower():
        return None
    if numbered := _NUMBERED.match(line):
        is_title = numbered[2].isupper() or (len(numbered[2].split()) <= 6 and not is_criterion(numbered[2]))
        return min(2 + numbered[1].count("."), BARE - 1) if is_title else None
    return _unnumbered_level(line, below, is_first=is_first)


def _unnumbered_level(line: str, below: str, *, is_first: bool) -> int | None:
    if is_named_requirement(line) or re.match(r"[^\W\d]+(?: [^\W\d]+)? ?\d{1,3} ?(?:$|[:：–—-])", line):
        return BARE
    if is_first and not topic_of(line) and not line.endswith((":", "：")):
        return 1
    if line.isupper() and line.replace(" ", "")[:4].isalpha() and not re.search(r"[/=_]\S|: ", line):
        return 2
    # Short lines one under another are a list with no bullets.
    return BARE if _is_phrase(line) and (topic_of(line) or not _is_phrase(below.strip())) else None


def _is_phrase(line: str) -> bool:
    starts_as_title = line[:1].isalpha() and not line[0].islower()
    return (
        starts_as_title
        and len(line.split()) <= 5
        and _could_be_title(line)
        and not re.search(r"[:：=/{}]", line)
    )
