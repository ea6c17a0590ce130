"""Puts the tasks that findings make into a phase of a plan."""

from collections.abc import Sequence
from dataclasses import replace

from plans.domain import ids
from plans.domain.edits.groups import find_group, with_group
from plans.domain.edits.numbering import Numbers
from plans.domain.plan import Complexity, Origin, Plan, Status, Task, in_order


def with_fixes(plan: Plan, phase: int, fixes: Sequence[tuple[str, Task]]) -> tuple[Plan, list[str]]:
    """Each fix is its group's letter, F or T, and a task with no id yet. Returns the ids that they got."""
    numbers = Numbers(plan)
    added = [replace(task, id=numbers.take(f"P{phase}.{letter}")) for letter, task in fixes]
    again = _validation_again(plan, phase)
    new = added + [replace(task, id=numbers.take(f"P{phase}.{ids.VALIDATION}")) for task in again]
    for group_id in {task.place.group_id for task in new}:
        plan = with_group(plan, find_group(plan, group_id))
    return replace(plan, tasks=in_order([*plan.tasks, *new])), [task.id for task in added]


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
