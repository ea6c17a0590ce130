"""Gives each passage its kind, by rules. When the rules cannot tell, the passage is taken to need work."""

import re
from collections.abc import Sequence

from plans.designs.blocks import DIAGRAM_LANGUAGES, BlockForm
from plans.designs.own_ids import OwnId
from plans.designs.passages import Passage
from plans.designs.topics import BUILT, Topic, may_name_a_feature, topic_of
from plans.designs.wording import (
    asks_for_change,
    is_binding,
    is_cross_cutting,
    is_declined,
    is_normative,
    is_open,
    is_story,
    label_of,
)
from plans.domain.contracts import route_mentions
from plans.domain.design import Kind

# These hold for everything under their heading, whatever the headings further in say.
_SETTLED = {
    Topic.NON_GOALS: Kind.NON_GOAL,
    Topic.QUESTIONS: Kind.QUESTION,
    Topic.TRACEABILITY: Kind.CONTEXT,
    Topic.REFERENCE: Kind.CONTEXT,
    Topic.PROCESS: Kind.CONTEXT,
    Topic.RISKS: Kind.RISK,
    Topic.TESTS: Kind.TEST,
}
# Of these the innermost counts, and a passage's own words may overrule it.
_LIKELY = {
    Topic.METADATA: Kind.CONTEXT,
    Topic.INTRODUCTION: Kind.CONTEXT,
    Topic.SCOPE: Kind.CONTEXT,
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
_FILE = re.compile(r"`[\w.-]+/[\w./-]*`")

_DRAWING = re.compile(r"[┌┐┘▼▲►↓╔╗]|\+--{1,200}\+")
_EMPTY_LINE = re.compile(
    r"\s*(?:(?:\[?!\[[^\[\]]*\]\([^()]*\)(?:\]\([^()]*\))?\s*)+|<img[^<>]*>\s*"  # a picture
    r"|\[[^\[\]]+\]: ?(?:https?:|[./#]).*"  # a link's address
    r"|(?:[-*+]|\d+\.) \[.{1,300}\]\(#[^()]*\)\s*"  # an entry in a table of contents
    r"|[-*_ ]{0,4}(?:none|n/a|no|yes|not applicable|nothing|なし|无)[*_.。 ]*)?",
    re.IGNORECASE,
)
_SCHEMA = re.compile(
    r"(?i:\b(?:create|alter) table\b)|^ *model \w+ \{|\(models\.Model\)|@Entity\b|__tablename__|\bpgTable\(",
    re.MULTILINE,
)
_BARE_SQL = re.compile(r"^ *(?:CREATE|ALTER) TABLE ", re.MULTILINE)
_BEFORE_A_LISTED_ROUTE = re.compile(r"[ \t|*`>#/+\d.-]{0,12}(?:\w{1,20}[:|*` ]{2,6})?")

_VARIABLE_LINE = re.compile(
    r"^[ |*`-]{0,6}(?:export )?[A-Z][A-Z0-9]*_[A-Z0-9_]+(?:=|[`*]{0,3} ?[|:].*\b[Dd]efault)", re.MULTILINE
)
_COLUMNS = re.compile(
    r"^[ |*]{0,6}(?:column|カラム|列名)[^|\n]*\|[ *]*(?:type|型|类型)", re.IGNORECASE | re.MULTILINE
)
_SCHEDULE = re.compile(
    r"\| *(?:milestone|phase) *\| *(?:target )?(?:date|deadline|eta) *\|? *\n", re.IGNORECASE
)


def classify(passages: Sequence[Passage], *, title: str) -> list[Kind]:
    """The kinds of one document's passages. Its title names the feature, and so is no topic."""
    with_ids = {passage.section[:depth] for passage in passages if passage.own_id for depth in range(1, 8)}
    topics = [_topics(passage, title) for passage in passages]
    kinds = [
        Kind.CONTEXT
        if _is_story_line(passage) and passage.section in with_ids
        else _kind(passage, its_topics)
        for passage, its_topics in zip(passages, topics, strict=True)
    ]
    # A decision with a heading of its own that asks for work is a part of the design, details and all.
    with_work = {
        passage.section
        for passage, kind in zip(passages, kinds, strict=True)
        if kind.usually_needs_work and passage.section and not topic_of(passage.section[-1])
    }
    return [
        Kind.COMPONENT
        if kind is Kind.DECISION and not passage.own_id and passage.section in with_work
        else kind
        for passage, kind in zip(passages, kinds, strict=True)
    ]


def kind_of_part(part: Passage, whole: Kind, *, title: str) -> Kind:
    """The kind of one part of a passage that was cut up. Its lead-in may make it a constraint or a setting."""
    own = _kind(part, _topics(part, title))
    if own is Kind.QUESTION or (own.usually_needs_work and part.quote == part.text):
        return own
    return whole


def describes_the_feature(passage: Passage, *, title: str) -> bool:
    """Whether it is introductory prose, which must stand for the requirements in a design with no other."""
    topics = set(_topics(passage, title))
    is_prose = passage.form in {
        BlockForm.PARAGRAPH,
        BlockForm.LIST,
        BlockForm.ITEM,
    } and not _has_nothing_to_build(passage)
    return is_prose and not passage.introduces and topics <= {Topic.INTRODUCTION, Topic.SCOPE}


def _topics(passage: Passage, title: str) -> list[Topic]:
    """Outermost first, ending with the passage's own label, as in "Out of scope: gift cards"."""
    headings = list(passage.section)
    if headings[:1] == [title] and topic_of(title.partition(":")[0]) is not Topic.DATA:
        del headings[0]
    label = label_of(passage.opening) if passage.is_one_statement and not passage.own_id else ""
    if topic_of(label) not in BUILT - {Topic.REQUIREMENTS, Topic.CRITERIA}:
        headings.append(label)
    topics: list[Topic] = []
    for heading in headings:
        if (topic := topic_of(heading)) and not _belongs_to_product(heading, topic, topics):
            topics.append(topic)
    return topics


def _belongs_to_product(heading: str, topic: Topic, outer: list[Topic]) -> bool:
    """A component's "Overview" or "Approvals" is to be built, and an endpoint's "Schema" is no table."""
    if topic is Topic.DATA:
        return Topic.ENDPOINTS in outer
    doubtful = topic in {Topic.INTRODUCTION, Topic.SCOPE, Topic.METADATA} or may_name_a_feature(heading)
    return doubtful and not BUILT.isdisjoint(outer)


def _is_story_line(passage: Passage) -> bool:
    """The line above a requirement's criteria. A story with no criteria is itself the requirement."""
    if passage.form is not BlockForm.PARAGRAPH or passage.own_id or passage.led_in:
        return False
    labelled = topic_of(label_of(passage.opening)) is Topic.REQUIREMENTS
    return (labelled and not is_binding(passage.text)) or is_story(passage.opening)


def _kind(passage: Passage, topics: list[Topic]) -> Kind:
    if passage.form is BlockForm.HIDDEN:
        return Kind.CONTEXT
    if passage.withdrawn:
        return Kind.NON_GOAL
    settled = next((_SETTLED[topic] for topic in topics if topic in _SETTLED), None)
    settled = Kind.NON_GOAL if Topic.NON_GOALS in topics else settled
    if passage.own_id:
        return _kind_by_id(passage.own_id, settled, topics)
    if passage.form is BlockForm.PARAGRAPH and not settled and is_declined(passage.text):
        return Kind.NON_GOAL
    if passage.introduces or _has_nothing_to_build(passage):
        return Kind.CONTEXT
    if settled not in {Kind.NON_GOAL, Kind.CONTEXT} and _is_question(passage):
        return Kind.QUESTION
    return settled or _kind_under(topics[-1] if topics else None, passage)


def _kind_under(topic: Topic | None, passage: Passage) -> Kind:
    if topic is None:
        return _kind_by_content(passage, Kind.CONTEXT if _is_preface(passage) else None)
    if topic is Topic.STACK:
        return Kind.DECISION
    if topic is Topic.SCOPE and passage.form in {BlockForm.LIST, BlockForm.ITEM}:
        return Kind.REQUIREMENT
    if topic is Topic.DECISIONS and _spells_out_behaviour(passage):
        return Kind.COMPONENT
    return _kind_by_content(passage, _LIKELY[topic])


def _kind_by_id(own_id: OwnId, settled: Kind | None, topics: list[Topic]) -> Kind:
    if settled is Kind.NON_GOAL:
        return settled
    if kind := own_id.kind or settled:
        return kind
    by_section = _LIKELY[topics[-1]] if topics else None
    if by_section and by_section in {Kind.REQUIREMENT, Kind.DECISION, Kind.CONSTRAINT}:
        return by_section
    return own_id.likely_kind


def _is_question(passage: Passage) -> bool:
    """Whether the passage as a whole is an open question. One open point in a table or a list is not enough."""
    if passage.form in {BlockForm.CODE, BlockForm.TABLE} or not is_open(passage.text):
        return False
    sentences = re.split(r"(?<=[.。])\s+|\n\s*[-*+] ", passage.text)
    decided = [sentence for sentence in sentences if not is_open(sentence)]
    return len(decided) < 3 and not any(map(is_normative, decided))


def _spells_out_behaviour(passage: Passage) -> bool:
    """Under a decision's own heading, "When the scope changes:" and a list say what to build."""
    names = [*passage.section[-1:], label_of(passage.opening)]
    return passage.form is BlockForm.LIST and passage.led_in and not any(map(topic_of, names))


def _is_preface(passage: Passage) -> bool:
    """Above the first section stand a few words on the document, and fields such as its author."""
    if not passage.above_sections or is_normative(passage.text[:300]):
        return False
    return passage.form is not BlockForm.LIST or bool(label_of(passage.opening) and not passage.led_in)


def _kind_by_content(passage: Passage, likely: Kind | None) -> Kind:
    prose = passage.opening if passage.form is BlockForm.CODE else passage.text
    if likely is Kind.CONTEXT and not is_binding(prose):
        return likely
    if shape := _kind_by_shape(passage):
        return shape
    if passage.is_one_statement and is_cross_cutting(passage.opening):
        return Kind.CONSTRAINT
    if likely in {Kind.CONTEXT, Kind.DECISION, Kind.COMPONENT} and is_binding(prose):
        return Kind.REQUIREMENT
    if likely is Kind.DECISION and (passage.form is BlockForm.CODE or asks_for_change(passage.opening)):
        return Kind.COMPONENT
    names_code = passage.form is BlockForm.CODE or _FILE.search(prose)
    return likely or (Kind.COMPONENT if names_code and not is_normative(prose) else Kind.REQUIREMENT)


def _has_nothing_to_build(passage: Passage) -> bool:
    """Whether there is nothing in it to build: a diagram, a picture, a list of links or dates, "N/A"."""
    if _SCHEDULE.match(passage.text):
        return True
    if passage.form is BlockForm.CODE:
        drawn = passage.language in {"", "text", "txt"} and len(_DRAWING.findall(passage.text)) > 1
        return (drawn or passage.language in DIAGRAM_LANGUAGES) and not is_binding(passage.opening)
    return all(_EMPTY_LINE.fullmatch(line.strip()) for line in passage.text.split("\n"))


def _kind_by_shape(passage: Passage) -> Kind | None:
    text = passage.text
    has_code = passage.form is BlockForm.CODE or "```" in text
    if (_SCHEMA if has_code else _BARE_SQL).search(text) or _COLUMNS.search(text):
        return Kind.TABLE
    if _lists_a_route(text) or any(route_mentions("\n".join(passage.section[-2:]))):
        return Kind.ENDPOINT
    settings = len(_VARIABLE_LINE.findall(text))
    if passage.language in {"env", "dotenv", "ini", "properties"} or 3 * settings > text.count("\n") + 3:
        return Kind.CONFIG
    return None


def _lists_a_route(text: str) -> bool:
    """Whether a line opens with a route, as against mentioning one in passing."""
    return any(
        _BEFORE_A_LISTED_ROUTE.fullmatch(line, 0, route.start)
        for line in text.split("\n")
        for route in route_mentions(line)
    )
