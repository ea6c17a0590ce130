"""Cuts a document's blocks into passages: the stretches of lines that become elements."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby

from plans.designs.blocks import BARE, Block, BlockForm, headings_above
from plans.designs.own_ids import OwnId
from plans.designs.source import PreparedText, is_layout
from plans.designs.topics import Topic, may_name_a_feature, topic_of
from plans.designs.wording import is_normative, is_open, is_story, label_of, plain, width, without_code

SHORT_ITEM = 140
"""The mean width up to which a list's items are short."""
LONG_LIST = 30
LONG_TABLE = 2
SHORTEST_STATEMENT = 16
_SET_ASIDE = {Topic.NON_GOALS, Topic.QUESTIONS}
_LINK_TARGET = re.compile(r"\]\([^()\s]*\)")
_NEGATION = re.compile(r"\b(?:no|not|never|except|without)\b|n['’]t\b|不|ない", re.IGNORECASE)
Section = tuple[str, ...]

_WITHDRAWN = (
    r"withdrawn|descoped|won['’]t (?:do|have|fix)|out of scope|zurückgezogen|entfällt|gestrichen"
    r"|retirée?|retirad[oa]|ritirato|廃止|取り下げ|撤回|已?废弃"
)
# These also name the states of orders and records, so they count only where a status would stand.
_GONE = (
    rf"{_WITHDRAWN}|removed|dropped|obsolete|superseded|deferred|deprecated|cancell?ed|rejected|deleted"
    r"|削除|已删除|已取消"
)
_WHY = r"(?:(?:[,:;]| [-–—]| (?:in|by|on|as|per|see|after|to)\b| v?\d)[^()\[\]|]{0,120})?"
_ID = r"(?:[A-Z][\w.-]{0,30}\d[a-z]?|Requirement \d+)"
_MARK = re.compile(_GONE)
"""For text in lower case, which is searched several times as fast as with IGNORECASE."""
_MARKED = re.compile(
    rf"^{_ID}?[ :：.|–—-]{{0,4}}[(\[（【](?:{_GONE}){_WHY}[)\]）】]"
    rf"|^{_ID}[ :：.|–—-]{{1,4}}(?:{_GONE})(?:$|[.:;(]| [-–—(|]| (?:in v|by {_ID}))"
    rf"|(?:[(\[（【](?:{_WITHDRAWN})|[.。] ?[(\[](?:{_GONE})){_WHY}[)\]）】]\.?(?:$| \|)"
    rf"|(?-i:\[(?:REMOVED|DEPRECATED|DEFERRED)\])|[–—-] withdrawn\.?$|^descoped ?:"
    rf"|^{_ID}.*(?:\| (?:{_GONE})(?: \||$)|[.(] ?status ?: ?(?:{_GONE})\W*$)",
    re.IGNORECASE,
)
_STATUS = re.compile(rf"\W*status ?: ?(?:{_GONE}){_WHY}\.?", re.IGNORECASE)
_STRUCK = re.compile(r"~~[^~]+~~|<(?:del|s|strike)>[^<]+</(?:del|s|strike)>")
_BEFORE_WORDS = re.compile(rf"[\W_]*(?:\d+\. )?(?:(?:{_ID}|Requirement)[\W_]*)?")


@dataclass(frozen=True, slots=True, kw_only=True)
class Passage:
    start: int
    end: int
    form: BlockForm
    text: str
    """Without comments."""
    section: Section
    opening: str
    """The first words, without bullets or quote marks."""
    own_id: OwnId | None
    language: str
    withdrawn: bool
    above_sections: bool
    led_in: bool = False
    """Whether its opening is a lead-in to the rest of it."""
    introduces: bool = False
    """Whether it only leads in to the passages after it."""
    blocks: tuple[Block, ...] = ()
    """What it is made of, where that could be divided further."""
    quote: str = ""
    """The element's text, where that is not simply its lines."""

    @property
    def is_one_statement(self) -> bool:
        """Whether its opening speaks for all of it, as a list's first item does not."""
        return self.led_in or self.form not in {BlockForm.LIST, BlockForm.TABLE}


def cut(source: PreparedText, blocks: list[Block], title: Block | None) -> list[Passage]:
    cutter = _Cutter(source, blocks, title)
    passages = list(cutter.document())
    return sorted([*passages, *cutter.hidden(passages)], key=lambda passage: passage.start)


class _Cutter:
    def __init__(self, source: PreparedText, blocks: list[Block], title: Block | None) -> None:
        self.source = source
        self.blocks = blocks
        self.sections = [tuple(heading.text for heading in above) for above in headings_above(blocks)]
        self.withdrawn = _withdrawn_lines(source, blocks)
        sections = (block for block in blocks if block.form is BlockForm.HEADING and block is not title)
        self.first_section = next((heading.start for heading in sections if heading.level < BARE), 0)

    def document(self) -> Iterator[Passage]:
        blocks, at = self.blocks, 0
        while at < len(blocks):
            block, section, end = blocks[at], self.sections[at], at + 1
            if block.form is not BlockForm.HEADING:
                while (
                    end < len(blocks)
                    and blocks[end].form is not BlockForm.HEADING
                    and self.sections[end] == section
                ):
                    end += 1
                yield from self.run(blocks[at:end], section)
            elif block.own_id:
                end = _end_of_definition(blocks, at)
                # A story shares its section with its scenarios, so that they are planned together.
                section = section if block.own_id.text.startswith("US") else section[:-1]
                yield self.passage(block, section, end=blocks[end - 1].end)
            at = end

    def hidden(self, passages: list[Passage]) -> Iterator[Passage]:
        """The lines that no passage or heading holds: comments and front matter."""
        headings = [block for block in self.blocks if block.form is BlockForm.HEADING]
        taken = {at for held in passages for at in range(held.start, held.end)}
        taken |= {at for held in headings for at in range(held.start, held.end)}
        sections = {block.start: section for block, section in zip(self.blocks, self.sections, strict=True)}
        section: Section = ()
        for is_taken, run in groupby(range(len(self.source.written)), key=taken.__contains__):
            if is_taken:
                for at in run:
                    section = sections.get(at, section)
            elif lines := [at for at in run if not is_layout(self.source.written[at])]:
                yield self.passage(Block(BlockForm.HIDDEN, lines[0], lines[-1] + 1), section)

    def run(self, blocks: Sequence[Block], section: Section) -> Iterator[Passage]:
        """Blocks that follow each other with no heading between them."""
        at = 0
        while at < len(blocks):
            block, following = blocks[at], blocks[at + 1] if at + 1 < len(blocks) else None
            if not following or not self.leads_in(block, following):
                yield from self.block(block, section)
                at += 1
                continue
            if not _has_ids(following) and (block.own_id or not self.falls_apart(following)):
                whole = self.passage(block, section, end=following.end)
                yield replace(
                    whole,
                    form=following.form,
                    language=following.language,
                    led_in=True,
                    blocks=(block, following),
                )
            else:
                yield from self.introduced(self.passage(block, section), [following])
            at += 2

    def introduced(self, lead_in: Passage, blocks: Sequence[Block]) -> Iterator[Passage]:
        """Parts that stand alone keep, as their innermost heading, a lead-in that gives them their sense."""
        label = plain(lead_in.opening).rstrip(":： ")
        longest = 120 if _NEGATION.search(label) or is_normative(label) else 50
        is_label = not lead_in.own_id and 0 < width(label) <= longest
        # A rule that ends in a full stop stands by itself.
        yield replace(lead_in, introduces=is_label and not label.endswith((".", "。")))
        yield from self.run(blocks, (*lead_in.section, label) if is_label else lead_in.section)

    def block(self, block: Block, section: Section) -> Iterator[Passage]:
        children = block.children
        if not self.falls_apart(block):
            yield self.passage(block, section)
        elif block.form is BlockForm.ITEM and not children[0].children:
            at = max(1, next(at for at, child in enumerate(children) if _has_ids(child)))
            yield from self.introduced(self.passage(block, section, end=children[at - 1].end), children[at:])
        elif block.form is BlockForm.LIST:
            yield from self.items(block, section)
        elif block.form is BlockForm.TABLE:
            yield replace(self.passage(children[0], section, end=block.start + 2), introduces=True)
            yield from (self.passage(row, section) for row in children[1:])
        else:
            yield from self.run(children, section)

    def items(self, block: Block, section: Section) -> Iterator[Passage]:
        long = self.is_long(block)
        for alone, group in groupby(block.children, key=lambda item: long or self.stands_alone(item)):
            items = list(group)
            if alone:
                for item in items:
                    yield from self.block(item, section)
            else:
                yield self.passage(
                    Block(BlockForm.LIST, items[0].start, items[-1].end, children=items), section
                )

    def passage(self, block: Block, section: Section, *, end: int | None = None) -> Passage:
        blocks = () if end else (block,)
        end = end or block.end
        return Passage(
            blocks=blocks,
            start=block.start,
            end=end,
            form=block.form,
            text="\n".join(self.source.visible[block.start : end]),
            section=section,
            opening=block.opening,
            own_id=block.own_id,
            language=block.language,
            withdrawn=block.start in self.withdrawn,
            above_sections=block.start < self.first_section and len(section) <= 1,
        )

    def leads_in(self, block: Block, following: Block) -> bool:
        if following.own_id or (block.start in self.withdrawn and not block.own_id):
            return False
        adjacent = following.start == block.end
        if block.form is BlockForm.LIST:
            # "1. Storage" above a list or code that was not indented under it.
            is_one_line = block.end == block.start + 1 and block.children[0].number is not None
            return (
                is_one_line
                and adjacent
                and not _has_ids(block)
                and following.form in {BlockForm.LIST, BlockForm.CODE}
            )
        if block.form is not BlockForm.PARAGRAPH:
            return False
        if following.form is BlockForm.PARAGRAPH:
            return _announces(block) and not _announces(following)
        if _announces(block):
            return True
        if following.form is BlockForm.CODE:
            return width(block.text) <= SHORT_ITEM and not following.is_diagram and not is_open(block.text)
        return following.form is BlockForm.LIST and (adjacent or bool(block.own_id))

    def falls_apart(self, block: Block) -> bool:
        if block.form is BlockForm.LIST:
            return self.is_long(block) or any(map(self.stands_alone, block.children))
        return any(map(_has_ids, block.children)) or (
            block.form is BlockForm.TABLE and _lists_requirements(block)
        )

    def stands_alone(self, item: Block) -> bool:
        """Whether an item would be misread as part of its list."""
        label = label_of(item.opening)
        set_aside = topic_of(label) in _SET_ASIDE and not may_name_a_feature(label)
        is_own_matter = is_open(item.opening) or is_story(item.opening) or _has_ids(item)
        return set_aside or item.start in self.withdrawn or is_own_matter

    def is_long(self, block: Block) -> bool:
        items = block.children
        if len(items) == 1 or all("](#" in item.opening for item in items):
            return False
        size = width(_LINK_TARGET.sub("", "".join(self.source.visible[block.start : block.end])))
        outline = all(len(item.children) > 1 for item in items)
        return outline or len(items) > LONG_LIST or size > SHORT_ITEM * len(items)


def _has_ids(block: Block) -> bool:
    return bool(block.own_id) or any(map(_has_ids, block.children))


def _lists_requirements(table: Block) -> bool:
    """Whether each row is a requirement. Those of other tables, such as a table's columns, belong together."""
    header, *rows = table.children
    topics = [topic_of(plain(cell)) if len(cell.split()) <= 2 else None for cell in header.cells]
    column = next(
        (at for at, topic in enumerate(topics) if topic in {Topic.REQUIREMENTS, Topic.CRITERIA}), None
    )
    stated = sum(
        is_normative(row.opening) or (column is not None and width(row.cells[column]) >= SHORTEST_STATEMENT)
        for row in rows
    )
    return len(rows) > LONG_TABLE and (
        2 * stated > len(rows) or (column is not None and len(rows) > LONG_LIST)
    )


def _announces(paragraph: Block) -> bool:
    return paragraph.text.rstrip("*_ ").endswith((":", "："))


def _end_of_definition(blocks: list[Block], start: int) -> int:
    """A heading with an id takes in what is under it, up to the first thing with an id of its own."""
    heading, end = blocks[start], start + 1
    for at in range(start + 1, len(blocks)):
        block = blocks[at]
        if _has_ids(block):
            break
        if block.form is not BlockForm.HEADING:
            end = at + 1
        elif block.level <= heading.level or (block.level < BARE and topic_of(block.text) in _SET_ASIDE):
            break
    return end


def _withdrawn_lines(source: PreparedText, blocks: list[Block]) -> set[int]:
    """A withdrawn heading or item takes with it everything under it."""
    lines: set[int] = set()
    level = None
    for at, block in enumerate(blocks):
        if block.form is BlockForm.HEADING and (level is None or block.level <= level):
            level = block.level if _heading_is_withdrawn(source, block, blocks[at + 1 : at + 2]) else None
        if level is not None:
            lines.update(range(block.start, block.end))
            continue
        for inner in block.walk():
            is_statement = inner.form in {BlockForm.ITEM, BlockForm.PARAGRAPH} or (
                inner.form is BlockForm.ROW and inner.own_id
            )
            if is_statement and _is_withdrawn(_from_its_id(inner)):
                lines.update(range(inner.start, inner.end))
    return lines


def _from_its_id(block: Block) -> str:
    """A row's id need not be in its first cell."""
    if not block.cells:
        return block.opening
    own = block.own_id.text if block.own_id else ""
    at = next((at for at, cell in enumerate(block.cells) if plain(cell).startswith(own)), 0)
    return " | ".join(block.cells[at:])


def _heading_is_withdrawn(source: PreparedText, heading: Block, body: list[Block]) -> bool:
    below = [line for block in body for line in source.visible[block.start : block.end][:5]]
    has_status = heading.own_id and any(_STATUS.fullmatch(plain(line[:200])) for line in below)
    return bool(has_status) or _is_withdrawn(source.visible[heading.start].lstrip("# "))


@lru_cache(maxsize=1)
def _is_withdrawn(opening: str) -> bool:
    """The last answer is kept, since an item and its first paragraph open with the same words."""
    opening = opening[:2000]
    struck = _STRUCK.search(opening)
    if struck and struck.start() < 60 and _BEFORE_WORDS.fullmatch(opening[: struck.start()]):
        # "~~Thirty~~ Sixty days ..." is a correction, and still stands.
        rest = plain(_STRUCK.sub("", opening[struck.start() :]))
        id_is_struck = re.match(rf"{_ID}\b", plain(re.sub(r"<\w+>", "", struck[0])))
        if (
            id_is_struck
            or not re.match(r"[ .]*(?!(?i:see|moved|merged|replaced)\b)\w", rest)
            or _MARK.search(rest[:40].lower())
        ):
            return True
    return bool(_MARK.search(opening.lower()) and _MARKED.search(plain(without_code(opening))))
