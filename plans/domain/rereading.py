"""Holds a plan against its design as it reads now, instead of the copy of the design inside the plan."""

from collections.abc import Sequence
from dataclasses import replace

from plans.domain.design import Element, Kind
from plans.domain.phrases import count, listing
from plans.domain.plan import Plan


def against_design(plan: Plan, elements: Sequence[Element]) -> tuple[Plan, tuple[str, ...]]:
    """The plan with these elements, and notices of how they differ from its own.

    An element that the plan knows keeps the plan's class, unless that would let off one with its own id.
    """
    known = plan.elements_by_id
    pairs = [(known[fresh.id], fresh) for fresh in elements if fresh.id in known]
    classed = {fresh.id: _with_class(fresh, old) for old, fresh in pairs if not _is_demoted(old, fresh)}
    current = {element.id for element in elements}
    differences = {
        "new in the design": [e.id for e in elements if e.needs_work and e.id not in known],
        "no longer in the design": [e.id for e in plan.elements if e.needs_work and e.id not in current],
        "reworded since the plan was made": [
            old.id for old, fresh in pairs if old.text and old.text.split() != fresh.text.split()
        ],
        "demoted by the plan, but checked as the design has it": [
            old.id for old, _ in pairs if old.id not in classed
        ],
    }
    notices = (
        f"{count(len(ids), 'element')} {how}: {listing(ids)}." for how, ids in differences.items() if ids
    )
    return replace(plan, elements=tuple(classed.get(e.id, e) for e in elements)), tuple(notices)


def _is_demoted(old: Element, fresh: Element) -> bool:
    if not (fresh.own_id and fresh.needs_work):
        return False
    reclassed = old.kind is not fresh.kind or old.same_as not in {None, fresh.same_as}
    return not old.needs_work or (fresh.kind is Kind.REQUIREMENT and reclassed)


def _with_class(fresh: Element, old: Element) -> Element:
    if fresh.own_id and not fresh.needs_work and old.text.split() != fresh.text.split():
        return fresh  # The design has withdrawn it since.
    return replace(
        fresh, kind=old.kind, needs_work=old.needs_work, same_as=old.same_as, applies_to=old.applies_to
    )
