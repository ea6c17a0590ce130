"""A model's changes to a plan that has ids. They reach tasks and classes only: never a waiver or a status."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from plans.domain.checks import Report, check
from plans.domain.design import Element, Kind
from plans.domain.ids import TESTS, VALIDATION
from plans.domain.plan import Origin, Plan, Task
from plans.planning.lenient_json import Unreadable
from plans.planning.model_engine.sorting import reclassed
from plans.planning.model_engine.tasks import WorkAnswer, distinct, vet_keys
from plans.planning.shapes import Shape


class NewTask(WorkAnswer):
    group: str
    """The id of its group, such as `P1.2` or `P1.T`."""


class Change(Shape):
    task: str
    """Its id. Each other field is null to leave it, or its whole new value."""
    title: str | None = None
    objective: str | None = None
    covers: list[str] | None = None
    references: list[str] | None = None
    depends_on: list[str] | None = None
    files: list[str] | None = None
    acceptance: list[str] | None = None
    routine: bool | None = None


class Demotion(Shape):
    element: str
    kind: Kind
    """A `constraint` will bind every task."""
    reason: str


class Mend(Shape):
    add: list[NewTask] = []
    """Dependencies, here and in `change`, are task ids or the keys of new tasks."""
    change: list[Change] = []
    remove: list[str] = []
    """Ids of tasks. To move one, remove it and add it again with its old id as the key."""
    reclass: list[Demotion] = []


def mended(plan: Plan, mend: Mend) -> Plan:
    """Tasks keep their ids. Raises Unreadable for a mend that is wrong, or makes the checks worse."""
    _vet(plan, mend)
    ids = _new_ids(plan, mend.add)
    tasks = {task.id: task for task in plan.tasks}
    for change in mend.change:
        tasks[change.task] = _changed(tasks[change.task], change, ids)
    for new in mend.add:
        is_closing = new.group.endswith((TESTS, VALIDATION))
        sketch = new.as_sketch(ids[new.key], lambda key: ids.get(key, key), routine=is_closing)
        tasks[sketch.task.id] = sketch.task
        for number, step in enumerate(sketch.steps, 1):
            tasks[f"{sketch.task.id}.{number}"] = Task(id=f"{sketch.task.id}.{number}", title=step)
    for task_id in distinct(mend.remove):
        tasks = _without(tasks, task_id, [ids[task_id]] if task_id in ids else tasks[task_id].depends_on)
    kinds = {demotion.element: demotion.kind for demotion in mend.reclass}
    after = replace(
        plan,
        tasks=tuple(sorted(tasks.values(), key=lambda task: task.place.order)),
        elements=tuple(_demoted(element, kinds.get(element.id)) for element in plan.elements),
    )
    _refuse_if_worse(check(plan), check(after))
    return after


def _vet(plan: Plan, mend: Mend) -> None:
    vet_keys(mend.add)
    groups = [group.id for phase in plan.phases for group in phase.groups]
    if unknown := [new.group for new in mend.add if new.group not in groups]:
        raise Unreadable(f"`add` names the `group` `{unknown[0]}`. The groups are {', '.join(groups)}.")
    open_tasks = {task.id for task in plan.top_level_tasks if not task.status.settled}
    for field, named in [("change", [change.task for change in mend.change]), ("remove", mend.remove)]:
        if unknown := [task_id for task_id in named if task_id not in open_tasks]:
            raise Unreadable(f"`{field}` names `{unknown[0]}`, which is no open task of the plan.")
    for demotion in mend.reclass:
        element = plan.elements_by_id.get(demotion.element)
        if element is None:
            raise Unreadable(f"`reclass` names `{demotion.element}`, which is no element of the design.")
        if element.own_id:
            raise Unreadable(f"`reclass` names `{element.id}`, which is fixed. Cover it with a task.")


def _new_ids(plan: Plan, added: Sequence[NewTask]) -> dict[str, str]:
    ids: dict[str, str] = {}
    for new in added:
        last = max((task.place.path[0] for task in plan.tasks if task.place.group_id == new.group), default=0)
        candidates = (f"{new.group}.{number}" for number in count(last + 1))
        ids[new.key] = next(task_id for task_id in candidates if task_id not in ids.values())
    return ids


def _changed(task: Task, change: Change, ids: dict[str, str]) -> Task:
    def listed(new: list[str] | None, old: tuple[str, ...]) -> tuple[str, ...]:
        return old if new is None else distinct(new)

    return replace(
        task,
        title=" ".join((change.title or task.title).split()),
        objective=change.objective or task.objective,
        covers=listed(change.covers, task.covers),
        references=listed(change.references, task.references),
        depends_on=distinct(ids.get(key, key) for key in listed(change.depends_on, task.depends_on)),
        files=listed(change.files, task.files),
        acceptance=listed(change.acceptance, task.acceptance),
        origin=Origin.STANDARD if change.routine else task.origin,
    )


def _without(tasks: dict[str, Task], gone: str, instead: Sequence[str]) -> dict[str, Task]:
    """Whatever waited for the task waits for others instead, so that no order is lost."""
    kept = {}
    for task in tasks.values():
        if task.place.top_id != gone:
            inherited = (other for other in instead if gone in task.depends_on and other != task.id)
            waits = distinct(other for other in [*task.depends_on, *inherited] if other != gone)
            kept[task.id] = replace(task, depends_on=waits)
    return kept


def _demoted(element: Element, kind: Kind | None) -> Element:
    element = reclassed(element, kind)
    return replace(element, applies_to="all") if kind is Kind.CONSTRAINT else element


def _refuse_if_worse(before: Report, after: Report) -> None:
    known = {(problem.code, problem.subject) for problem in before.problems}
    new = [problem for problem in after.problems if (problem.code, problem.subject) not in known]
    # Neither lost work nor a plan that cannot be run is made up for by mending something else.
    is_grave = any(p.code == "uncovered-element" or (p in after.errors and not p.waivable) for p in new)
    if is_grave or (len(after.errors), len(after.warnings)) > (len(before.errors), len(before.warnings)):
        raise Unreadable(
            " ".join(["That makes the checks worse.", *(problem.message for problem in new[:5])])
        )
