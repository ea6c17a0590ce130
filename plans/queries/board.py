"""The active phase, by what can be done with each task now."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from django.db.models import F, Q, QuerySet

from plans.domain.phrases import listing
from plans.domain.plan import Status
from plans.models import Phase, Task, TaskFile, Wait
from plans.queries.progress import SETTLED
from plans.queries.ready import OPEN, open_work, ready_tasks
from plans.queries.starts import Start, start_of

MOST_CARDS = 15


class Board(NamedTuple):
    waiting: Start[Task]
    ready: Start[Task]
    in_progress: Start[Task]
    done: Start[Task]
    for_people: Start[Task]
    """Failed, on hold or manual: no agent will be handed these."""
    why: Mapping[int, str]
    """What each waiting task that is shown waits for, by its row."""


def board_of(phase: Phase) -> Board:
    tasks, ready = Task.objects.filter(phase=phase, parent=None), ready_tasks(phase)
    waiting = _cards(
        tasks.filter(status=Status.TODO, manual=False)
        .exclude(pk__in=ready.values("pk"))
        .order_by("wave", "position")
    )
    started = Task.objects.filter(project=phase.project_id, parent=None, phase__number__lte=phase.number)
    stuck = Q(status__in=[Status.FAILED, Status.BLOCKED]) | Q(manual=True, status=Status.TODO)
    return Board(
        waiting,
        _cards(ready),
        _cards(started.filter(status=Status.IN_PROGRESS)),
        _cards(tasks.filter(status__in=SETTLED).order_by(F("finished_at").desc(nulls_last=True))),
        _cards(started.filter(stuck)),
        _reasons(phase, waiting.rows),
    )


def _cards(tasks: QuerySet[Task]) -> Start[Task]:
    return start_of(tasks.select_related("assignee", "claimed_by"), MOST_CARDS)


def _reasons(phase: Phase, tasks: Sequence[Task]) -> dict[int, str]:
    waits = Wait.objects.filter(task__in=tasks, on__status__in=OPEN)
    awaited = _grouped(waits.values_list("task", "on__key"))
    held = TaskFile.objects.filter(owner__phase=phase, owner__status=Status.IN_PROGRESS)
    holders = dict(held.values_list("key", "owner__key"))
    files = TaskFile.objects.filter(owner__in=tasks, key__in=held.values("key"))
    taken = _grouped(
        (task, f"{holders[key]} holds {path}")
        for task, key, path in files.values_list("owner", "key", "path")
        if key in holders
    )
    has_work = open_work(phase).filter(validates=False).exists()

    def reason(task: Task) -> str:
        if task.validates and has_work:
            return "Waits for the rest of the phase"
        return f"Waits for {listing(awaited[task.pk], 4)}" if awaited[task.pk] else listing(taken[task.pk], 2)

    return {task.pk: reason(task) for task in tasks}


def _grouped(pairs: Iterable[tuple[int, str]]) -> defaultdict[int, list[str]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups
