"""The plan's top-level tasks, filtered, and set under their phases and groups."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Coalesce

from plans.models import Group, Link, Phase, Project, Task, TaskFile
from plans.queries.prepared import prepared
from plans.queries.progress import SETTLED, Progress, progress_by


@dataclass(frozen=True, kw_only=True)
class TaskFilter:
    q: str = ""
    """Words that must each be in the id, title, objective or files of the task or a sub-task."""
    status: str = ""
    phase: int | None = None
    wave: int | None = None
    assignee: str = ""
    """An address."""
    covers: str = ""
    """An element's id."""

    def __bool__(self) -> bool:
        return self != TaskFilter()


class TaskRow(NamedTuple):
    task: Task
    steps: Progress


class GroupRows(NamedTuple):
    group: Group
    rows: Sequence[TaskRow]


class PhaseRows(NamedTuple):
    phase: Phase
    progress: Progress
    groups: Sequence[GroupRows]


def find_tasks(project: Project, wanted: TaskFilter) -> QuerySet[Task]:
    tasks = project.tasks.filter(parent=None)
    if wanted.status:
        tasks = tasks.filter(status=wanted.status)
    if wanted.phase is not None:
        tasks = tasks.filter(phase__number=wanted.phase)
    if wanted.wave is not None:
        tasks = tasks.filter(wave=wanted.wave)
    if wanted.assignee:
        tasks = tasks.filter(assignee__email=wanted.assignee)
    if wanted.covers:
        tasks = _with(tasks, project, Q(links__kind=Link.Kind.COVERS, links__element__key=wanted.covers))
    for word in wanted.q.split():
        written = Q(key__icontains=word) | Q(title__icontains=word) | Q(objective__icontains=word)
        files = TaskFile.objects.filter(task__project=project, path__icontains=word)
        steps = project.tasks.filter(written, parent__isnull=False)
        tasks = tasks.filter(written | Q(pk__in=steps.values("parent")) | Q(pk__in=files.values("owner")))
    return tasks


def tasks_among(pks: Sequence[int]) -> list[Task]:
    """With what a row of a list shows."""
    shown = [
        "phase",
        "group",
        "key",
        "title",
        "status",
        "origin",
        "validates",
        "manual",
        "owner_type",
        "wave",
    ]
    tasks = Task.objects.filter(pk__in=pks).select_related("assignee")
    return list(tasks.only(*shown, "assignee__name", "assignee__email"))


def outline_of(tasks: Sequence[Task]) -> list[PhaseRows]:
    """`tasks` are in the plan's order."""
    phases = {phase.pk: phase for phase in _phases(list({task.phase_id for task in tasks}))}
    groups = {group.pk: group for group in _groups(list({task.group_id for task in tasks}))}
    progress = progress_by("phase", Task.objects.filter(phase__in=phases))
    steps = _steps_of(tasks)
    return [
        PhaseRows(
            phases[phase_id],
            progress[phase_id],
            [
                GroupRows(groups[group_id], [TaskRow(task, steps[task.pk]) for task in in_group])
                for group_id, in_group in groupby(in_phase, lambda task: task.group_id)
            ],
        )
        for phase_id, in_phase in groupby(tasks, lambda task: task.phase_id)
    ]


def _with(tasks: QuerySet[Task], project: Project, match: Q) -> QuerySet[Task]:
    """Those that match, or have a sub-task that does."""
    return tasks.filter(pk__in=project.tasks.filter(match).values(top=Coalesce("parent", "pk")))


def _steps_of(tasks: Sequence[Task]) -> defaultdict[int, Progress]:
    counts = (
        Task.objects.filter(parent__in=tasks)
        .order_by()
        .values_list("parent")
        .annotate(done=Count("pk", filter=Q(status__in=SETTLED)), total=Count("pk"))
    )
    return defaultdict(Progress, {pk: Progress(done, total) for pk, done, total in counts})


@prepared
def _phases(pks: list[int]) -> QuerySet[Phase]:
    return Phase.objects.filter(pk__in=pks)


@prepared
def _groups(pks: list[int]) -> QuerySet[Group]:
    return Group.objects.filter(pk__in=pks)
