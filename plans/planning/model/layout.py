"""What the kick-off settles: the overview, the phases and their areas, the interfaces, and each element's home."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import Field

from plans.domain.design import Element
from plans.domain.plan import Interface, Overview
from plans.planning.llm.shapes import Shape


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
