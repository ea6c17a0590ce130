"""Carries a plan's links over to another version of its design."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from plans.domain.design import Element, Kind
from plans.domain.edits.labels import with_element_ids, without_elements
from plans.domain.edits.state import finished_ids
from plans.domain.matching.elements import DesignChanges
from plans.domain.plan import Plan

_WITHDRAWN = re.compile(r"-withdrawn(?:-\d+)?$")


def is_withdrawn(element: Element) -> bool:
    """Whether it has left the design, and stays in the plan only because a done task cites it."""
    return element.lines is None and not element.needs_work and bool(_WITHDRAWN.search(element.id))


def onto_design(plan: Plan, elements: Sequence[Element], changes: DesignChanges) -> Plan:
    """The plan's own elements under their new ids. Those that were dropped become withdrawn."""
    new_ids = dict(changes.new_ids)
    taken = {element.id for element in elements}
    for element in sorted(changes.removed, key=lambda element: not is_withdrawn(element)):
        names = (f"{element.id}-withdrawn{f'-{n}' if n > 1 else ''}" for n in count(1))
        keeps_its_id = is_withdrawn(element) and element.id not in taken
        new_ids[element.id] = element.id if keeps_its_id else next(n for n in names if n not in taken)
        taken.add(new_ids[element.id])
    dropped = {element.id for element in changes.removed}
    marked = tuple(_withdrawn(e) if e.id in dropped else e for e in plan.elements)
    return with_element_ids(replace(plan, elements=marked), new_ids)


def without_dropped(plan: Plan) -> Plan:
    """Withdrawn elements lose their links, but for those from done tasks. One with no link left goes."""
    withdrawn = {element.id for element in plan.elements if is_withdrawn(element)}
    if not withdrawn:
        return plan
    finished = finished_ids(plan)
    cited = {id_ for task in plan.tasks if task.id in finished for id_ in task.covers + task.references}
    unlinked = without_elements(plan, withdrawn, sparing=finished)
    gone = withdrawn - cited
    return replace(unlinked, elements=tuple(e for e in unlinked.elements if e.id not in gone))


def _withdrawn(element: Element) -> Element:
    return replace(
        element, kind=Kind.CONTEXT, needs_work=False, lines=None, own_id=False, same_as=None, applies_to=()
    )
