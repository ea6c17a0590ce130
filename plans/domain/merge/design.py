"""Merges the copies of the design that the three plans hold."""

from dataclasses import replace
from typing import NamedTuple

from plans.domain.design import Element
from plans.domain.matching import is_withdrawn, match_elements, onto_design
from plans.domain.merge.fields import Clash, merged_fields
from plans.domain.merge.keys import Sides
from plans.domain.plan import Plan

_CLASS = ("kind", "needs_work", "same_as", "applies_to")


class OneDesign(NamedTuple):
    """The three plans, linked to the one version of the design that the merged plan will have."""

    base: Plan
    proposed: Plan
    live: Plan
    is_proposed: bool
    reworded: frozenset[str]


def on_one_design(base: Plan, proposed: Plan, live: Plan, clashes: list[Clash]) -> OneDesign:
    old, theirs, ours = (_version(plan) for plan in (base, proposed, live))
    if len({old, theirs, ours}) == 3:
        clashes.append(Clash("", "The plan moved to another version of the design meanwhile, and keeps it."))
    is_proposed = ours == old
    elements = (proposed if is_proposed else live).elements
    changes = [match_elements(plan.elements, elements) for plan in (base, proposed, live)]
    base, proposed, live = map(onto_design, (base, proposed, live), [elements] * 3, changes)
    return OneDesign(base, proposed, live, is_proposed, frozenset(m.new.id for m in changes[2].reworded))


def merged_elements(sides: Sides, is_proposed: bool, clashes: list[Clash]) -> tuple[Element, ...]:
    """The version's elements in their merged classes, and behind them those that it dropped."""
    base, proposed, live = (side.plan.elements_by_id for side in (sides.base, sides.proposed, sides.live))
    elements = dict(proposed if is_proposed else live)
    for id_, element in elements.items():
        if id_ in base and id_ in proposed and id_ in live and not is_withdrawn(element):
            classed = merged_fields(base[id_], proposed[id_], live[id_], _CLASS, id_, clashes)
            elements[id_] = replace(element, **{name: getattr(classed, name) for name in _CLASS})
    for id_, element in (*live.items(), *proposed.items()):
        elements.setdefault(id_, element)
    return tuple(elements.values())


def _version(plan: Plan) -> tuple[object, ...]:
    return tuple((e.id, e.text, e.document, e.lines) for e in plan.elements if not is_withdrawn(e))
