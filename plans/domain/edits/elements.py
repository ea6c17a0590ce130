"""Edits to an element's class, and to the links between elements and tasks."""

from dataclasses import replace
from typing import Literal

from plans.domain.coverage import may_cover
from plans.domain.design import Element, Kind
from plans.domain.edits.groups import find_group
from plans.domain.edits.relabelling import once, with_tasks
from plans.domain.edits.state import open_task
from plans.domain.plan import Plan
from plans.errors import BadInput
from plans.text.phrases import excerpt


def reclass_element(
    plan: Plan,
    element_id: str,
    *,
    kind: Kind | None = None,
    needs_work: bool | None = None,
    applies_to: Literal["all"] | tuple[str, ...] | None = None,
) -> Plan:
    """Changes an element's kind, need of work or scope. A new kind also resets `needs_work` to its default."""
    old = find_element(plan, element_id)
    kind = kind or old.kind
    if needs_work is None:
        needs_work = old.needs_work if kind is old.kind else kind.usually_needs_work
    if applies_to and kind is not Kind.CONSTRAINT:
        raise BadInput(f"{old.id} is no constraint, so it binds no group. Make it one, or link it to a task.")
    if applies_to is None:
        applies_to = old.applies_to if kind is Kind.CONSTRAINT else ()
    elif applies_to != "all":
        applies_to = once(find_group(plan, group_id).id for group_id in applies_to)
    new = replace(old, kind=kind, needs_work=needs_work, applies_to=applies_to)
    return replace(plan, elements=tuple(new if e.id == old.id else e for e in plan.elements))


def link_element(plan: Plan, task_id: str, element_id: str) -> Plan:
    """Adds the element to the task's `covers` if it needs work, and otherwise to its `references`."""
    task, element = open_task(plan, task_id), find_element(plan, element_id)
    if not element.needs_work:
        return with_tasks(plan, [replace(task, references=once((*task.references, element.id)))])
    if not may_cover(task, element):
        raise BadInput(
            f"T and V tasks cover only test elements. Link {element.id} to the task that builds it."
        )
    references = tuple(id_ for id_ in task.references if id_ != element.id)
    return with_tasks(plan, [replace(task, covers=once((*task.covers, element.id)), references=references)])


def unlink_element(plan: Plan, task_id: str, element_id: str) -> Plan:
    task = open_task(plan, task_id)
    if element_id not in task.covers + task.references:
        raise BadInput(f"{task.id} does not cite {excerpt(element_id)}. Name an element that it cites.")
    covers = tuple(id_ for id_ in task.covers if id_ != element_id)
    references = tuple(id_ for id_ in task.references if id_ != element_id)
    return with_tasks(plan, [replace(task, covers=covers, references=references)])


def find_element(plan: Plan, element_id: str) -> Element:
    if element_id not in plan.elements_by_id:
        raise BadInput(f"{excerpt(element_id)} is no element of the design. Correct the id, or remove it.")
    return plan.elements_by_id[element_id]
