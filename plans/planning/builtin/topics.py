"""Groups elements into topics: the sections of a design that are each about one thing."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from plans.domain.design import Element, Kind
from plans.domain.paths import paths_in
from plans.planning.builtin.code import IDENTIFIER
from plans.planning.builtin.files import folder_in
from plans.planning.builtin.prose import name_in
from plans.planning.builtin.vocabulary import only, says, words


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
    """What runs through many parts: errors, security, flows."""
    ROLLOUT = auto()
    TESTS = auto()


@dataclass(frozen=True)
class Topic:
    role: Role
    path: tuple[str, ...]
    """Its headings, without the document's title."""
    elements: tuple[Element, ...]
    """Those that need work."""
    notes: tuple[Element, ...] = ()
    """The examples and the rationale that stand beside them."""

    @property
    def name(self) -> str:
        """Empty where the heading is missing, or could stand above anything."""
        name = name_in(self.path[-1]) if self.path else ""
        return "" if only("facet", name) else name

    @property
    def rollout_path(self) -> tuple[str, ...]:
        """Its headings, down to the first that speaks of a release."""
        depth = next(at for at, heading in enumerate(self.path, 1) if says("rollout", heading))
        return self.path[:depth]


def topics_of(elements: Sequence[Element], titles: Mapping[str, str]) -> list[Topic]:
    work: dict[tuple[str, tuple[str, ...], Role], list[Element]] = defaultdict(list)
    notes = defaultdict(list)
    for element in elements:
        path = _topic_path(headings_of(element, titles))
        if element.needs_work:
            work[element.document, path, _role(element, path)].append(element)
        elif element.kind in {Kind.CONTEXT, Kind.DECISION, Kind.RISK}:
            notes[element.document, path].append(element)
    return [
        Topic(role, path, tuple(found), tuple(notes[document, path]))
        for (document, path, role), found in work.items()
    ]


def titles_of(elements: Sequence[Element]) -> Mapping[str, str]:
    """For each document, the heading above all of it. It says nothing about any one passage."""
    tops = defaultdict(set)
    for element in elements:
        tops[element.document].update(element.section[:1])
    return {document: found.pop() for document, found in tops.items() if len(found) == 1}


def headings_of(element: Element, titles: Mapping[str, str]) -> tuple[str, ...]:
    return element.section[1:] if element.document in titles else element.section


@lru_cache(maxsize=32_768)
def names_a_part(heading: str) -> bool:
    """Whether a heading is the name of one piece of code: `OrderService`, Payment Worker, api/orders.py."""
    name = name_in(heading)
    if only("facet", name):
        return False
    is_code = name.startswith("`") or IDENTIFIER.match(name) or paths_in(name) or folder_in(name)
    last = name.split()[-1]
    return bool(is_code) or (last != name and only("part", last) and not last.endswith("s"))


@lru_cache(maxsize=32_768)
def _topic_path(headings: tuple[str, ...]) -> tuple[str, ...]:
    parts = [at for at, heading in enumerate(headings) if names_a_part(heading)]
    if parts:
        return headings[: parts[-1] + 1]
    while len(headings) > 1 and _is_facet(headings[-1]):
        headings = headings[:-1]
    return headings


def _is_facet(heading: str) -> bool:
    numbered = re.search(r"\d", heading) and says("requirement", heading)
    is_side = only("facet", name_in(heading)) or heading.casefold().startswith("scenario:")
    return is_side and not numbered


def _role(element: Element, path: tuple[str, ...]) -> Role:
    if element.own_id:
        if says("outcome", *path):
            return Role.OUTCOME
        return Role.STORY if re.search(r"US-?\d", element.id) else Role.FEATURE
    return Role.TESTS if element.kind is Kind.TEST else _role_under(path)


@lru_cache(maxsize=32_768)
def _role_under(path: tuple[str, ...]) -> Role:
    if path and names_a_part(path[-1]) and not says("errors", *path[:-1]):
        return Role.PART
    if says("outcome", *path):
        return Role.OUTCOME
    if (
        says("rollout", *path)
        and not says("data", *path[-1:])
        and not any(map(words("milestone").match, path))
    ):
        return Role.ROLLOUT
    if says("errors", *path) or says("quality", *path) or says("wiring", *path[-1:]):
        return Role.ASPECT
    return Role.PART
