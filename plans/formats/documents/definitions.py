"""Marks the blocks of a design that define an id."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from plans.domain.design import Kind
from plans.formats.documents.blocks import Block, Form, headings_above
from plans.formats.documents.criteria import dotted_id, number_criteria
from plans.formats.documents.markup import plain
from plans.formats.documents.own_ids import OwnId, defined_by, defined_by_heading
from plans.formats.documents.topics import Topic, topic_of
from plans.formats.documents.wording import is_binding

_ID_COLUMN = re.compile(r"(?:\w+ )?(?:id|ref|key|code|编号|番号)\.?", re.IGNORECASE)
_TRACING_COLUMN = re.compile(
    r"\b(?:components?|modules?|tests?|tasks?|files?|covered|coverage|where|how|design|implement\w+|satisfied"
    r"|addressed|verified)\b",
    re.IGNORECASE,
)


def mark_definitions(blocks: list[Block], *, in_requirements: bool) -> None:
    for block, above in zip(blocks, headings_above(blocks), strict=True):
        topics = {topic_of(heading.text) for heading in above}
        innermost = next(filter(None, (topic_of(heading.text) for heading in reversed(above))), None)
        listed = innermost is Topic.REQUIREMENTS and block.form is Form.LIST
        _mark(block, among_criteria=Topic.CRITERIA in topics or listed)
        if topics & {Topic.TRACEABILITY, Topic.REFERENCE}:
            _unmark_mentions(block)
    _unmark_lone_ids(blocks)
    _unmark_title(blocks)
    number_criteria(blocks, in_requirements=in_requirements)


def unmark_tracing_rows(documents: Sequence[list[Block]]) -> None:
    """A table that maps ids to components or tests, or sums up its own document, only mentions them."""
    defined = [
        {block.own_id for block in _every(blocks) if block.form is not Form.ROW} for blocks in documents
    ]
    anywhere = set[OwnId | None]().union(*defined)
    for blocks, here in zip(documents, defined, strict=True):
        for table in (block for block in _every(blocks) if block.form is Form.TABLE):
            traces = bool(_TRACING_COLUMN.search(table.opening))
            for row in table.children:
                own_id = row.own_id
                if own_id in here or (traces and own_id in anywhere):
                    row.own_id = None
                anywhere.add(own_id)


def _every(blocks: list[Block]) -> Iterator[Block]:
    return (inner for block in blocks for inner in block.walk())


def _unmark_mentions(block: Block) -> None:
    for inner in block.walk():
        if not is_binding(inner.opening):
            inner.own_id = None


def _mark(block: Block, *, among_criteria: bool) -> None:
    children = block.children
    if block.form is Form.HEADING:
        block.own_id = defined_by_heading(block.text)
    elif block.form is Form.TABLE:
        _mark_rows(*children)
        return
    elif block.form is Form.PARAGRAPH or (block.form is Form.ITEM and children and not children[0].children):
        is_link = re.match(r"\[[^\]]*\]\(#[^)]*\)$", block.opening)
        block.own_id = (
            None if is_link else defined_by(block.opening) or dotted_id(block, among_criteria=among_criteria)
        )
        children = children[1:]
    for child in children:
        _mark(child, among_criteria=among_criteria)


def _mark_rows(header: Block, *rows: Block) -> None:
    names = [plain(cell) for cell in header.cells]
    column = next((at for at, name in enumerate(names) if _ID_COLUMN.fullmatch(name)), 0)
    for row in rows:
        row.own_id = defined_by(row.cells[column]) or dotted_id(row, among_criteria=False)


def _unmark_lone_ids(blocks: list[Block]) -> None:
    """Unfamiliar letters make an id only in a series, or when hyphenated as ids are: K8 alone is a name."""
    series = defaultdict(list)
    for block in _every(blocks):
        if block.own_id and block.own_id.kind is None:
            series[block.own_id.prefix].append((block.own_id.text, block))
    for members in series.values():
        text = members[0][0]
        if len(dict(members)) == 1 and not re.search(r"[-_]", text):
            for _, block in members:
                block.own_id = None


def _unmark_title(blocks: list[Block]) -> None:
    """In "# SHOP-142: Refunds" the id is the whole document's, which must not become one element."""
    headings = [block for block in blocks if block.form is Form.HEADING]
    if len(headings) < 2 or not (own_id := headings[0].own_id):
        return
    spans_all = all(heading.level > headings[0].level for heading in headings[1:])
    if spans_all and headings[0].level == 1 and own_id.kind is not Kind.REQUIREMENT:
        headings[0].own_id = None
