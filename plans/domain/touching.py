"""The tasks that a change to some passages, or the answer to a question about them, may change."""

from collections.abc import Set

from plans.domain.coverage import covering_tasks
from plans.domain.plan import Plan, Question, Task


def tasks_about(plan: Plan, element_ids: Set[str]) -> tuple[Task, ...]:
    """Those that cover or quote one of the passages, or that one of them binds."""
    covering = covering_tasks(plan)
    bound = {task_id for tasks in {covering.get(id_, ()) for id_ in element_ids} for task_id in tasks}
    return tuple(
        t for t in plan.tasks if t.id in bound or not element_ids.isdisjoint(t.covers + t.references)
    )


def touched_tasks(plan: Plan, question: Question) -> tuple[Task, ...]:
    return tasks_about(plan, set(question.elements))
