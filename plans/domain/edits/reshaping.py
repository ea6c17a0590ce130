"""One task into several, and several into one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from plans.domain.edits.labels import once, with_references, with_task_ids, with_tasks
from plans.domain.edits.numbering import Numbers, home_of
from plans.domain.edits.state import (
    NOT_APPROVED,
    BuildState,
    family,
    finished_ids,
    lineage,
    movable_task,
    open_task,
)
from plans.domain.edits.tasks import add_task, change_task, discarded, redirected
from plans.domain.errors import BadInput, WrongState
from plans.domain.plan import Complexity, Plan, Status, Task

_LISTS = ("covers", "references", "files", "acceptance", "edge_cases", "tests", "gates")
_EVERY_PART_NEEDS = ("covers", "acceptance", "gates", "owner_type")


def split_task(
    plan: Plan, task_id: str, parts: Sequence[Task], state: BuildState = NOT_APPROVED
) -> tuple[Plan, tuple[str, ...]]:
    """The first part keeps the id, the sub-tasks, and whatever no part takes.

    A part's own `id` is a key, by which a later part may wait for it.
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
    """The first task keeps its id, and takes all that the others held. They are removed."""
    tasks = once(_unskipped(open_task(plan, id_)) for id_ in task_ids)
    if len(tasks) < 2:
        raise BadInput("A merge needs two tasks or more. Name another task.")
    keeper, *others = tasks
    merged = {task.id for task in tasks}
    for task in tasks:
        if above := merged.intersection(lineage(task.id)[1:]):
            raise BadInput(f"{task.id} is already part of {min(above)}. Leave it out of the merge.")
    numbers = Numbers(plan)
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
        plan = discarded(plan, [plan.tasks_by_id[other.id]], state)
    return plan


def _unskipped(task: Task) -> Task:
    if task.status is Status.SKIPPED:
        raise WrongState(f"{task.id} is skipped, so it holds no work. Add a task instead.")
    return task


def _inheriting(part: Task, whole: Task) -> Task:
    needed: dict[str, Any] = {name: getattr(part, name) or getattr(whole, name) for name in _EVERY_PART_NEEDS}
    return replace(part, origin=whole.origin, manual=part.manual or whole.manual, **needed)


def _with_the_rest(parts: Sequence[Task], whole: Task) -> Task:
    lists: dict[str, Any] = {}
    for name in _LISTS:
        taken = {item for part in parts for item in getattr(part, name)}
        lists[name] = (*getattr(parts[0], name), *(i for i in getattr(whole, name) if i not in taken))
    return replace(parts[0], objective=parts[0].objective or whole.objective, **lists)


def _joined(tasks: Sequence[Task], title: str) -> Task:
    lists: dict[str, Any] = {
        name: once(item for task in tasks for item in getattr(task, name)) for name in (*_LISTS, "depends_on")
    }
    objectives = [tasks[0].objective, *(task.objective or task.title for task in tasks[1:])]
    return replace(
        tasks[0],
        title=title or tasks[0].title,
        objective="\n\n".join(once(filter(None, objectives))),
        complexity=max((task.complexity for task in tasks), key=list(Complexity).index),
        **lists,
    )
