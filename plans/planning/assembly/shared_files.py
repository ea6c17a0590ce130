"""The last resort for tasks that write one file: they take turns."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from heapq import heappop, heappush

from plans.domain.graph import Graph
from plans.domain.paths import DEFAULT_EXEMPT, file_key, is_exempt
from plans.domain.plan import Plan, Task


def order_shared_files(plan: Plan, exempt_files: Sequence[str] = DEFAULT_EXEMPT) -> Plan:
    """Adds the fewest dependencies that keep any two tasks of a phase from writing one file at once.

    Every new dependency points backwards in one order of the whole plan, so none can close a cycle.
    """
    graph = Graph(plan)
    waits = {task.id: graph.waits_for(task.id) for task in plan.top_level_tasks}
    order = list(_in_order(plan, waits))
    position = {task.id: at for at, task in enumerate(order)}
    reach: dict[str, int] = {}  # All that a task waits for, as one bit for each position.
    last_writer: dict[tuple[int, str], str] = {}
    added = defaultdict(list)
    for task in order:
        reached = 1 << position[task.id]
        for other in waits[task.id]:
            reached |= reach[other]
        files = [(task.place.phase, file) for file in _files(plan, task, exempt_files)]
        rivals = {last_writer[file] for file in files if file in last_writer}
        for rival in sorted(rivals, key=position.__getitem__, reverse=True):
            if not reached >> position[rival] & 1:
                added[task.id].append(rival)
                reached |= reach[rival]
        reach[task.id] = reached
        last_writer.update(dict.fromkeys(files, task.id))
    tasks = (replace(task, depends_on=(*task.depends_on, *added[task.id])) for task in plan.tasks)
    return replace(plan, tasks=tuple(tasks))


def _files(plan: Plan, task: Task, exempt_files: Sequence[str]) -> set[str]:
    parts = (task, *plan.subtasks_of(task))
    return {file_key(file) for part in parts for file in part.files if not is_exempt(file, exempt_files)}


def _in_order(plan: Plan, waits: Mapping[str, Sequence[str]]) -> Iterator[Task]:
    """As near to reading order as dependencies allow. Tasks caught behind a cycle are left out."""
    open_waits = {task_id: len(others) for task_id, others in waits.items()}
    followers = defaultdict(list)
    for task_id, others in waits.items():
        for other in others:
            followers[other].append(task_id)
    tasks = plan.tasks_by_id
    ready = sorted(
        (tasks[task_id].place.order, task_id) for task_id, count in open_waits.items() if not count
    )
    while ready:
        _, task_id = heappop(ready)
        yield tasks[task_id]
        for follower in followers[task_id]:
            open_waits[follower] -= 1
            if not open_waits[follower]:
                heappush(ready, (tasks[follower].place.order, follower))
