"""Which tasks account for which elements."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from typing import NamedTuple

from plans.domain.design import Element, Kind
from plans.domain.plan import Plan, Question, Status, Task


class Coverage(NamedTuple):
    covered: int
    total: int
    """The elements that need work."""


def covering_tasks(plan: Plan) -> Mapping[str, tuple[str, ...]]:
    """The ids of the tasks that cover each element. An element with no task is left out.

    A task covers an element if it cites it, if the element is a constraint that applies to it, or if the element
    repeats one that the task covers. Constraints with the same scope share one tuple, which keeps large plans
    cheap.
    """
    tasks = list(_unskipped(plan))
    citing: dict[str, dict[str, None]] = defaultdict(dict)
    for task in tasks:
        for element_id in task.covers:
            if (element := plan.elements_by_id.get(element_id)) and may_cover(task, element):
                citing[element_id][task.id] = None
    covering = {element_id: tuple(task_ids) for element_id, task_ids in citing.items()}
    for element_id, bound in _bound_tasks(plan, tasks):
        if element_id in covering:
            covering[element_id] = tuple(dict.fromkeys(covering[element_id] + bound))
        elif bound:
            covering[element_id] = bound
    _extend_to_repeats(plan, covering)
    return covering


def uncovered(plan: Plan) -> tuple[Element, ...]:
    """The elements that need work and have no task, in reading order."""
    covering = covering_tasks(plan)
    return tuple(e for e in plan.elements_by_id.values() if e.needs_work and e.id not in covering)


def may_cover(task: Task, element: Element) -> bool:
    """Whether the task can count as covering the element. A task that only tests a thing does not build it."""
    return element.kind is Kind.TEST or not (task.is_test or task.is_validation)


def tasks_about(plan: Plan, element_ids: Set[str]) -> tuple[Task, ...]:
    """The tasks that cover or quote one of the elements, or that one of them constrains."""
    covering = covering_tasks(plan)
    bound = {task_id for tasks in {covering.get(id_, ()) for id_ in element_ids} for task_id in tasks}
    return tuple(
        t for t in plan.tasks if t.id in bound or not element_ids.isdisjoint(t.covers + t.references)
    )


def touched_tasks(plan: Plan, question: Question) -> tuple[Task, ...]:
    """The tasks that an answer to this question could change."""
    return tasks_about(plan, set(question.elements))


def _unskipped(plan: Plan) -> Iterator[Task]:
    """The tasks that are not skipped. Skipping a task skips its sub-tasks too."""
    skipped = {task.id for task in plan.tasks if task.status is Status.SKIPPED}
    for task in plan.tasks:
        task_id = task.id if skipped else ""
        while task_id and task_id not in skipped:
            task_id = task_id.rpartition(".")[0]
        if not task_id:
            yield task


def _bound_tasks(plan: Plan, tasks: list[Task]) -> Iterator[tuple[str, tuple[str, ...]]]:
    constraints = [e for e in plan.elements if e.applies_to and e.kind is Kind.CONSTRAINT]
    by_group = defaultdict(list)
    for task in tasks if constraints else ():
        if task.is_top_level:
            by_group[task.place.group_id].append(task.id)
    by_scope: dict[str | tuple[str, ...], tuple[str, ...]] = {}
    for element in constraints:
        if (scope := element.applies_to) not in by_scope:
            groups = by_group if scope == "all" else dict.fromkeys(scope)
            by_scope[scope] = tuple(task_id for group in groups for task_id in by_group.get(group, ()))
        yield element.id, by_scope[scope]


def _extend_to_repeats(plan: Plan, covering: dict[str, tuple[str, ...]]) -> None:
    """Coverage spreads outwards from covered elements, so a loop of repeats cannot cover itself."""
    repeats = defaultdict(list)
    for element in plan.elements:
        if element.same_as:
            repeats[element.same_as].append(element.id)
    reached = [element_id for element_id in repeats if element_id in covering]
    while reached:
        original = reached.pop()
        for repeat in repeats.get(original, ()):
            if repeat not in covering:
                covering[repeat] = covering[original]
                reached.append(repeat)
