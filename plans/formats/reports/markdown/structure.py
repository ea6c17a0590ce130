"""What the shape of a block shows: whether it says something itself, or only holds other blocks."""

import re

from plans.formats.reports.markdown import verdicts
from plans.formats.reports.markdown.entries import Setting, Statement
from plans.formats.reports.markdown.headings import Meaning, Role, meaning_of
from plans.formats.reports.markdown.marks import field_of, head_of, is_advice
from plans.formats.reports.markdown.outline import Block, Shape
from plans.formats.reports.markdown.places import Place, leading_place, without_places

_ONLY_A_COUNT = re.compile(r"\W*\d+\W*(?:\Z|\(|(?:issues?|findings?|items?|fixed|open)\b)", re.IGNORECASE)
_WRAPPED_LINES = 8
_WORDS_OF_A_TOPIC = 3


def statement_of(block: Block) -> Statement:
    """A wrapped item reads as one line. A title that ends in bold or with its place stands alone."""
    stands_alone = re.search(r"(?:\*\*|\d[`)]*|\))\Z", block.head[-6:])
    first = block.lines[: 1 if stands_alone else _WRAPPED_LINES]
    return Statement(" ".join(first), block.prose()[len(first) :])


def own_statement(block: Block) -> Statement:
    """Without the sections and deeper items under it, whose fields are their own."""
    near = [child for child in block.children if child.shape is not Shape.SECTION or field_of(child.head)]
    lines = [child.lines if child.shape is Shape.ITEM else child.prose() for child in near]
    return Statement(block.head, [*block.lines[1:], *(line for some in lines for line in some)])


def says_something(statement: Statement) -> bool:
    """Unlike "None" or "High: 6"."""
    text = statement.head.text
    is_empty = verdicts.says_none(text) or (verdicts.says_none_of_a_kind(text) and not statement.severity)
    return bool(statement.title) and not is_empty and not _ONLY_A_COUNT.match(text)


def meaning_in(block: Block, setting: Setting) -> Meaning | None:
    """A heading such as "3. Error handling" is a finding for all that, if it has a severity or a place."""
    if block.shape is Shape.ITEM and not (block.children and len(block.lines) == 1):
        return None
    if not (meaning := meaning_of(block.head)):
        return None
    if block.rank == 1 and not meaning.severity and _is_a_title(block):
        return Meaning(Role.TOPIC)
    own = own_statement(block)
    if meaning.role is Role.FINDINGS and not own.head.number:
        return meaning
    if (
        (meaning.role is Role.TOPIC or own.head.number)
        and setting.role is Role.FINDINGS
        and _is_one_account(block)
    ):
        return None
    has_fields = any(own.values("place")) or any(own.values("severity"))
    is_rated = own.head.severity and own.head.number and meaning.role is not Role.FINDINGS
    return None if (has_fields and setting.role is Role.FINDINGS) or is_rated else meaning


def _is_one_account(block: Block) -> bool:
    """Whether prose stands under it, where a topic would have a list."""
    if not block.children or holds_findings(block) or _lists_places(block):
        return len(block.lines) > 1
    first = block.children[0]
    is_prose = first.shape is Shape.PARAGRAPH or (first.shape is Shape.SECTION and leading_place(first.head))
    return (
        bool(is_prose)
        and not first.head.endswith(":")
        and not verdicts.says_none_of_a_kind(first.head)
        and not verdicts.says_none(first.head)
    )


def _lists_places(block: Block) -> bool:
    return len(block.children) > 1 and all(leading_place(child.head) for child in block.children)


def is_one_record(block: Block) -> bool:
    """Whether all that stands under it is the fields of a single finding."""
    keys = [(field_of(child.head) or ("",))[0] for child in block.children if child.shape is not Shape.CODE]
    return len(keys) > 1 and all(keys) and keys.count("title") == 1


def _is_a_title(block: Block) -> bool:
    """Under "# Review findings", the findings are only where a lower heading says, if one does."""
    below = (meaning_of(inner.head) for inner in block.walk() if inner.is_heading and inner is not block)
    return block.start < 5 and any(meaning and meaning.role is Role.FINDINGS for meaning in below)


def file_heading(block: Block) -> Place | None:
    """The file that a heading or an item names, if it says nothing else and has entries under it."""
    head = head_of(block.head)
    text = head.text.replace("**", "").removeprefix("File:")
    place = leading_place(text) if block.children and not head.severity else None
    if not place or re.search(r"\w", without_places(text)) or any(map(field_of, own_statement(block).rest)):
        return None
    if place.line:
        return place if holds_findings(block) else None
    return (
        place
        if any(child.shape in {Shape.SECTION, Shape.ITEM, Shape.TABLE} for child in block.children)
        else None
    )


def holds_findings(block: Block) -> bool:
    return any(map(_is_rated, block.children))


def _is_rated(block: Block) -> bool:
    if block.shape is Shape.TABLE:
        return len(block.rows[0]) > 2 and any(
            name.strip("* ").lower() == "severity" for name in block.rows[0]
        )
    if (
        block.shape is Shape.PARAGRAPH
        or field_of(block.head)
        or (is_advice(block.head) and not block.is_heading)
    ):
        return False
    return bool(own_statement(block).severity) or (block.is_heading and holds_findings(block))


def only_sorts(block: Block) -> bool:
    """Whether a heading with no marks names an area of the code, and any findings are under it."""
    if block.shape is Shape.ITEM or ((place := leading_place(block.head)) and place.line):
        return False
    inner = [child for child in block.children if not field_of(child.head)]
    if any(
        child.is_heading or (child.shape is Shape.SECTION and head_of(child.head).number) for child in inner
    ):
        return True
    is_short = len(block.head.split()) <= _WORDS_OF_A_TOPIC and block.head.isascii()
    return is_short and (
        _lists_places(block) or all(child.shape in {Shape.ITEM, Shape.TABLE} for child in inner)
    )
