"""The page that a lead reads first, and the questions that the design leaves open, in the design's own words."""

import re
from collections.abc import Iterable, Iterator, Sequence

from plans.domain.design import Design, Element, Kind
from plans.domain.plan import Category, Overview, Question
from plans.planning.builtin.clauses import without_id
from plans.planning.builtin.prose import labelled, name_in, read
from plans.planning.builtin.stack import Stack, stack_of
from plans.planning.builtin.topics import Role, Topic, headings_of, names_a_part, titles_of, topics_of
from plans.planning.builtin.vocabulary import only, says, words
from plans.planning.phrases import Phrases, phrases_for

_MOST_POINTS = 12
_PARAGRAPH = 350
_MARKER = re.compile(r"\[NEEDS CLARIFICATION:?\s*([^\]]*)\]", re.IGNORECASE)
_CATEGORIES = {"stack": Category.TECHNOLOGY, "interface": Category.INTERFACES, "quality": Category.QUALITY}


def overview_of(design: Design) -> tuple[str, Overview]:
    """The goal and the overview."""
    say = phrases_for(element.text for element in design.elements)
    return summarise(
        design, topics_of(design.elements, titles_of(design.elements)), stack_of(design.elements), say
    )


def summarise(design: Design, topics: Sequence[Topic], stack: Stack, say: Phrases) -> tuple[str, Overview]:
    titles = titles_of(design.elements)

    def under(heading: str, depth: int = 1) -> list[Element]:
        found = (e for e in design.elements if e.kind is not Kind.NON_GOAL and not e.own_id)
        return [e for e in found if says(heading, *headings_of(e, titles)[-depth:])]

    def of_kind(kind: Kind) -> list[Element]:
        return [element for element in design.elements if element.kind is kind and not element.same_as]

    goal = _paragraph(under("goal"), say) or _paragraph(design.elements[:5], say)
    aims = [element for element in under("aims") if not says("document", *element.section[-1:])]
    overview = Overview(
        scope=_first(list(_points(aims)) or _subjects(topics), say),
        non_goals=_first(_by_section(of_kind(Kind.NON_GOAL), "non_goals", say), say),
        architecture=_architecture(under("architecture", 2), topics, say),
        decisions=_first(_by_section(of_kind(Kind.DECISION), "decisions", say), say),
        risks=_first(_by_section(of_kind(Kind.RISK), "risks", say), say),
        stack=stack.names,
        test_command=stack.test_command,
    )
    return goal or say("goal", title=design.title), overview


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
    if element.kind is not Kind.QUESTION and not (element.needs_work and says("undecided", element.text)):
        return []
    points = list(_points([element]))
    if marked := [without_id(point) for point in points if _MARKER.search(point) or says("undecided", point)]:
        return marked
    if element.kind is not Kind.QUESTION:
        return []
    return [point for point in points if "?" in point or "？" in point] or points


def _paragraph(elements: Iterable[Element], say: Phrases) -> str:
    """The opening sentences of the first passage that is prose."""
    for element in elements:
        whole = [s.text for s in read(element.text).statements if s.text.endswith((".", "。")) and not s.lead]
        if whole and len(" ".join(whole)) > 30:
            kept = whole[:1]
            for sentence in whole[1:]:
                if sum(map(len, kept)) + len(sentence) > _PARAGRAPH:
                    break
                kept.append(sentence)
            return say("space").join(kept)
    return ""


def _architecture(elements: Sequence[Element], topics: Sequence[Topic], say: Phrases) -> str:
    parts = list(
        dict.fromkeys(t.name for t in topics if t.role is Role.PART and t.name and names_a_part(t.name))
    )
    listed = say("parts", names=say.series(_first(parts, say))) if parts else ""
    prose = _paragraph(elements, say) or say("and_also").join(list(_points(elements))[:4])
    return say("paragraph").join(filter(None, [prose, listed]))


def _subjects(topics: Sequence[Topic]) -> list[str]:
    for role in (Role.STORY, Role.FEATURE, Role.PART):
        if names := [topic.name for topic in topics if topic.role is role and topic.name]:
            return names
    return list(_points(element for topic in topics for element in topic.elements))


def _points(elements: Iterable[Element]) -> Iterator[str]:
    for element in elements:
        for statement in read(element.text).statements:
            is_label = len(statement.lead) < 40 and not any(
                says(name, statement.lead) for name in ("aims", "non_goals")
            )
            yield statement.whole if is_label else statement.text


def _by_section(elements: Sequence[Element], heading: str, say: Phrases) -> list[str]:
    """The points of a list, or one line for each sub-section, where every entry has its own."""
    found: dict[object, str] = {}
    for element in elements:
        name = name_in(element.section[-1]) if element.section else ""
        points = list(_points([element]))
        if name and not only("facet", words(heading).sub("", name)) and not says(heading, name):
            found.setdefault(
                element.section, say("with_gist", title=name, gist=points[0]) if points else name
            )
        elif any(line.lstrip()[:1] in "-*|123456789" for line in element.text.splitlines() if line.strip()):
            found.update(
                {
                    point: point
                    for point in points
                    if not says("aside", labelled(point)[0]) or heading == "risks"
                }
            )
        elif points:
            found[points[0]] = points[0]
    return list(found.values())


def _first(points: Sequence[str], say: Phrases) -> tuple[str, ...]:
    points = list(dict.fromkeys(points))
    if len(points) <= _MOST_POINTS + 1:
        return tuple(points)
    return (*points[:_MOST_POINTS], say("more", count=len(points) - _MOST_POINTS))
