"""A hash of what a lead approves. An approval sends it, to show which version of the plan was read."""

import hashlib
import json

from plans.domain.diff import ELEMENT_FIELDS, INTERFACE_FIELDS, OVERVIEW_FIELDS, PHASE_FIELDS
from plans.domain.plan import Origin, Plan, Task
from plans.domain.task_fields import TASK_FIELDS, values_to_hash, without

_TASK_FIELDS = without(TASK_FIELDS, "depends_on")
_PART_BYTES = 512  # So wide that nobody can search for changes whose hashes cancel out.


def digest(plan: Plan, *, with_statuses: bool) -> str:
    return digest_from(tally(plan, with_statuses=with_statuses))


def digest_from(total: int) -> str:
    return hashlib.sha256(f"{total:x}".encode()).hexdigest()[:20]


def tally(plan: Plan, *, with_statuses: bool) -> int:
    """The sum of the hashes of a plan's parts. A sum lets one part be replaced without reading the others.

    Answers, rulings, waivers and fix tasks are left out, because they can arrive while a lead is reading.
    Statuses count only before the first approval. After that they are progress, and not content.
    """
    tasks = {task.id: task for task in plan.tasks if task.origin is not Origin.FINDING}
    groups = {group.id: group.title for phase in plan.phases for group in phase.groups}

    def place_of(task: Task) -> list[object]:
        waits = sorted({id_ for id_ in task.depends_on if id_ in tasks})
        status = task.status if with_statuses else None
        return [task.id, groups.get(task.place.group_id), waits, status]

    parts = [
        [plan.title, plan.goal, *_values(plan.overview, OVERVIEW_FIELDS)],
        [_values(phase, ("number", *PHASE_FIELDS)) for phase in plan.phases],
        *map(place_of, tasks.values()),
        # Apart from its place, which a task that is read without its neighbours cannot tell.
        *([task.id, values_to_hash(task, _TASK_FIELDS)] for task in tasks.values()),
        [_values(element, ("id", *ELEMENT_FIELDS)) for element in plan.elements],
        *(_values(interface, ("name", *INTERFACE_FIELDS)) for interface in plan.interfaces),
    ]
    return sum(
        int.from_bytes(hashlib.shake_256(json.dumps(part).encode()).digest(_PART_BYTES)) for part in parts
    )


def _values(item: object, names: tuple[str, ...]) -> list[object]:
    return [getattr(item, name) for name in names]
