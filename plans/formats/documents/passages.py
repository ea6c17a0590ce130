"""Cuts a document's blocks into passages: the stretches of lines that become elements."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from plans.formats.documents.blocks import Block, Form
from plans.formats.documents.headings import BARE
from plans.formats.documents.markup import label_of, plain, width
from plans.formats.documents.own_ids import OwnId, is_named_requirement
from plans.formats.documents.source import Source, is_layout
from plans.formats.documents.topics import Topic, topic_of
from plans.formats.documents.wording import is_normative, is_open, is_withdrawn

SHORT_ITEM = 140
"""The mean width up to which a list's items are short."""
LONG_LIST = 30
_SET_ASIDE = {Topic.NON_GOALS, Topic.QUESTIONS}

Section = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Passage:
    start: int
    end: int
    form: Form
    section: Section = ()
    opening: str = ""
    """The first words, without bullets or quote marks."""
    own_id: OwnId | None = None
    language: str = ""
    led_in: bool = False
    """Whether its opening is a lead-in that speaks for all of it."""
    introduces: bool = False
    """Whether it only leads in to the passages after it."""


def cut(source: Source, blocks: list[Block]) -> list[Passage]:
    _demote_empty_labels(blocks)
    passages = list(_Cutter(source).document(blocks))
    return sorted([*passages, *_hidden(source, blocks, passages)], key=lambda passage: passage.start)


def _demote_empty_labels(blocks: list[Block]) -> None:
    """A line that looks like a heading but heads nothing is a statement, and must not be lost."""
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if block.form is Form.HEADING and not block.own_id and not topic_of(block.text):
            empty = not following or (following.form is Form.HEADING and following.level <= block.level)
            if empty and (block.level >= BARE or is_normative(block.text)):
                block.form = Form.PARAGRAPH


class _Cutter:
    def __init__(self, source: Source) -> None:
        self.source = source

    def document(self, blocks: list[Block]) -> Iterator[Passage]:
        above: list[Block] = []
        at = 0
        while at < len(blocks):
            block, end = blocks[at], at + 1
            if block.form is Form.HEADING:
                above = [*(heading for heading in above if heading.level < block.level), block]
                if block.own_id:
                    end = _end_of_definition(blocks, at)
                    yield _heading_passage(blocks[at:end], above)
            else:
                while end < len(blocks) and blocks[end].form is not Form.HEADING:
                    end += 1
                yield from self.run(blocks[at:end], tuple(heading.text for heading in above))
            at = end

    def run(self, blocks: Sequence[Block], section: Section) -> Iterator[Passage]:
        """Blocks that follow each other with no heading between them."""
        at = 0
        while at < len(blocks):
            block, following = blocks[at], blocks[at + 1] if at + 1 < len(blocks) else None
            if following and _leads_in(block, following):
                yield from self.led_in(block, following, section)
                at += 2
            else:
                yield from self.block(block, section)
                at += 1

    def led_in(self, lead_in: Block, body: Block, section: Section) -> Iterator[Passage]:
        first = _passage(lead_in, section)
        if not _has_ids(body) and (lead_in.own_id or not self.falls_apart(body)):
            whole = replace(_passage(body, section), start=first.start, led_in=True)
            yield replace(whole, opening=first.opening, own_id=first.own_id)
        else:
            yield from self.introduced(first, [body])

    def introduced(self, lead_in: Passage, blocks: Sequence[Block]) -> Iterator[Passage]:
        """Parts that stand alone keep a short lead-in as their innermost heading."""
        label = plain(lead_in.opening).rstrip(":： ")
        is_label = not lead_in.own_id and 0 < width(label) <= 100
        yield replace(lead_in, introduces=is_label)
        yield from self.run(blocks, (*lead_in.section, label) if is_label else lead_in.section)

    def block(self, block: Block, section: Section) -> Iterator[Passage]:
        if not self.falls_apart(block):
            yield _passage(block, section)
        elif block.form is Form.ITEM and not block.children[0].children:
            at = next(at for at, child in enumerate(block.children) if _has_ids(child))
            head = replace(_passage(block, section), end=block.children[max(at, 1) - 1].end)
            yield from self.introduced(head, block.children[max(at, 1) :])
        elif block.form is Form.LIST:
            yield from self.items(block, section)
        elif block.form is Form.TABLE:
            header, *rows = block.children
            yield replace(_passage(header, section), end=header.start + 2, introduces=True)
            yield from (_passage(row, section) for row in rows)
        else:
            yield from self.run(block.children, section)

    def items(self, block: Block, section: Section) -> Iterator[Passage]:
        long = self.is_long(block)
        for alone, group in groupby(block.children, key=lambda item: long or _stands_alone(item)):
            items = list(group)
            if alone:
                for item in items:
                    yield from self.block(item, section)
            else:
                yield Passage(items[0].start, items[-1].end, Form.LIST, section, items[0].opening)

    def falls_apart(self, block: Block) -> bool:
        if block.form is Form.LIST:
            return self.is_long(block) or any(map(_stands_alone, block.children))
        return any(map(_has_ids, block.children))

    def is_long(self, block: Block) -> bool:
        items = block.children
        if len(items) == 1:
            return False
        size = sum(map(width, self.source.visible[block.start : block.end]))
        outline = all(len(item.children) > 1 for item in items)
        return outline or len(items) > LONG_LIST or size > SHORT_ITEM * len(items)


def _passage(block: Block, section: Section) -> Passage:
    language = block.text if block.form is Form.CODE else ""
    return Passage(block.start, block.end, block.form, section, block.opening, block.own_id, language)


def _has_ids(block: Block) -> bool:
    return any(inner.own_id for inner in block.walk())


def _stands_alone(item: Block) -> bool:
    """Whether an item would be misread as part of its list."""
    words = item.opening
    return _has_ids(item) or is_open(words) or is_withdrawn(words) or topic_of(label_of(words)) in _SET_ASIDE


def _leads_in(block: Block, following: Block) -> bool:
    if block.form is not Form.PARAGRAPH or following.own_id:
        return False
    announces = block.text.rstrip("*_ ").endswith((":", "："))
    if following.form is Form.PARAGRAPH:
        return announces and not following.text.rstrip("*_ ").endswith((":", "："))
    return announces or (following.form is Form.LIST and (following.start == block.end or bool(block.own_id)))


def _end_of_definition(blocks: list[Block], start: int) -> int:
    """A heading with an id takes in what is under it, up to the first thing with an id of its own."""
    heading, end = blocks[start], start + 1
    for at in range(start + 1, len(blocks)):
        block = blocks[at]
        is_heading = block.form is Form.HEADING
        leaves = block.level <= heading.level or (block.level < BARE and topic_of(block.text) in _SET_ASIDE)
        if _has_ids(block) or (is_heading and leaves):
            break
        if not is_heading:
            end = at + 1
    return end


def _heading_passage(blocks: list[Block], above: list[Block]) -> Passage:
    heading = blocks[0]
    # A story shares its section with its scenarios, so that they are planned together.
    is_story = (
        heading.own_id and heading.own_id.text.startswith("US") and not is_named_requirement(heading.text)
    )
    section = tuple(block.text for block in (above if is_story else above[:-1]))
    return replace(_passage(heading, section), end=blocks[-1].end)


def _hidden(source: Source, blocks: list[Block], passages: list[Passage]) -> Iterator[Passage]:
    """The lines that no passage or heading holds: comments and front matter."""
    headings = {block.start: block for block in blocks if block.form is Form.HEADING}
    taken = {at for held in (*passages, *headings.values()) for at in range(held.start, held.end)}
    above: list[Block] = []
    for is_taken, run in groupby(range(len(source.written)), key=taken.__contains__):
        if is_taken:
            for heading in (headings[at] for at in run if at in headings):
                above = [*(outer for outer in above if outer.level < heading.level), heading]
        elif lines := [at for at in run if not is_layout(source.written[at])]:
            yield Passage(lines[0], lines[-1] + 1, Form.HIDDEN, tuple(heading.text for heading in above))
