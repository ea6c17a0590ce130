"""The tasks that the answer to a question may change."""

from plans.domain.coverage import covering_tasks
from plans.domain.plan import Plan, Question, Task


def touched_tasks(plan: Plan, question: Question) -> list[Task]:
    """Those that cover or quote a passage that it is about, or that such a passage binds."""
    covering, about = covering_tasks(plan), set(question.elements)
    covers = {task_id for element_id in about for task_id in covering.get(element_id, ())}
    return [task for task in plan.tasks if task.id in covers or about & {*task.covers, *task.references}]
