"""A short mark of what a plan asks for, by which a challenge can tell that the plan has changed since."""

import hashlib
import json

from plans.domain.plan import Origin, Plan, Task

_JUDGED = ("title", "objective", "files", "acceptance", "edge_cases", "tests", "gates", "covers", "manual")


def fingerprint(plan: Plan) -> str:
    """Working the plan leaves it alone: it ignores statuses, tasks made from findings, and tasks' ids."""
    titles = {task.id: task.title for task in plan.tasks if task.origin is not Origin.FINDING}

    def judged(task: Task) -> str:
        waits = sorted(titles[id_] for id_ in task.depends_on if id_ in titles)
        return json.dumps([task.place.phase, waits, *(getattr(task, name) for name in _JUDGED)])

    tasks = sorted(judged(task) for task in plan.tasks if task.id in titles)
    elements = sorted((element.id, element.text) for element in plan.elements if element.needs_work)
    return hashlib.sha256(json.dumps([tasks, elements]).encode()).hexdigest()[:32]
