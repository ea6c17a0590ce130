"""The page that a lead reads first, in the design's own words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby

from plans.domain.design import Design, Element, Kind
from plans.domain.plan import Overview
from plans.planning.builtin.clauses import without_id
from plans.planning.builtin.outline import Outline, names_a_part
from plans.planning.builtin.prose import bare, name_in, read, sentences
from plans.planning.builtin.stack import Stack, stack_of
from plans.planning.builtin.topics import Role, Topic, topics_of
from plans.planning.builtin.vocabulary import only, says, words
from plans.planning.phrases import Phrases, phrases_for

_MOST_POINTS = 12
_PARAGRAPH = 350
_NAMES = 100
_FEWEST_PARTS = 3
_LIST = re.compile(r"^\s*(?:[-*+|]|\d+[.)])\s", re.MULTILINE)


def overview_of(design: Design) -> tuple[str, Overview]:
    """The goal and the overview."""
    say = phrases_for(element.text for element in design.elements)
    return summarise(design, topics_of(design.elements, Outline(design)), stack_of(design.elements), say)


def summarise(design: Design, topics: Sequence[Topic], stack: Stack, say: Phrases) -> tuple[str, Overview]:
    elements = [element for element in design.elements if not element.same_as]
    told = [element for element in elements if element.kind is not Kind.NON_GOAL and not element.own_id]
    aims = list(_points(_headed("aims", told), say))
    goal = (
        _paragraph(_headed("goal", told), say)
        or _paragraph(_headed("background", told), say)
        or next(iter(aims), "")
        or _paragraph((element for element in told[:5] if len(element.section) < 2), say)
        or say("goal", title=design.title or say.some(list(_subjects(topics, say)), _NAMES) or say("feature"))
    )
    chosen = [element for element in elements if not says("stack", *element.section[-2:])]
    return goal, Overview(
        scope=_first(aims or _subjects(topics, say), say),
        non_goals=_first(_entries(elements, Kind.NON_GOAL, "non_goals", say), say),
        architecture=_architecture(told, topics, say),
        decisions=_first(_entries(chosen, Kind.DECISION, "decisions", say), say),
        risks=_first(_entries(elements, Kind.RISK, "risks", say), say),
        stack=stack.names,
        test_command=stack.test_command,
    )


def _headed(name: str, elements: Iterable[Element]) -> Iterator[Element]:
    """The passages under a heading that is a word of the named list, and little else."""
    for element in elements:
        heading = name_in(element.section[-1]) if element.section else ""
        if says(name, heading) and only("qualifier", words(name).sub("", heading)):
            yield element


def _paragraph(elements: Iterable[Element], say: Phrases) -> str:
    """The opening sentences of the first passage that is prose, but for its remarks about the document."""
    for element in elements:
        prose = [s.text for s in read(element.text).statements if s.text.endswith((".", "。")) and not s.lead]
        if prose and words("remark").match(prose[0]):
            prose = prose[1:]
        if prose and not _LIST.match(element.text):
            lengths = zip(prose, accumulate(map(len, prose)), strict=True)
            return say("space").join([text for text, length in lengths if length <= _PARAGRAPH] or prose[:1])
    return ""


def _architecture(elements: Sequence[Element], topics: Sequence[Topic], say: Phrases) -> str:
    prose = _paragraph((element for element in elements if says("architecture", *element.section[1:])), say)
    parts = [bare(topic.name) for topic in topics if topic.role is Role.PART and names_a_part(topic.name)]
    listed = say("parts", names=say.series(_first(parts, say))) if len(parts) >= _FEWEST_PARTS else ""
    return "\n\n".join(filter(None, [prose, listed]))


def _subjects(topics: Sequence[Topic], say: Phrases) -> list[str]:
    for role in (Role.STORY, Role.FEATURE, Role.PART):
        if names := [topic.name for topic in topics if topic.role is role and topic.name]:
            return names
    built = (topic for topic in topics if topic.role in {Role.FEATURE, Role.PART})
    return list(_points((element for topic in built for element in topic.elements), say))


def _points(elements: Iterable[Element], say: Phrases) -> Iterator[str]:
    """One line for each item of a list, with its sub-items, and for each paragraph."""
    for element in elements:
        statements = read(element.text).statements
        if not _LIST.search(element.text):
            yield from (without_id(statement.text) for statement in statements[:1])
            continue
        for lead, items in groupby(statements, lambda statement: statement.lead):
            texts = [without_id(sentences(item.text)[0]) for item in items]
            if lead and _LIST.match(element.text):
                yield say("with_gist", title=lead, gist=say("and_also").join(texts))
            else:
                yield from texts


def _entries(elements: Sequence[Element], kind: Kind, heading: str, say: Phrases) -> list[str]:
    """A section that lists such things gives each of them. Any other is about one, and gives one line."""
    entries = []
    for section, group in groupby((e for e in elements if e.kind is kind), lambda element: element.section):
        found = list(group)
        name = name_in(section[-1]) if section else ""
        points = list(_points([element for element in found if _LIST.search(element.text)] or found, say))
        if says(heading, name) or only("facet", name) or found[0].own_id:
            entries += points
        else:
            entries += [say("with_gist", title=name, gist=point) for point in list(_points(found, say))[:1]]
    return entries


def _first(points: Sequence[str], say: Phrases) -> tuple[str, ...]:
    points = list(dict.fromkeys(points))
    if len(points) <= _MOST_POINTS + 1:
        return tuple(points)
    return (*points[:_MOST_POINTS], say("more", count=len(points) - _MOST_POINTS))
