"""Boxes ticked in exported PHASE_n.MD files, offered as progress."""

from collections.abc import Sequence
from typing import NamedTuple

from django.conf import settings

from plans.domain.plan import Status
from plans.formats.plans import ticked_tasks
from plans.models import Project, Task


class Ticks(NamedTuple):
    offered: list[Task]
    """Ticked in the files, and still open in the plan."""
    notices: list[str]


def offered_ticks(project: Project, files: Sequence[tuple[str, bytes]]) -> Ticks:
    rows = {task.key: task for task in project.tasks.all()}
    rows |= {
        former.key: rows[former.task.key]
        for former in project.former_ids.select_related("task")
        if former.task
    }
    ticks = Ticks([], [])
    for key, title in ticked_tasks(files, settings.LIMITS):
        task = rows.get(key)
        if task is None:
            ticks.notices.append(f"{key} (“{title}”) is ticked, but the plan has no such task.")
        elif task.title.split() != title.split():
            ticks.notices.append(
                f"{key} is ticked as “{title}”, but is now “{task.title}”. Tick it in the plan if it is done."
            )
        elif not Status(task.status).settled:
            ticks.offered.append(task)
    return ticks
