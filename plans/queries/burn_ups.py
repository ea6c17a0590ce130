"""Each phase's progress over time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import OuterRef, Subquery
from django.utils import timezone

from plans.domain.burn_up import BurnUp, burn_up
from plans.models import Event, EventType, Phase, Task
from plans.queries.progress import SETTLED, Progress, progress_by


class PhaseChart(NamedTuple):
    phase: Phase
    progress: Progress
    chart: BurnUp | None
    """None until the phase starts."""


def charts_of(phases: Sequence[Phase]) -> list[PhaseChart]:
    tasks = Task.objects.filter(phase__in=phases, parent=None).order_by()
    progress = progress_by("phase", tasks)
    started = tasks.filter(phase__started_at__isnull=False)
    finished = _by_phase(started.filter(status__in=SETTLED).values_list("phase", "finished_at"))
    # Only a task's first event can be its addition, and an index finds that without reading the others.
    first = Event.objects.filter(task=OuterRef("pk")).order_by("pk").values("pk")[:1]
    firsts = started.values(first=Subquery(first))
    additions = Event.objects.filter(pk__in=firsts, action=EventType.TASK_ADDED)
    added = _by_phase(additions.order_by().values_list("task__phase", "at"))

    def chart(phase: Phase) -> BurnUp | None:
        if phase.started_at is None:
            return None
        end = timezone.now() if phase.is_current else phase.completed_at or phase.started_at
        done, total = progress[phase.pk]
        return burn_up(
            phase.started_at, end, done=done, total=total, finished=finished[phase.pk], added=added[phase.pk]
        )

    return [PhaseChart(phase, progress[phase.pk], chart(phase)) for phase in phases]


def _by_phase(rows: Iterable[tuple[int, datetime | None]]) -> dict[int, list[datetime]]:
    times = defaultdict(list)
    for phase, at in rows:
        if at:
            times[phase].append(at)
    return times
