"""Edits to tasks: adding, changing, moving, removing, splitting and merging."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from plans.domain import ids, task_fields
from plans.domain.edits.elements import find_element
from plans.domain.edits.groups import landing_group, titled
from plans.domain.edits.relabelling import (
    IdAllocator,
    home_of,
    next_id,
    once,
    with_references,
    with_task_ids,
    with_tasks,
    without_mentions,
)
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
from plans.domain.paths import is_safe
from plans.domain.plan import Complexity, Plan, Status, Task
from plans.errors import BadInput, WrongState
from plans.text.phrases import excerpt

MENDABLE = ("covers", "references", "depends_on", "files")
"""The fields of a task that can hold an error which no waiver lifts."""
_NEW = Task(id="", title="")

_LISTS = task_fields.without(task_fields.LISTS, "depends_on")
_TEXTS = task_fields.without(task_fields.TEXTS, "title")
_EVERY_PART_NEEDS = ("covers", "references", "uses", "acceptance", "gates", "owner_type", *task_fields.FLAGS)


def add_task(plan: Plan, home: str, task: Task, state: BuildState = NOT_APPROVED) -> tuple[Plan, str]:
    """Adds a task to the group or parent task `home`. Returns the plan and the new id.

    The id and status of `task` are ignored.
    """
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
    added = replace(_checked(plan, task), id=task_id, status=Status.TODO, former_ids=())
    return with_tasks(plan, [added]), task_id


def change_task(plan: Plan, task: Task) -> Plan:
    """Replaces the task that has this id. Its status and its former ids are kept."""
    old = open_task(plan, task.id)
    new = replace(_checked(plan, task, old), id=old.id, status=old.status, former_ids=old.former_ids)
    return with_tasks(plan, [new])


def mend_task(plan: Plan, task: Task) -> Plan:
    """As `change_task`, for a plan that is not approved yet. A task imported as done may have its links fixed."""
    old = find_task(plan, task.id)
    if old.id not in finished_ids(plan):
        return change_task(plan, task)
    if replace(old, **{name: getattr(task, name) for name in MENDABLE}) != task:
        raise WrongState(
            f"{old.id} is done, so only its files, the elements that it cites and what it waits for can change."
        )
    return with_tasks(plan, [_checked(plan, task, old)])


def move_task(plan: Plan, task_id: str, group_id: str, state: BuildState = NOT_APPROVED) -> tuple[Plan, str]:
    """Moves a task to a group, and returns the plan and its new id. A sub-task becomes a top-level task."""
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
    return _discarded(redirected(plan, inside, inherited), parts, state)


def redirected(plan: Plan, old: Collection[str], new: Sequence[str]) -> Plan:
    """Makes open tasks that waited for one of `old` wait for `new` instead."""
    finished = finished_ids(plan)

    def waits(task: Task) -> Iterable[str]:
        for id_ in task.depends_on:
            yield from [other for other in new if other not in lineage(task.id)] if id_ in old else [id_]

    waiting = (t for t in plan.tasks if t.id not in old and any(id_ in old for id_ in t.depends_on))
    return with_tasks(plan, (replace(t, depends_on=once(waits(t))) for t in waiting if t.id not in finished))


def split_task(
    plan: Plan, task_id: str, parts: Sequence[Task], state: BuildState = NOT_APPROVED
) -> tuple[Plan, tuple[str, ...]]:
    """Splits a task into parts, and returns the plan and their ids.

    The first part keeps the id, the sub-tasks, and anything that no part takes. A part's own `id` is only a key,
    which a later part may list in `depends_on`.
    """
    whole = _unskipped(open_task(plan, task_id))
    if len(parts) < 2:
        raise BadInput(f"A split of {whole.id} needs two parts or more. Add a part, or change the task.")
    parts = [_inheriting(part, whole) for part in parts]
    parts[0] = _with_the_rest(parts, whole)
    part_ids: list[str] = []
    by_key: dict[str, str] = {}
    for part in parts:
        waits = once((*whole.depends_on, *(by_key.get(id_, id_) for id_ in part.depends_on)))
        if part_ids:
            outside = tuple(id_ for id_ in waits if not id_.startswith(f"{whole.id}."))
            plan, part_id = add_task(plan, home_of(whole.id), replace(part, depends_on=outside), state)
        else:
            first = replace(part, id=whole.id, depends_on=waits, source_id=whole.source_id)
            plan, part_id = change_task(plan, first), whole.id
        part_ids.append(part_id)
        by_key[part.id] = part_id
    made = [plan.tasks_by_id[id_] for id_ in part_ids]
    return with_tasks(redirected(plan, {whole.id}, part_ids), made), tuple(part_ids)


def merge_tasks(
    plan: Plan, task_ids: Sequence[str], title: str = "", state: BuildState = NOT_APPROVED
) -> Plan:
    """Merges tasks into the first one, which keeps its id. The ids of the others become its former ids."""
    tasks = once(_unskipped(open_task(plan, id_)) for id_ in task_ids)
    if len(tasks) < 2:
        raise BadInput("A merge needs two tasks or more. Name another task.")
    keeper, *others = tasks
    merged = {task.id for task in tasks}
    for task in tasks:
        if above := merged.intersection(lineage(task.id)[1:]):
            raise BadInput(f"{task.id} is already part of {min(above)}. Leave it out of the merge.")
    numbers = IdAllocator(plan)
    subtasks = (sub for other in others for sub in family(plan, movable_task(plan, other.id)))
    plan = with_task_ids(plan, {s.id: numbers.take(keeper.id) for s in subtasks if home_of(s.id) in merged})
    plan = change_task(plan, _joined([plan.tasks_by_id[task.id] for task in tasks], title))
    finished = [plan.tasks_by_id[id_] for id_ in finished_ids(plan)]
    plan = with_tasks(with_references(plan, {other.id: keeper.id for other in others}), finished)
    own = [
        replace(part, depends_on=tuple(id_ for id_ in part.depends_on if id_ not in lineage(part.id)))
        for part in family(plan, plan.tasks_by_id[keeper.id])
        if part not in finished
    ]
    plan = with_tasks(plan, [*own, *(replace(other, depends_on=()) for other in others)])
    for other in others:
        plan = _discarded(plan, [plan.tasks_by_id[other.id]], state)
    return _inheriting_ids(plan, keeper.id, [other for other in others if other.id not in plan.tasks_by_id])


def _checked(plan: Plan, task: Task, old: Task = _NEW) -> Task:
    """The task, tidied. Raises BadInput if it names something that it cannot.

    What `old` named already may stay, so that an import's errors can be mended one at a time.
    """
    for element_id in task.covers + task.references:
        if element_id not in old.covers + old.references:
            find_element(plan, element_id)
    for path in task.files:
        if not is_safe(path) and path not in old.files:
            raise BadInput(
                f"“{excerpt(path, 200)}” is no file inside the repository. Give the path from its root."
            )
    return replace(
        task,
        title=titled(task.title, "task"),
        depends_on=once(id_ if id_ in old.depends_on else find_task(plan, id_).id for id_ in task.depends_on),
        covers=once(task.covers),
        references=once(task.references),
        uses=once(task.uses),
        files=once(task.files),
    )


def _discarded(plan: Plan, parts: Sequence[Task], state: BuildState) -> Plan:
    """Removes these tasks. They are skipped instead if they were worked on, or if a finished task waits for them."""
    inside = {part.id for part in parts}
    finished = finished_ids(plan)
    named = any(id_ in inside for t in plan.tasks if t.id not in inside for id_ in t.depends_on)
    if named or any(map(state.had_work, parts)):
        return with_tasks(plan, (replace(p, status=Status.SKIPPED) for p in parts if p.id not in finished))
    retired = (*plan.retired_ids, *(id_ for part in parts for id_ in part.all_ids))
    tasks = tuple(task for task in plan.tasks if task.id not in inside)
    return without_mentions(replace(plan, tasks=tasks, retired_ids=retired), inside)


def _tested_where_it_is(plan: Plan, moved: Task) -> Plan:
    """After a task moves to a later phase, makes that phase's T task wait for it in place of the old one's."""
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


def _inheriting_ids(plan: Plan, keeper_id: str, gone: Sequence[Task]) -> Plan:
    old_ids = [id_ for task in gone for id_ in task.all_ids]
    keeper = plan.tasks_by_id[keeper_id]
    plan = replace(plan, retired_ids=tuple(id_ for id_ in plan.retired_ids if id_ not in old_ids))
    return with_tasks(plan, [replace(keeper, former_ids=(*keeper.former_ids, *old_ids))])


def _unskipped(task: Task) -> Task:
    if task.status is Status.SKIPPED:
        raise WrongState(f"{task.id} is skipped, so it holds no work. Add a task instead.")
    return task


def _inheriting(part: Task, whole: Task) -> Task:
    needed: dict[str, Any] = {name: getattr(part, name) or getattr(whole, name) for name in _EVERY_PART_NEEDS}
    return replace(part, origin=whole.origin, **needed)


def _with_the_rest(parts: Sequence[Task], whole: Task) -> Task:
    rest: dict[str, Any] = {name: getattr(parts[0], name) or getattr(whole, name) for name in _TEXTS}
    for name in _LISTS:
        taken = {item for part in parts for item in getattr(part, name)}
        rest[name] = (*getattr(parts[0], name), *(i for i in getattr(whole, name) if i not in taken))
    return replace(parts[0], **rest)


def _joined(tasks: Sequence[Task], title: str) -> Task:
    """Lists are joined. A text or a flag comes from the first task that has it set."""
    joined: dict[str, Any] = {}
    for name in task_fields.LISTS:
        joined[name] = once(item for task in tasks for item in getattr(task, name))
    for name in (*_TEXTS, *task_fields.FLAGS, "source_id"):
        joined[name] = next(filter(None, (getattr(task, name) for task in tasks)), getattr(tasks[0], name))
    objectives = [tasks[0].objective, *(task.objective or task.title for task in tasks[1:])]
    joined["objective"] = "\n\n".join(once(filter(None, objectives)))
    complexity = max((task.complexity for task in tasks), key=list(Complexity).index)
    return replace(tasks[0], title=title or tasks[0].title, complexity=complexity, **joined)
