"""Gives each passage its kind, by rules. Where they cannot tell, a passage needs work."""

import re

from plans.domain.design import Kind
from plans.formats.documents.blocks import Form
from plans.formats.documents.markup import label_of, plain
from plans.formats.documents.own_ids import OwnId
from plans.formats.documents.passages import Passage, Section
from plans.formats.documents.shapes import is_furniture, kind_by_shape
from plans.formats.documents.topics import Topic, topic_of
from plans.formats.documents.wording import is_binding, is_cross_cutting, is_normative, is_open, is_withdrawn

# These hold for everything under their heading, whatever the headings further in say.
_SETTLED = {
    Topic.NON_GOALS: Kind.NON_GOAL,
    Topic.QUESTIONS: Kind.QUESTION,
    Topic.CONTENTS: Kind.CONTEXT,
    Topic.TRACEABILITY: Kind.CONTEXT,
    Topic.REFERENCE: Kind.CONTEXT,
    Topic.PROCESS: Kind.CONTEXT,
    Topic.RISKS: Kind.RISK,
    Topic.TESTS: Kind.TEST,
}
# Of these the innermost counts, and a passage's own words may overrule it.
_LIKELY = {
    Topic.INTRODUCTION: Kind.CONTEXT,
    Topic.EXPLANATION: Kind.CONTEXT,
    Topic.DECISIONS: Kind.DECISION,
    Topic.STACK: Kind.DECISION,
    Topic.CONSTRAINTS: Kind.CONSTRAINT,
    Topic.CRITERIA: Kind.REQUIREMENT,
    Topic.REQUIREMENTS: Kind.REQUIREMENT,
    Topic.DATA: Kind.TABLE,
    Topic.ENDPOINTS: Kind.ENDPOINT,
    Topic.CONFIG: Kind.CONFIG,
    Topic.COMPONENTS: Kind.COMPONENT,
}
_STORY = re.compile(
    r"\W*(?:[^:：\n]{1,30}[:：]\W*)?as an? .{1,200}\bI (?:want|need|can|would)", re.IGNORECASE | re.DOTALL
)
_STATUS = re.compile(r"^\W*status\W.{0,40}$", re.IGNORECASE | re.MULTILINE)
_FILE = re.compile(r"`[\w.-]+/[\w./-]*`")


def kind_of(passage: Passage, text: str, section: Section, *, in_preamble: bool) -> Kind:
    """`section` leaves out the document's title, which names the feature and not a topic."""
    if passage.form is Form.HIDDEN:
        return Kind.CONTEXT
    if _is_withdrawn(passage, text, section):
        return Kind.NON_GOAL
    topics = _topics(passage, section)
    settled = _settled_kind(topics)
    if passage.own_id:
        return _kind_by_id(passage.own_id, settled, topics)
    if passage.introduces or is_furniture(passage, text):
        return Kind.CONTEXT
    if settled in {Kind.NON_GOAL, Kind.CONTEXT}:
        return settled
    if _is_question(passage, text):
        return Kind.QUESTION
    if settled:
        return settled
    if _is_aside(passage, text, section, in_preamble=in_preamble):
        return Kind.CONTEXT
    likely = next((_LIKELY[topic] for topic in reversed(topics) if topic in _LIKELY), None)
    return _kind_by_content(passage, text, likely or (Kind.CONTEXT if in_preamble else None))


def _topics(passage: Passage, section: Section) -> list[Topic]:
    """Outermost first, ending with the passage's own label, as in "Out of scope: gift cards"."""
    topics = [topic for heading in section if (topic := topic_of(heading))]
    # The first item's label does not speak for a whole list.
    is_one_statement = passage.form is not Form.LIST or passage.led_in
    label = topic_of(label_of(passage.opening)) if is_one_statement and not passage.own_id else None
    if label:
        topics.append(label)
    # An "Overview" or a "Purpose" within a component describes what is to be built.
    if any(_LIKELY.get(topic, Kind.CONTEXT).usually_needs_work for topic in topics[:-1]):
        return [topic for topic in topics if topic is not Topic.INTRODUCTION]
    return topics


def _settled_kind(topics: list[Topic]) -> Kind | None:
    if Topic.NON_GOALS in topics:
        return Kind.NON_GOAL
    return next((_SETTLED[topic] for topic in topics if topic in _SETTLED), None)


def _is_withdrawn(passage: Passage, text: str, section: Section) -> bool:
    if passage.form is Form.HEADING:
        return any(map(is_withdrawn, [text.partition("\n")[0], passage.opening, *_STATUS.findall(text)]))
    return passage.form is not Form.TABLE and is_withdrawn(passage.opening)


def _kind_by_id(own_id: OwnId, settled: Kind | None, topics: list[Topic]) -> Kind:
    if settled is Kind.NON_GOAL:
        return settled
    if own_id.kind:
        return own_id.kind
    if settled:
        return settled
    if topics and topics[-1] is Topic.REQUIREMENTS:
        return Kind.REQUIREMENT
    by_section = _LIKELY.get(topics[-1]) if topics else None
    if by_section in {Kind.DECISION, Kind.CONTEXT, Kind.CONSTRAINT}:
        return by_section
    return own_id.likely_kind


def _is_question(passage: Passage, text: str) -> bool:
    """One open point does not turn a table, a listing or a long paragraph into a question."""
    if passage.form in {Form.CODE, Form.TABLE} or not is_open(text):
        return False
    sentences = re.split(r"(?<=[.。])\s+", text)
    return not any(is_normative(sentence) and not is_open(sentence) for sentence in sentences)


def _is_aside(passage: Passage, text: str, section: Section, *, in_preamble: bool) -> bool:
    if passage.form is Form.PARAGRAPH and _STORY.match(plain(passage.opening[:400])):
        return any(re.search(r"\d", heading) for heading in section[-2:])
    labels = section[-1:] if len(section) == 1 else ()
    about_document = topic_of(label_of(passage.opening)) is Topic.METADATA and in_preamble
    return about_document or (Topic.METADATA in map(topic_of, labels) and not is_normative(text))


def _kind_by_content(passage: Passage, text: str, likely: Kind | None) -> Kind:
    is_prose = passage.form is not Form.CODE
    shape = kind_by_shape(passage, text)
    if likely is Kind.CONTEXT and not (is_prose and is_binding(text)):
        return likely
    if shape:
        return shape
    if is_prose and is_cross_cutting(passage.opening) and (passage.form is not Form.LIST or passage.led_in):
        return Kind.CONSTRAINT
    if likely is Kind.DECISION and not is_prose:
        return Kind.COMPONENT
    if likely in {Kind.CONTEXT, Kind.DECISION, Kind.COMPONENT} and is_prose and is_binding(text):
        return Kind.REQUIREMENT
    if likely:
        return likely
    names_code = not is_prose or _FILE.search(text)
    return Kind.COMPONENT if names_code and not is_normative(text) else Kind.REQUIREMENT
