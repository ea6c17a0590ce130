"""A new version of the design, compared with the plan that was made from an earlier one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from plans.domain.design import Design, Element, Kind
from plans.domain.edits.state import finished_ids
from plans.domain.matching import (
    DesignChanges,
    as_planned,
    is_withdrawn,
    match_elements,
    onto_design,
    with_splits,
    without_dropped,
    wording,
)
from plans.domain.plan import Plan
from plans.planning.grounding import Codebase
from plans.planning.phrases import Phrases, phrases_for
from plans.text.phrases import count, excerpt, listing


@dataclass(frozen=True)
class DesignVersion:
    current: Plan
    design: Design
    """As it reads now, in the classes that the plan gave it."""
    changes: DesignChanges
    relinked: Plan
    """`current` on the new design, with nothing planned yet."""
    codebase: Codebase | None

    @cached_property
    def say(self) -> Phrases:
        return phrases_for(element.text for element in self.design.elements)

    @cached_property
    def old_design(self) -> Design:
        """The old design, rebuilt from the plan's elements. It has no documents, since a plan stores none."""
        return Design(
            title=self.design.title,
            documents=(),
            elements=tuple(element for element in self.current.elements if not is_withdrawn(element)),
        )

    @cached_property
    def reworded(self) -> Mapping[str, Element]:
        """What each reworded element said before, by its new id."""
        return {new.id: old for old, new in self.changes.reworded}

    @cached_property
    def reverted(self) -> frozenset[str]:
        """The reworded elements that again say just what their finished tasks were built to."""
        finished = [self.relinked.tasks_by_id[id_] for id_ in finished_ids(self.relinked)]

        def is_built(element: Element) -> bool:
            text = wording(element).rstrip(".。")
            builders = [task for task in finished if element.id in task.covers]
            return bool(builders) and all(
                text in (line.rstrip(".。") for line in task.acceptance) for task in builders
            )

        return frozenset(new.id for _, new in self.changes.reworded if is_built(new))

    @cached_property
    def dropped(self) -> Mapping[str, Element]:
        """The old elements that are gone, or that the design now withdraws, by their old ids."""
        now, new_ids = self.relinked.elements_by_id, self.changes.new_ids
        return {
            old.id: old
            for old in self.old_design.elements
            if old.id not in new_ids or (old.needs_work and not now[new_ids[old.id]].needs_work)
        }

    @cached_property
    def moved_labels(self) -> Mapping[str, str]:
        """The new ids that can be followed in any text. A bare number such as 1.2 may be a quantity."""
        return {old: new for old, new in self.changes.moved_ids.items() if not old[0].isdecimal()}

    @property
    def touched(self) -> bool:
        return bool(self.changes.added or self.reworded or self.dropped)

    def summary(self) -> str:
        numbers = {
            "added": len(self.changes.added),
            "reworded": len(self.reworded),
            "removed": len(self.dropped),
            "renumbered": len(self.changes.renumbered),
        }
        said = ", ".join(f"{number:,} {what}" for what, number in numbers.items() if number)
        return f"{count(len(self.design.elements), 'element')}: {said or 'none changed'}"

    def notices(self) -> Iterator[str]:
        finished = finished_ids(self.current)
        for task in self.current.tasks:
            gone = [f"“{excerpt(self.dropped[id_].text)}”" for id_ in task.covers if id_ in self.dropped]
            if gone and task.id in finished:
                yield (
                    f"{task.id} is done, but the design no longer asks for {listing(gone)}. "
                    "Add a task if that work should be taken out."
                )


def new_version(current: Plan, design: Design, codebase: Codebase | None = None) -> DesignVersion:
    design = replace(design, elements=as_planned(current.elements, design.elements))
    changes = match_elements(current.elements, design.elements)
    carried = onto_design(current, design.elements, changes)
    reworded = {match.new.id for match in changes.reworded}
    known = carried.elements_by_id
    elements = tuple(_classed(e, known.get(e.id), e.id in reworded) for e in design.elements)
    read = {element.id for element in elements}
    relinked = replace(
        carried,
        documents=tuple(document.name for document in design.documents),
        elements=(*elements, *(element for element in carried.elements if element.id not in read)),
    )
    relinked = without_dropped(relinked)
    kept = tuple(element for element in relinked.elements if element.id in read)
    return DesignVersion(
        with_splits(current, changes.splits), replace(design, elements=kept), changes, relinked, codebase
    )


def _classed(fresh: Element, old: Element | None, is_reworded: bool) -> Element:
    """An element keeps its class, unless it is the design itself that changes it."""
    if old is None or old.lines is None:
        return fresh
    changes_scope = Kind.NON_GOAL in {old.kind, fresh.kind} and old.section[-1:] != fresh.section[-1:]
    if changes_scope or (is_reworded and fresh.own_id and fresh.needs_work != old.needs_work):
        return fresh
    same_as = fresh.same_as if is_reworded else old.same_as
    return replace(
        fresh, kind=old.kind, needs_work=old.needs_work, applies_to=old.applies_to, same_as=same_as
    )
