"""What the kick-off settles, and every later call is told."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import Field

from plans.domain.design import Element
from plans.domain.plan import Overview, Question
from plans.planning.quoting import lines_within, quoted
from plans.planning.shapes import Shape


class Deliverable(Shape):
    key: str = Field(min_length=1)
    """Short, and unique in the plan, such as `refund-table`."""
    what: str = ""
    """The whole interface that others code against: names, signatures, fields, results and errors."""
    files: list[str] = []


class Area(Shape):
    key: str = Field(min_length=1)
    """A short name in ASCII, such as `storage`."""
    title: str = Field(min_length=1)
    purpose: str = ""
    """What it builds, and what in it is harder than it looks."""
    files: list[str] = []
    """The files and folders that it alone writes."""
    delivers: list[Deliverable] = []
    needs: list[str] = []
    """Keys of other areas' deliverables."""

    def uses(self, other: "Area") -> bool:
        return not {other.key, *(made.key for made in other.delivers)}.isdisjoint(self.needs)


class PhaseOutline(Shape):
    title: str = Field(min_length=1)
    reason: str = ""
    """Why this work belongs together, and comes here."""
    exit_criteria: list[str] = []
    """1 to 3 things that can be run or seen when it is finished."""
    areas: list[Area] = Field(min_length=1)


@dataclass(frozen=True, kw_only=True)
class Outline:
    title: str = ""
    """For a design whose documents do not name it."""
    goal: str
    overview: Overview
    phases: Sequence[PhaseOutline]
    elements: tuple[Element, ...] = ()
    """Each with its settled class. A constraint's `applies_to` holds keys of areas."""
    homes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each element that needs a task, the keys of the areas that build it."""

    @property
    def areas(self) -> list[Area]:
        return [area for phase in self.phases for area in phase.areas]

    def elements_of(self, *keys: str) -> list[Element]:
        return [
            element for element in self.elements if any(key in keys for key in self.homes.get(element.id, ()))
        ]

    def apart_from(self, area: Area) -> set[str]:
        """The elements that only areas unrelated to this one build: neither uses anything of the other."""
        related = {other.key for other in self.areas if area.uses(other) or other.uses(area)}
        if not related:
            return set()  # An outline that names no needs says nothing about what is relevant.
        related.add(area.key)
        return {id_ for id_, keys in self.homes.items() if keys and related.isdisjoint(keys)}

    def told(self, questions: Sequence[Question], tokens: int, *, areas: bool = True) -> str:
        """For a prompt, with what matters most first, in case the room runs out."""
        overview = self.overview
        lines = [f"Goal: {self.goal}", f"Stack: {'; '.join(overview.stack)}"]
        lines += [f"Test command: {overview.test_command}"]
        for number, phase in enumerate(self.phases if areas else (), 1):
            lines += [f"Phase {number}: {phase.title}"]
            lines += [line for area in phase.areas for line in area_lines(area)]
        lines += [f"Architecture: {overview.architecture}"]
        lines += [f"Decided: {decision}" for decision in overview.decisions]
        lines += map(_settled, questions)
        lines += [f"Out of scope: {non_goal}" for non_goal in overview.non_goals]
        lines += [f"Known risk: {risk}" for risk in overview.risks]
        return quoted("outline", lines_within(lines, tokens))


def _settled(question: Question) -> str:
    standing = "answered" if question.answer else "assumed"
    return f"Settled for now ({question.id}, {standing}): {question.text} {question.answer or question.assumption}"


def area_lines(area: Area) -> list[str]:
    lines = [f"- Area `{area.key}`: {area.title}. {area.purpose}"]
    lines += [f"  Owns: {', '.join(area.files)}"] if area.files else []
    return lines + [f"  Delivers {deliverable_line(deliverable)}" for deliverable in area.delivers]


def deliverable_line(deliverable: Deliverable) -> str:
    files = f" ({', '.join(deliverable.files)})" if deliverable.files else ""
    return f"`{deliverable.key}`: {deliverable.what}{files}"
