"""The result of the kick-off: the phases, their areas, and the kind and area of each element.

Rules have already given each element a kind, so a model sends only corrections. It may name elements by ranges of
ids.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from pydantic import Field

from plans.domain.design import Element, Kind
from plans.domain.plan import Interface, Overview
from plans.planning.llm.shapes import Shape, Unreadable
from plans.text.phrases import listing

_RANGE = re.compile(r"\s*(?:\.{2,3}|…|–)\s*")


class AreaName(Shape):
    key: str = Field(min_length=1)
    """A short name in ASCII, such as `storage`, and unique in the plan."""
    title: str = Field(min_length=1)


class Area(AreaName):
    purpose: str = ""
    """What it builds in this phase, what it leaves to a later one, and what is harder than it looks."""
    files: list[str] = []
    """The files and folders that it writes."""
    makes: list[str] = []
    """Names of interfaces."""
    uses: list[str] = []
    """Names of other areas' interfaces, of this phase or an earlier one."""


class PhaseHeading(Shape):
    title: str = Field(min_length=1)
    """What a user can do after it."""
    reason: str = ""
    """One sentence: why this work belongs together, and comes here."""
    exit_criteria: list[str] = []
    """1 to 3 things that can be run or seen when it is finished."""


class PhaseLayout(PhaseHeading):
    areas: list[Area] = Field(min_length=1)


@dataclass(frozen=True, kw_only=True)
class Layout:
    title: str
    goal: str
    overview: Overview
    phases: Sequence[PhaseLayout]
    interfaces: Mapping[str, Interface]
    """By name. Their makers are not known until the tasks are drafted."""
    elements: tuple[Element, ...] = ()
    """Each with its settled class. A constraint's `applies_to` holds keys of areas."""
    homes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each element that needs a task, the keys of the areas that build it."""
    readers: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For an element that needs none, the keys of the areas whose drafters must read it."""

    @property
    def areas(self) -> list[Area]:
        return [area for phase in self.phases for area in phase.areas]

    def built_by(self, areas: Sequence[Area]) -> list[Element]:
        return self._given_to(areas, self.homes)

    def read_by(self, areas: Sequence[Area]) -> list[Element]:
        return self._given_to(areas, self.readers)

    def _given_to(self, areas: Sequence[Area], given: Mapping[str, Sequence[str]]) -> list[Element]:
        keys = {area.key for area in areas}
        return [element for element in self.elements if not keys.isdisjoint(given.get(element.id, ()))]


class Assignment(Shape):
    area: str
    """Its key."""
    elements: list[str] = []
    """Ids and ranges."""


class Reclassing(Shape):
    elements: list[str] = []
    kind: Kind


class Repeat(Shape):
    element: str
    same_as: str


def _reclassed(element: Element, kind: Kind | None) -> Element:
    """Applies a model's correction. An element with one of the design's own ids cannot be reclassed."""
    if kind is None or kind is element.kind or element.own_id:
        return element
    scope = element.applies_to if kind is Kind.CONSTRAINT else ()
    return replace(element, kind=kind, needs_work=kind.usually_needs_work, applies_to=scope)


class SortingAnswer(Shape):
    assignments: list[Assignment]
    reclassed: list[Reclassing] = []
    """Only the corrections."""
    repeats: list[Repeat] = []
    """Elements that ask for nothing beyond one other element, and so need no task. Never a `fixed` one."""


@dataclass
class Sorting:
    """A model's decisions on each element: its kind, its areas, and which element it repeats."""

    kinds: dict[str, Kind] = field(default_factory=dict)
    areas: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    readers: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The areas that were given an element which needs no work."""
    repeats: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, answer: SortingAnswer, shown: Sequence[Element], area_keys: Collection[str]) -> Self:
        """Expands the ranges in an answer. Raises Unreadable if it names an unknown element or area."""
        order = {id_: at for at, id_ in enumerate(dict.fromkeys(element.id for element in shown))}
        sorting = cls()
        for change in answer.reclassed:
            sorting.kinds.update(dict.fromkeys(_selected(change.elements, order, "reclassed"), change.kind))
        for repeat in answer.repeats:
            _selected([repeat.element, repeat.same_as], order, "repeats")
            sorting.repeats[repeat.element] = repeat.same_as
        classed = sorting.applied_to(shown)
        work = {element.id for element in classed if needs_task(element)}
        reading = {element.id for element in classed if not element.needs_work or element.same_as}
        for assignment in answer.assignments:
            if assignment.area not in area_keys:
                raise Unreadable(
                    f"`assignments` names `{assignment.area}`. The areas are {', '.join(area_keys)}."
                )
            for selection in assignment.elements:
                ids = _selected([selection], order, "assignments")
                for id_ in ids:
                    if id_ in reading:
                        sorting.readers[id_].append(assignment.area)
                    # A constraint that merely lies within a range of work must not lose its reach.
                    elif id_ in work or work.isdisjoint(ids):
                        sorting.areas[id_].append(assignment.area)
        return sorting

    def vet_homes(self, shown: Sequence[Element]) -> None:
        """Raises Unreadable if over a quarter of the work has no area. A few elements can go with their neighbours."""
        work = list(dict.fromkeys(element.id for element in self.applied_to(shown) if needs_task(element)))
        homeless = [id_ for id_ in work if id_ not in self.areas]
        if len(homeless) > len(work) / 4:
            raise Unreadable(f"`assignments` gives no area to these, which need work: {listing(homeless)}.")

    def add(self, other: Self) -> None:
        """Merges in another part's sorting. If any piece of a long element needs work, the whole element does."""
        self.kinds |= {id_: kind for id_, kind in other.kinds.items() if id_ not in self.areas}
        self.repeats |= other.repeats
        for id_, keys in other.readers.items():
            self.readers[id_] += keys
        for id_, keys in other.areas.items():
            self.areas[id_] += keys
            if id_ in self.kinds and id_ not in other.kinds and not self.kinds[id_].usually_needs_work:
                del self.kinds[id_]

    def applied_to(self, elements: Iterable[Element]) -> tuple[Element, ...]:
        classed = [self._scoped(_reclassed(element, self.kinds.get(element.id))) for element in elements]
        # An original that is itself a repeat, or needs no task, would leave its repeats with none.
        originals = {element.id for element in classed if needs_task(element)} - self.repeats.keys()
        return tuple(
            replace(element, same_as=self.repeats[element.id])
            if self.repeats.get(element.id) in originals and needs_task(element) and not element.own_id
            else element
            for element in classed
        )

    def homes(self, elements: Iterable[Element], first_area: str) -> dict[str, Sequence[str]]:
        homes: dict[str, Sequence[str]] = {}
        work = [element.id for element in elements if needs_task(element)]
        neighbours = next((self.areas[id_] for id_ in work if id_ in self.areas), [first_area])
        for id_ in work:
            homes[id_] = neighbours = list(dict.fromkeys(self.areas.get(id_, neighbours)))
        return homes

    def _scoped(self, element: Element) -> Element:
        if element.kind is not Kind.CONSTRAINT or not element.needs_work:
            return element
        return replace(element, applies_to=tuple(dict.fromkeys(self.areas.get(element.id, ()))) or "all")


def needs_task(element: Element) -> bool:
    return element.needs_work and element.kind is not Kind.CONSTRAINT and not element.same_as


def _selected(selections: Iterable[str], order: dict[str, int], where: str) -> list[str]:
    ids, selected = list(order), []
    for selection in selections:
        ends = [selection] if selection in order else _RANGE.split(selection, maxsplit=1)
        if unknown := [end for end in ends if end not in order]:
            raise Unreadable(f"`{where}` names `{unknown[0]}`, which is not the id of an element shown.")
        first, last = sorted((order[ends[0]], order[ends[-1]]))
        selected += ids[first : last + 1]
    return selected
