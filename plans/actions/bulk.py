"""One action on many tasks. Each stands by itself, and those that are refused are named."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from plans.domain.errors import BadInput, WrongState
from plans.models import Project
from plans.queries.plan_values import get_task


@dataclass
class Outcome:
    done: list[str] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)
    """Why, by task id."""


def for_each_task(project: Project, keys: Iterable[str], action: Callable[[str], object]) -> Outcome:
    """In the order that they can be finished in, so that ticking a task and its dependency together works."""
    tasks = {task.key: task for task in (get_task(project, key) for key in keys)}.values()
    outcome = Outcome()
    for task in sorted(
        tasks, key=lambda task: ((task.parent or task).wave or 0, not task.parent_id, task.position)
    ):
        try:
            action(task.key)
        except (BadInput, WrongState) as error:
            outcome.refused[task.key] = str(error)
        else:
            outcome.done.append(task.key)
    return outcome
