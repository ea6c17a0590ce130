"""Groups elements into topics: the sections of a design that are each about one thing."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache

from plans.domain.design import Element, Kind
from plans.planning.builtin.clauses import is_order, order_in
from plans.planning.builtin.code import routes_in, types_in
from plans.planning.builtin.files import mentions_in
from plans.planning.builtin.outline import Outline, Path, is_numbered_requirement, names_a_part
from plans.planning.builtin.prose import name_in, read
from plans.planning.builtin.vocabulary import only, says, words

_FEWEST_PARTS = 3
"""With this many parts, or with requirements, a design's general sections only describe what those say."""


class Role(Enum):
    PART = auto()
    """Something to build: a service, a table, a page, a section of a proposal."""
    FEATURE = auto()
    """Requirements with ids of their own."""
    STORY = auto()
    """The same behaviour, told again as scenarios."""
    OUTCOME = auto()
    """Measures of the finished whole."""
    ASPECT = auto()
    """What runs through many parts: errors, security, performance."""
    DETAIL = auto()
    """More about something that another section may already build: a flow, a strategy."""
    SURVEY = auto()
    """A view of the whole, such as the architecture. Every task keeps to it, and none builds it."""
    ROLLOUT = auto()
    TESTS = auto()


@dataclass(frozen=True)
class Topic:
    role: Role
    path: Path
    elements: tuple[Element, ...] = ()
    """Those that need work."""
    notes: tuple[Element, ...] = ()
    """The examples and the rationale that stand beside them."""

    @property
    def name(self) -> str:
        """Empty where the heading is missing, or could stand above anything."""
        name = name_in(self.path[-1]) if self.path else ""
        return "" if only("vague", name) else name

    @property
    def is_one_thing(self) -> bool:
        """Whether its passages belong together, as those under "Functional requirements" need not."""
        return bool(self.name) or any(map(is_numbered_requirement, self.path[-1:]))

    def down_to(self, *lists: str) -> "Topic":
        """The section around it whose heading first holds a word of these lists."""
        depths = (at for at, heading in enumerate(self.path, 1) if any(says(name, heading) for name in lists))
        return Topic(self.role, self.path[: next(depths, len(self.path))])


def topics_of(elements: Sequence[Element], outline: Outline) -> list[Topic]:
    work: dict[tuple[str, Path, Role], list[Element]] = defaultdict(list)
    notes = defaultdict(list)
    path: Path = ()
    for element in elements:
        path = outline.topic_path(element, path)
        if element.needs_work:
            work[element.document, path, _role(element, path)].append(element)
        elif element.kind in {Kind.CONTEXT, Kind.DECISION, Kind.RISK}:
            notes[element.document, path].append(element)
    topics = [
        Topic(role, path, tuple(found), tuple(notes[document, path]))
        for (document, path, role), found in work.items()
    ]
    has_requirements = any(topic.role in {Role.FEATURE, Role.STORY} for topic in topics)
    if has_requirements:
        return [_beside_requirements(topic) if topic.role is Role.PART else topic for topic in topics]
    if sum(topic.role is Role.PART for topic in topics) >= _FEWEST_PARTS:
        return topics
    return [
        replace(topic, role=Role.PART)
        if topic.role is Role.SURVEY and not says("appendix", topic.name)
        else topic
        for topic in topics
    ]


def _beside_requirements(topic: Topic) -> Topic:
    """Where requirements say what to build, other prose mostly says more about the same."""
    has_code = any(read(element.text).blocks for element in topic.elements)
    if not (topic.name or has_code or any(order_in(element) for element in topic.elements)):
        return replace(topic, role=Role.SURVEY)
    return topic if _is_concrete(topic) else replace(topic, role=Role.DETAIL)


def _is_concrete(topic: Topic) -> bool:
    """Whether a section gives something to build by its name, its place, its file or its code."""
    elements = topic.elements
    return bool(
        any(map(names_a_part, topic.path[-1:]))
        or is_order(topic.name)
        or (topic.name and says("parts", *topic.path[-2:-1]))
        or any(element.kind in {Kind.TABLE, Kind.CONFIG} or mentions_in(element.text) for element in elements)
        or types_in(elements)
        or routes_in(elements)
    )


def _role(element: Element, path: Path) -> Role:
    if element.own_id:
        if says("outcome", *path):
            return Role.OUTCOME
        return Role.STORY if re.search(r"US-?\d", element.id) else Role.FEATURE
    if element.kind is Kind.TEST:
        return Role.TESTS
    role = _role_under(path)
    return Role.PART if role is Role.ROLLOUT and element.kind is Kind.TABLE else role


@lru_cache(maxsize=32_768)
def _role_under(path: Path) -> Role:
    name = name_in(path[-1]) if path else ""
    if any(map(words("milestone").match, path)) or (names_a_part(name) and not says("errors", *path[:-1])):
        return Role.PART
    if says("outcome", *path):
        return Role.OUTCOME
    if any(map(is_about_release, path)) and (is_about_release(name) or not says("data", name)):
        return Role.ROLLOUT
    if says("errors", *path) or says("quality", *path):
        return Role.ASPECT
    if (says("survey", name) and not is_order(name)) or says("choice", *map(name_in, path[-2:])):
        return Role.SURVEY
    return Role.DETAIL if says("flow", name) else Role.PART


def is_about_release(heading: str) -> bool:
    """A "Deployment plan" is, but in a product that deploys things a "Deploy command" is work like any other."""
    return says("rollout", heading) and only("rollout_heading", name_in(heading))
