"""Marks the blocks of a design that define an id, numbered acceptance criteria among them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from plans.designs.blocks import Block, BlockForm, headings_above
from plans.designs.own_ids import DOTTED_NUMBER, OwnId, defined_by, defined_by_heading, is_named_requirement
from plans.designs.topics import Topic, topic_of
from plans.designs.wording import is_binding, is_criterion, is_normative, normalised, plain
from plans.domain.design import Kind

_ID_COLUMN = re.compile(r"(?:\w+ )?(?:id|ref|key|code|编号|番号)\.?", re.IGNORECASE)
_TRACING_COLUMN = re.compile(
    r"\b(?:components?|modules?|tests?|tasks?|files?|covered|coverage|where|how|design|implement\w+|satisfied"
    r"|addressed|verified)\b",
    re.IGNORECASE,
)

_NUMBERED_HEADING = re.compile(
    r"\W*(?:[\d.]+ (?=\D{1,30}\d))?(?P<label>(?:[^\W\d]+[ -]?){0,1}(?:(?<=[ -])[^\W\d]+[ -]?){0,2})#?"
    r"(?P<number>\d{1,4}(?:\.\d{1,3}){0,3}[a-zA-Z]?)(?![a-zA-Z\d])"
)
_ONLY_A_LINK = re.compile(r"\[[^\]]*\]\(#[^)]*\)$")
_SCENARIO_WORDS = re.compile(r"scenario|phase|step|option|example|property|flow", re.IGNORECASE)


def mark_definitions(blocks: list[Block], *, in_requirements: bool) -> None:
    for block, above in zip(blocks, headings_above(blocks), strict=True):
        topics = [topic for heading in above if (topic := topic_of(heading.text))]
        listed = block.form is BlockForm.LIST and topics[-1:] == [Topic.REQUIREMENTS]
        _mark(block, among_criteria=Topic.CRITERIA in topics or listed)
        if Topic.TRACEABILITY in topics or Topic.REFERENCE in topics:
            _unmark_mentions(block)
    _unmark_lone_ids(blocks)
    _unmark_title(blocks)
    _number_criteria(blocks, in_requirements=in_requirements)


def unmark_tracing_rows(documents: Sequence[list[Block]]) -> None:
    """A table that maps ids to components or tests, or sums up its own document, only mentions them."""
    documents = [list(_every(blocks)) for blocks in documents]
    defined = [{block.own_id for block in blocks if block.form is not BlockForm.ROW} for blocks in documents]
    anywhere = set[OwnId | None]().union(*defined)
    for blocks, here in zip(documents, defined, strict=True):
        for table in (block for block in blocks if block.form is BlockForm.TABLE):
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
    if block.form is BlockForm.HEADING:
        block.own_id = defined_by_heading(block.text)
    elif block.form is BlockForm.TABLE:
        _mark_rows(*children)
        return
    elif block.form is BlockForm.PARAGRAPH or (
        block.form is BlockForm.ITEM and children and not children[0].children
    ):
        is_link = _ONLY_A_LINK.match(block.opening)
        block.own_id = (
            None if is_link else defined_by(block.opening) or _dotted_id(block, among_criteria=among_criteria)
        )
        children = children[1:]
    for child in children:
        _mark(child, among_criteria=among_criteria)


def _mark_rows(header: Block, *rows: Block) -> None:
    names = [plain(cell) for cell in header.cells]
    column = next((at for at, name in enumerate(names) if _ID_COLUMN.fullmatch(name)), 0)
    for row in rows:
        row.own_id = defined_by(row.cells[column]) or _dotted_id(row, among_criteria=False)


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
    headings = [block for block in blocks if block.form is BlockForm.HEADING]
    if len(headings) < 2 or not (own_id := headings[0].own_id):
        return
    spans_all = all(heading.level > headings[0].level for heading in headings[1:])
    if spans_all and headings[0].level == 1 and own_id.kind is not Kind.REQUIREMENT:
        headings[0].own_id = None


@dataclass
class _Numbered:
    """A numbered heading, and the numbered lists under it, each with the label nearest above."""

    heading: Block
    label: str
    number: str
    lists: list[tuple[str, Block]] = field(default_factory=list)


def _number_criteria(blocks: list[Block], *, in_requirements: bool) -> None:
    main_series = None
    for numbered in _numbered_headings(blocks):
        if not (lists := _criteria_lists(numbered, in_requirements)):
            continue
        if main_series is None and not numbered.heading.own_id:
            main_series = numbered.label.lower()
        stem = _stem(numbered, main_series)
        number = 0
        for item in (item for block in lists for item in block.children):
            # A list may be written "1. 1. 1.", and is then read as it is shown.
            number = max(item.number or 0, number + 1)
            item.own_id = item.own_id or OwnId(f"{stem}.{number}")


def _dotted_id(block: Block, *, among_criteria: bool) -> OwnId | None:
    """The id of a requirement that is written with its whole number: "3.2 The shop shall ..."."""
    match = DOTTED_NUMBER.match(block.opening)
    return OwnId(match[1]) if match and (among_criteria or is_normative(block.opening)) else None


def _numbered_headings(blocks: list[Block]) -> Iterator[_Numbered]:
    stack: list[_Numbered] = []
    heading = lead_in = ""
    for block, following in zip_longest(blocks, blocks[1:]):
        if block.form is BlockForm.HEADING:
            while stack and _closes(block, stack[-1].heading):
                yield stack.pop()
            heading = block.text
            if topic_of(heading) is not Topic.CRITERIA and (numbered := _numbered(block)):
                stack.append(numbered)
                heading = ""
        elif stack and block.form is BlockForm.LIST and block.children[0].number is not None:
            stack[-1].lists.append(
                (heading if topic_of(heading) is Topic.CRITERIA else lead_in or heading, block)
            )
        may_lead_in = (
            stack and block.form is BlockForm.PARAGRAPH and following and following.form is BlockForm.LIST
        )
        last_line = plain(block.text.rpartition("\n")[2]) if may_lead_in else ""
        lead_in = last_line if last_line.endswith((":", "：")) or topic_of(last_line) else ""
    yield from reversed(stack)


def _closes(heading: Block, opened: Block) -> bool:
    if heading.level == opened.level:
        return topic_of(heading.text) is not Topic.CRITERIA
    return heading.level < opened.level


def _numbered(heading: Block) -> _Numbered | None:
    if heading.own_id:
        return None if is_named_requirement(heading.text) else _Numbered(heading, "", heading.own_id.text)
    match = _NUMBERED_HEADING.match(normalised(heading.text[:80]))
    return _Numbered(heading, match["label"].strip(" -"), match["number"]) if match else None


def _criteria_lists(numbered: _Numbered, in_requirements: bool) -> list[Block]:
    if sure := [
        block
        for label, block in numbered.lists
        if topic_of(label) is Topic.CRITERIA or (not topic_of(label) and _reads_as_criteria(numbered, block))
    ]:
        return sure
    # In a language whose words we do not know, the shape of the section has to tell.
    unlabelled = [(label, block) for label, block in numbered.lists if not topic_of(label)]
    if topic_of(numbered.label) is Topic.REQUIREMENTS:
        return [block for label, block in unlabelled if not label or not label.isascii()][:1]
    if in_requirements and numbered.label and not _SCENARIO_WORDS.search(numbered.label):
        return [block for label, block in unlabelled if label][:1]
    return []


def _reads_as_criteria(numbered: _Numbered, block: Block) -> bool:
    if _SCENARIO_WORDS.search(numbered.label):
        return False
    return 2 * sum(is_criterion(item.opening) for item in block.children) > len(block.children)


def _stem(numbered: _Numbered, main_series: str | None) -> str:
    label = numbered.label
    if not label or label.lower() == main_series:
        return numbered.number
    words = re.split(r"[ -]", label)
    prefix = "".join(word[0] for word in words).upper() if len(words) > 1 else label
    return f"{prefix}-{numbered.number}"
