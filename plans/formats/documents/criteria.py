"""Gives ids to numbered acceptance criteria: the heading's number, a dot, and the number in the list."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field

from plans.formats.documents.blocks import Block, Form
from plans.formats.documents.markup import plain
from plans.formats.documents.own_ids import DOTTED_NUMBER, OwnId, is_named_requirement
from plans.formats.documents.topics import Topic, topic_of
from plans.formats.documents.wording import is_criterion, is_normative

_NUMBERED_HEADING = re.compile(
    r"\W*(?:[\d.]+ (?=\D{1,30}\d))?(?P<label>(?:[^\W\d]+[ -]?){0,1}(?:(?<=[ -])[^\W\d]+[ -]?){0,2})#?"
    r"(?P<number>\d{1,4}(?:\.\d{1,3}){0,3}[a-zA-Z]?)(?![a-zA-Z\d])"
)
_SCENARIO_WORDS = re.compile(r"scenario|phase|step|option|example|property|flow", re.IGNORECASE)


@dataclass
class _Numbered:
    """A numbered heading, and the numbered lists under it, each with the label nearest above."""

    heading: Block
    label: str
    number: str
    lists: list[tuple[str, Block]] = field(default_factory=list)


def number_criteria(blocks: list[Block], *, in_requirements: bool) -> None:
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


def dotted_id(block: Block, *, among_criteria: bool) -> OwnId | None:
    """The id of a requirement that is written with its whole number: "3.2 The shop shall ..."."""
    match = DOTTED_NUMBER.match(block.opening)
    return OwnId(match[1]) if match and (among_criteria or is_normative(block.opening)) else None


def _numbered_headings(blocks: list[Block]) -> Iterator[_Numbered]:
    stack: list[_Numbered] = []
    heading = lead_in = ""
    for block in blocks:
        if block.form is Form.HEADING:
            while stack and _closes(block, stack[-1].heading):
                yield stack.pop()
            heading = block.text
            if topic_of(heading) is not Topic.CRITERIA and (numbered := _numbered(block)):
                stack.append(numbered)
                heading = ""
        elif stack and block.form is Form.LIST and block.children[0].number is not None:
            stack[-1].lists.append(
                (heading if topic_of(heading) is Topic.CRITERIA else lead_in or heading, block)
            )
        last_line = plain(block.text.rpartition("\n")[2]) if block.form is Form.PARAGRAPH else ""
        lead_in = last_line if last_line.endswith((":", "：")) or topic_of(last_line) else ""
    yield from reversed(stack)


def _closes(heading: Block, opened: Block) -> bool:
    if heading.level == opened.level:
        return topic_of(heading.text) is not Topic.CRITERIA
    return heading.level < opened.level


def _numbered(heading: Block) -> _Numbered | None:
    if heading.own_id:
        return None if is_named_requirement(heading.text) else _Numbered(heading, "", heading.own_id.text)
    match = _NUMBERED_HEADING.match(unicodedata.normalize("NFKC", heading.text[:80]))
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
