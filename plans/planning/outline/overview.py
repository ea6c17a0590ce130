"""The page that a lead reads first, in the design's own words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby

from plans.domain.design import Design, Element, Kind
from plans.domain.plan import Category, Overview, Question
from plans.planning.outline.prose import bare, name_in, read, sentences, without_id
from plans.planning.outline.stack import Stack, stack_of
from plans.planning.outline.topics import names_a_part, sections_of
from plans.planning.outline.vocabulary import only, says, words
from plans.planning.outline.work import Role, Work
from plans.planning.phrases import Phrases, phrases_for

_MOST_POINTS = 12
_PARAGRAPH = 350
_NAMES = 100
_UNDECIDED = re.compile(r"needs clarification|tbd\b|to be de(?:cided|termined)|未定|待定")
_FEWEST_PARTS = 3
_LIST = re.compile(r"^\s*(?:[-*+|]|\d+[.)])\s", re.MULTILINE)

_CATEGORIES = {"stack": Category.TECHNOLOGY, "interface": Category.INTERFACES, "quality": Category.QUALITY}


def overview_of(design: Design) -> tuple[str, Overview]:
    """The goal and the overview."""
    say = phrases_for(element.text for element in design.elements)
    return summarise(design, sections_of(design.elements, design), stack_of(design.elements), say)


def summarise(design: Design, sections: Sequence[Work], stack: Stack, say: Phrases) -> tuple[str, Overview]:
    elements = [element for element in design.elements if not element.same_as]
    told = [element for element in elements if element.kind is not Kind.NON_GOAL and not element.own_id]
    aims = list(_points(_headed("aims", told), say))
    goal = (
        _paragraph(_headed("goal", told), say)
        or _paragraph(_headed("background", told), say)
        or next(iter(aims), "")
        or _paragraph((element for element in told[:5] if len(element.section) < 2), say)
        or say(
            "goal", title=design.title or say.some(list(_subjects(sections, say)), _NAMES) or say("feature")
        )
    )
    chosen = [element for element in elements if not says("stack", *element.section[-2:])]
    return goal, Overview(
        scope=_first(aims or _subjects(sections, say), say),
        non_goals=_first(_entries(elements, Kind.NON_GOAL, "non_goals", say), say),
        architecture=_architecture(told, sections, say),
        decisions=_first(_entries(chosen, Kind.DECISION, "decisions", say), say),
        risks=_first(_entries(elements, Kind.RISK, "risks", say), say),
        stack=stack.names,
        test_command=stack.test_command,
    )


def _headed(name: str, elements: Iterable[Element]) -> Iterator[Element]:
    """The passages under a heading that is a word of the named list, and little else."""
    for section, found in groupby(elements, lambda element: element.section):
        heading = name_in(section[-1]) if section else ""
        if says(name, heading) and only("qualifier", words(name).sub("", heading)):
            yield from found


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


def _architecture(elements: Sequence[Element], sections: Sequence[Work], say: Phrases) -> str:
    prose = _paragraph((element for element in elements if says("architecture", *element.section[1:])), say)
    parts = [bare(name) for name in _names(sections, Role.PART) if names_a_part(name)]
    listed = say("parts", names=say.series(_first(parts, say))) if len(parts) >= _FEWEST_PARTS else ""
    return "\n\n".join(filter(None, [prose, listed]))


def _names(sections: Sequence[Work], role: Role) -> list[str]:
    return [name for section in sections if section.role is role for name in section.names]


def _subjects(sections: Sequence[Work], say: Phrases) -> list[str]:
    built = (e for section in sections if section.role in {Role.FEATURE, Role.PART} for e in section.elements)
    return _names(sections, Role.FEATURE) or _names(sections, Role.PART) or list(_points(built, say))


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


def questions_of(elements: Sequence[Element], say: Phrases) -> tuple[Question, ...]:
    asked = [(element, text) for element in elements for text in _asked_in(element)]
    return tuple(
        Question(
            id=f"Q{number}",
            text=text,
            category=next((kind for name, kind in _CATEGORIES.items() if says(name, text)), Category.SCOPE),
            assumption=say("assume_as_written" if element.needs_work else "assume_no_work"),
            elements=(element.id,),
        )
        for number, (element, text) in enumerate(asked, 1)
    )


def _asked_in(element: Element) -> list[str]:
    if element.kind is not Kind.QUESTION and not (element.needs_work and _is_undecided(element.text)):
        return []
    statements = read(element.text).statements
    # A marker is about the whole requirement that it stands in.
    points = [" ".join(s.text for s in statements)] if element.own_id else [s.whole for s in statements]
    if marked := [without_id(point) for point in points if _is_undecided(point)]:
        return marked
    if element.kind is not Kind.QUESTION:
        return []
    return [point for point in points if "?" in point or "？" in point] or points


def _is_undecided(text: str) -> bool:
    return bool(_UNDECIDED.search(text.lower()))
