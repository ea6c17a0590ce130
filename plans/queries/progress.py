"""How far the work has come, counted in top-level tasks."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from django.db.models import Count, Q, QuerySet

from plans.domain.plan import Status
from plans.models import Phase, Project, Run, Task
from plans.queries.triage import open_findings

SETTLED = [status for status in Status if status.settled]


class Progress(NamedTuple):
    done: int = 0
    total: int = 0


class Standing(NamedTuple):
    project: Project
    progress: Progress
    phase: Phase | None
    planning: bool
    findings: int
    """Those that are open."""


def progress_by(column: Literal["project", "phase"], tasks: QuerySet[Task]) -> Mapping[int, Progress]:
    counts = (
        tasks.filter(parent=None)
        .order_by()
        .values_list(column)
        .annotate(done=Count("pk", filter=Q(status__in=SETTLED)), total=Count("pk"))
    )
    return defaultdict(Progress, {pk: Progress(done, total) for pk, done, total in counts})


def standings(projects: Sequence[Project]) -> list[Standing]:
    progress = progress_by("project", Task.objects.filter(project__in=projects))
    current = Phase.objects.filter(
        project__in=projects, status__in=[Phase.Status.ACTIVE, Phase.Status.IN_REVIEW]
    )
    phases = {phase.project_id: phase for phase in current}
    runs = Run.objects.filter(project__in=projects, status__in=Run.UNFINISHED)
    planning = set(runs.values_list("project", flat=True))
    findings = dict(
        open_findings().filter(project__in=projects).order_by().values_list("project").annotate(Count("pk"))
    )
    return [
        Standing(each, progress[each.pk], phases.get(each.pk), each.pk in planning, findings.get(each.pk, 0))
        for each in projects
    ]
