"""Edits to one task."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from plans.domain import ids
from plans.domain.edits.elements import find_element
from plans.domain.edits.groups import landing_group
from plans.domain.edits.head import titled
from plans.domain.edits.labels import once, with_task_ids, with_tasks, without_mentions
from plans.domain.edits.numbering import home_of, next_id
from plans.domain.edits.state import (
    NOT_APPROVED,
    BuildState,
    family,
    find_task,
    finished_ids,
    lineage,
    movable_task,
    open_task,
)
from plans.domain.errors import BadInput, WrongState
from plans.domain.paths import is_safe
from plans.domain.phrases import excerpt
from plans.domain.plan import Plan, Status, Task


def add_task(plan: Plan, home: str, task: Task, state: BuildState = NOT_APPROVED) -> tuple[Plan, str]:
    """`home` is a group or, for a sub-task, its parent. The id and status of `task` are ignored."""
    if ids.TASK_ID.fullmatch(home):
        parent = open_task(plan, home)
        if parent.status is Status.SKIPPED:
            raise WrongState(f"{parent.id} is skipped, so nobody would do its sub-task. Add a task instead.")
        home = parent.id
    else:
        plan, home = landing_group(plan, home, state)
    task_id = next_id(plan, home)
    if not ids.TASK_ID.fullmatch(task_id):
        raise BadInput(f"{home} can hold no further task. Add it one level up, or to another group.")
    added = replace(checked(plan, task), id=task_id, status=Status.TODO, former_ids=())
    return with_tasks(plan, [added]), task_id


def change_task(plan: Plan, task: Task) -> Plan:
    """The task with this id takes the other fields of `task`, but for its status and its former ids."""
    old = open_task(plan, task.id)
    new = replace(checked(plan, task), id=old.id, status=old.status, former_ids=old.former_ids)
    return with_tasks(plan, [new])


def move_task(plan: Plan, task_id: str, group_id: str, state: BuildState = NOT_APPROVED) -> tuple[Plan, str]:
    """A sub-task becomes a task of the group."""
    task = movable_task(plan, task_id)
    if home_of(task.id) == group_id:
        return plan, task.id
    plan, group_id = landing_group(plan, group_id, state)
    if home_of(task.id) == group_id:
        return plan, task.id
    new_id = next_id(plan, group_id)
    plan = with_task_ids(plan, {task.id: new_id})
    if ids.place_of(new_id).phase != task.place.phase:
        plan = _tested_where_it_is(plan, plan.tasks_by_id[new_id])
    return plan, new_id


def remove_task(plan: Plan, task_id: str, state: BuildState = NOT_APPROVED) -> Plan:
    parts = family(plan, open_task(plan, task_id))
    inside = {part.id for part in parts}
    inherited = [id_ for part in parts for id_ in part.depends_on if id_ not in inside]
    return discarded(redirected(plan, inside, inherited), parts, state)


def checked(plan: Plan, task: Task) -> Task:
    """The task, tidied. Raises BadInput if it names something that it cannot."""
    for element_id in task.covers + task.references:
        find_element(plan, element_id)
    for path in task.files:
        if not is_safe(path):
            raise BadInput(
                f"“{excerpt(path, 200)}” is no file inside the repository. Give the path from its root."
            )
    return replace(
        task,
        title=titled(task.title, "task"),
        depends_on=once(find_task(plan, id_).id for id_ in task.depends_on),
        covers=once(task.covers),
        references=once(task.references),
        files=once(task.files),
    )


def redirected(plan: Plan, old: Collection[str], new: Sequence[str]) -> Plan:
    """Open tasks that waited for one of `old` wait for `new` instead."""
    finished = finished_ids(plan)

    def waits(task: Task) -> Iterable[str]:
        for id_ in task.depends_on:
            yield from [other for other in new if other not in lineage(task.id)] if id_ in old else [id_]

    waiting = (t for t in plan.tasks if t.id not in old and any(id_ in old for id_ in t.depends_on))
    return with_tasks(plan, (replace(t, depends_on=once(waits(t))) for t in waiting if t.id not in finished))


def discarded(plan: Plan, parts: Sequence[Task], state: BuildState) -> Plan:
    """Without these tasks. They stay, as skipped, if there was work on them or finished work names them."""
    inside = {part.id for part in parts}
    finished = finished_ids(plan)
    named = any(id_ in inside for t in plan.tasks if t.id not in inside for id_ in t.depends_on)
    if named or any(map(state.had_work, parts)):
        return with_tasks(plan, (replace(p, status=Status.SKIPPED) for p in parts if p.id not in finished))
    retired = (*plan.retired_ids, *(id_ for part in parts for id_ in (*part.former_ids, part.id)))
    tasks = tuple(task for task in plan.tasks if task.id not in inside)
    return without_mentions(replace(plan, tasks=tasks, retired_ids=retired), inside)


def _tested_where_it_is(plan: Plan, moved: Task) -> Plan:
    """A task that changes phase is tested in its new one."""
    inside, phase = {part.id for part in family(plan, moved)}, moved.place.phase
    closing = [t for t in plan.top_level_tasks if (t.is_test or t.is_validation) and t.id != moved.id]
    testers = [t for t in closing if t.status is not Status.DONE and inside.intersection(t.depends_on)]
    changed = [
        replace(t, depends_on=tuple(id_ for id_ in t.depends_on if id_ not in inside))
        for t in testers
        if t.place.phase < phase
    ]
    heirs = [t for t in closing if t.is_test and t.place.phase == phase and t.status is Status.TODO]
    if changed and heirs and moved.place.group.isdecimal() and not moved.manual:
        changed.append(replace(heirs[0], depends_on=once((*heirs[0].depends_on, moved.id))))
    return with_tasks(plan, changed)
