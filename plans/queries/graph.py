"""What the Graph page draws: top-level tasks, or the groups that a large phase folds into."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Count, F, Min, Q, QuerySet

from plans.domain import ids
from plans.domain.graph_layout import depths
from plans.domain.plan import Status
from plans.models import Group, Phase, Task, Wait
from plans.queries.tasks import COUNTS, Progress


class Node(NamedTuple):
    key: str
    title: str
    status: str
    phase: int
    layer: int
    """A task's wave. For a group, one more than the deepest that it waits for."""
    waits: Sequence[str]
    """All that it names, drawn or not."""
    validates: bool
    manual: bool = False
    progress: Progress | None = None
    """Only a group has one."""


def in_wave_order(tasks: QuerySet[Task]) -> QuerySet[Task]:
    return tasks.filter(parent=None).order_by("wave", "position")


def task_nodes(tasks: QuerySet[Task]) -> list[Node]:
    rows = list(tasks.values_list("pk", "key", "title", "status", "wave", "validates", "manual"))
    waits = defaultdict(list)
    for task, on in Wait.objects.filter(task__in=[row[0] for row in rows]).values_list("task", "on__key"):
        waits[task].append(on)
    return [
        Node(key, title, status, ids.place_of(key).phase, wave or 0, waits[pk], validates, manual)
        for pk, key, title, status, wave, validates, manual in rows
    ]


def group_nodes(phase: Phase) -> list[Node]:
    """In the order of their layers. A group waits for another if any of its tasks does."""
    counts = (
        Task.objects.filter(phase=phase, parent=None)
        .values_list("group")
        .annotate(
            first=Min("wave"),
            **COUNTS,
            busy=Count("pk", filter=Q(status=Status.IN_PROGRESS)),
            held=Count("pk", filter=Q(status=Status.BLOCKED)),
            failed=Count("pk", filter=Q(status=Status.FAILED)),
        )
        .order_by("validates", "first", "group")
    )
    groups = {group.pk: group for group in Group.objects.filter(phase=phase)}
    between = Wait.objects.filter(task__phase=phase, on__phase=phase).exclude(task__group=F("on__group"))
    waits = defaultdict(list)
    for group, on in between.order_by("on__group").values_list("task__group", "on__group").distinct():
        waits[group].append(groups[on].key)
    nodes = [
        Node(
            key=groups[pk].key,
            title=groups[pk].title,
            status=_status(Progress(done, total, skipped), busy, held, failed),
            phase=phase.number,
            layer=0,
            waits=waits[pk],
            validates=groups[pk].key.endswith(ids.VALIDATION),
            progress=Progress(done, total, skipped),
        )
        for pk, _, done, total, skipped, busy, held, failed in counts
    ]
    layers = depths([node.key for node in nodes], edges_among(nodes))
    return sorted((node._replace(layer=layers[node.key]) for node in nodes), key=lambda node: node.layer)


def edges_among(nodes: Sequence[Node]) -> list[tuple[str, str]]:
    """For nodes of one phase. Validation waits for all the rest but manual work, without naming it."""
    work = [node.key for node in nodes if not node.validates and not node.manual]
    return [(on, node.key) for node in nodes for on in (*node.waits, *(work if node.validates else ()))]


def _status(progress: Progress, busy: int, held: int, failed: int) -> Status:
    """What most needs a person's eye."""
    if failed or held:
        return Status.FAILED if failed else Status.BLOCKED
    if progress.done + progress.skipped == progress.total:
        return Status.DONE if progress.done else Status.SKIPPED
    return Status.IN_PROGRESS if busy or progress.done else Status.TODO
