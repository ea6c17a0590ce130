"""The result of reading a plan, and the checks that each task has a phase and a group."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from plans.domain import ids
from plans.domain.design import Element
from plans.domain.plan import Group, Phase, Plan, groups_in_order
from plans.errors import BadInput, TooLarge
from plans.limits import Limits
from plans.text.phrases import excerpt, listing

MANUAL = re.compile(r"\s*manual\s*:", re.IGNORECASE)


class ReadPlan(NamedTuple):
    plan: Plan
    notices: tuple[str, ...] = ()
    """What the reader could not place."""
    format: str = "json"
    """What the files were recognised as."""
    tags: tuple[str, ...] = ()
    """Every tag of a Task Master file, the one that was read first."""


class PlanFile(NamedTuple):
    name: str
    text: str


def refuse_too_many_tasks(name: str, tasks: int, limits: Limits) -> None:
    if tasks > limits.tasks:
        raise TooLarge(
            f"{name} has {tasks:,} tasks and steps, and the limit is {limits.tasks:,}. "
            f"Split the plan, or raise {Limits.variable('tasks')}."
        )


def repeated_ids(name: str, source_ids: Iterable[str]) -> Iterator[str]:
    if repeated := [excerpt(id_) for id_, uses in Counter(source_ids).items() if uses > 1]:
        yield f"{name} repeats the id {listing(repeated)}. Each task is kept, and a dependency leads to the first."


def with_phases(plan: Plan) -> Plan:
    """The plan with a phase for every task, for the formats in which only the ids say which there are."""
    used = {task.place.phase for task in plan.tasks if ids.TASK_ID.fullmatch(task.id)}
    added = (Phase(number=number) for number in used - {phase.number for phase in plan.phases})
    return replace(plan, phases=tuple(sorted([*plan.phases, *added], key=lambda phase: phase.number)))


def with_cited_elements(name: str, plan: Plan, known: Iterable[Element] = ()) -> ReadPlan:
    """Adds a placeholder for each element that a file cites but does not hold.

    Placeholders need no work, so the plan claims no coverage of a design that it was not given.
    """
    if any(element.needs_work for element in plan.elements):
        return ReadPlan(plan)
    cited = [id_ for task in plan.tasks for id_ in (*task.covers, *task.references)]
    elements = {id_: Element(id=id_, needs_work=False) for id_ in cited}
    elements |= {element.id: element for element in (*known, *plan.elements)}
    notice = (
        f"{name} cites a design that it does not hold, so its coverage is checked only if that is given too."
    )
    return ReadPlan(replace(plan, elements=tuple(elements.values())), (notice,) if cited else ())


def placed(name: str, plan: Plan) -> Plan:
    """The plan with a group for every task. Raises BadInput if a task or a group has no place."""
    groups = {phase.number: _groups_of(name, phase) for phase in plan.phases}
    missing: dict[int, list[Group]] = {}
    for task in plan.tasks:
        place = place_in(name, task.id)
        if place.phase not in groups:
            raise BadInput(
                f"{name}: {task.id} is in phase {place.phase}, which is not among the phases. "
                "Add the phase, or correct the id."
            )
        if (parent := place.parent_id) and parent not in plan.tasks_by_id:
            raise BadInput(
                f"{name}: {task.id} is a sub-task of {parent}, which is not in the plan. "
                "Add the parent, or correct the id."
            )
        if place.group_id not in groups[place.phase]:
            groups[place.phase].add(place.group_id)
            group = Group(id=place.group_id, title=ids.STANDARD_GROUPS.get(place.group, ""))
            missing.setdefault(place.phase, []).append(group)
    return replace(plan, phases=tuple(_with_groups(p, missing.pop(p.number, [])) for p in plan.phases))


def place_in(name: str, task_id: str) -> ids.Place:
    try:
        return ids.place_of(task_id)
    except ValueError:
        raise BadInput(
            f"{name}: {excerpt(task_id)!r} is no task id. Give ids such as P1.2.3, P1.2.3.1 or P1.T.1."
        ) from None


def _groups_of(name: str, phase: Phase) -> set[str]:
    if not ids.GROUP_ID.fullmatch(f"P{phase.number}.1"):
        raise BadInput(f"{name}: {excerpt(str(phase.number))} is no phase number. Number the phases from 1.")
    for group in phase.groups:
        if not ids.GROUP_ID.fullmatch(group.id) or not group.id.startswith(f"P{phase.number}."):
            raise BadInput(
                f"{name}: {excerpt(group.id)!r} is no id for a group of phase {phase.number}. "
                f"Give ids such as P{phase.number}.2 or P{phase.number}.T."
            )
    return {group.id for group in phase.groups}


def _with_groups(phase: Phase, added: list[Group]) -> Phase:
    return replace(phase, groups=groups_in_order([*phase.groups, *added])) if added else phase
