"""A hash of what a plan asks for, which shows whether the plan has changed since its last challenge."""

import hashlib
import json

from plans.domain import task_fields
from plans.domain.plan import Origin, Plan, Task

# Stored fingerprints depend on this order. Any other field comes after these.
_FIRST = ("title", "objective", "files", "acceptance", "edge_cases", "tests", "gates", "covers", "manual")
_IGNORED = ("depends_on", "references", "owner_type", "complexity")
_JUDGED = (*_FIRST, *task_fields.without(task_fields.EDITABLE, *_FIRST, *_IGNORED))


def fingerprint(plan: Plan) -> str:
    """Hashes the plan. Statuses, fix tasks and task ids are left out, so building the plan does not change it."""
    titles = {task.id: task.title for task in plan.tasks if task.origin is not Origin.FINDING}

    def judged(task: Task) -> str:
        waits = sorted(titles[id_] for id_ in task.depends_on if id_ in titles)
        return json.dumps([task.place.phase, waits, *task_fields.values_to_hash(task, _JUDGED)])

    tasks = sorted(judged(task) for task in plan.tasks if task.id in titles)
    elements = sorted((element.id, element.text) for element in plan.elements if element.needs_work)
    interfaces = sorted((i.name, i.definition, titles.get(i.made_by, "")) for i in plan.interfaces)
    return hashlib.sha256(json.dumps([tasks, elements, *interfaces]).encode()).hexdigest()[:32]
