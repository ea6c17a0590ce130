"""Puts the tasks that findings make into a phase of a plan."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from plans.domain import ids
from plans.domain.plan import Complexity, Group, Origin, Phase, Plan, Status, Task, in_order


def with_fixes(plan: Plan, phase: int, fixes: Sequence[tuple[str, Task]]) -> tuple[Plan, list[str]]:
    """Each fix is its group's letter, F or T, and a task with no id yet. Returns the ids that they got."""
    free = {letter: _free_ids(plan, f"P{phase}.{letter}") for letter in ids.STANDARD_GROUPS}
    added = [replace(task, id=next(free[letter])) for letter, task in fixes]
    new = added + [replace(task, id=next(free[ids.VALIDATION])) for task in _validation_again(plan, phase)]
    letters = {task.place.group for task in new}
    plan = replace(
        plan,
        phases=tuple(_with_groups(each, letters) if each.number == phase else each for each in plan.phases),
        tasks=in_order([*plan.tasks, *new]),
    )
    return plan, [task.id for task in added]


def _free_ids(plan: Plan, group_id: str) -> Iterator[str]:
    given = [*plan.tasks_by_id, *plan.retired_ids, *(id_ for task in plan.tasks for id_ in task.former_ids)]
    last = max((ids.place_of(id_).path[0] for id_ in given if id_.startswith(f"{group_id}.")), default=0)
    return (f"{group_id}.{number}" for number in count(last + 1))


def _validation_again(plan: Plan, phase: int) -> list[Task]:
    """A validation that has begun says nothing of a later fix, so one more is due, unless one already is."""
    checks = [t for t in plan.top_level_tasks if t.is_validation and t.place.phase == phase and not t.manual]
    begun = [task for task in checks if task.status in {Status.DONE, Status.IN_PROGRESS}]
    if not begun or any(task.origin is Origin.FINDING and task.status is Status.TODO for task in checks):
        return []
    return [
        Task(
            id=begun[0].id,
            title=f"Validate phase {phase} again, after its fixes",
            objective="The phase was validated before its latest fixes. Check that all of it still holds.",
            acceptance=tuple(
                dict.fromkeys(line for task in begun for line in task.acceptance or [task.title])
            ),
            gates=tuple(dict.fromkeys(gate for task in begun for gate in task.gates)),
            owner_type="qa",
            complexity=Complexity.LOW,
            origin=Origin.FINDING,
        )
    ]


def _with_groups(phase: Phase, letters: set[str]) -> Phase:
    groups = {
        f"P{phase.number}.{x}": Group(id=f"P{phase.number}.{x}", title=ids.STANDARD_GROUPS[x])
        for x in letters
    }
    groups |= {group.id: group for group in phase.groups}
    ordered = sorted(groups.values(), key=lambda group: ids.group_order(group.id.partition(".")[2]))
    return replace(phase, groups=tuple(ordered))
