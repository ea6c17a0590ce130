"""Which tasks own which files."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from plans.domain.paths import file_key
from plans.domain.plan import Plan, Status, Task, in_order


class OwnedFile(NamedTuple):
    path: str
    """As its first owner spells it."""
    tasks: tuple[str, ...]
    """Top-level tasks, in the plan's order."""


def ownership(plan: Plan) -> Mapping[str, OwnedFile]:
    """Each file by its `file_key`, in the order of the keys. A skipped task owns nothing."""
    paths: dict[str, str] = {}
    owners: dict[str, dict[str, None]] = {}
    for task in in_order(plan.top_level_tasks):
        for path in files_of(plan, task) if task.status is not Status.SKIPPED else ():
            paths.setdefault(file_key(path), path)
            owners.setdefault(file_key(path), {})[task.id] = None
    return {key: OwnedFile(paths[key], tuple(owners[key])) for key in sorted(paths)}


def parts_of(plan: Plan, task: Task) -> Sequence[Task]:
    """A task, then its sub-tasks that are not skipped."""
    return [task, *(sub for sub in plan.subtasks_of(task) if sub.status is not Status.SKIPPED)]


def files_of(plan: Plan, task: Task) -> tuple[str, ...]:
    """The files that a task and its sub-tasks write, without duplicates."""
    files: dict[str, str] = {}
    for path in (path for part in parts_of(plan, task) for path in part.files):
        files.setdefault(file_key(path), path)
    return tuple(files.values())
