"""Which tasks can be started now, and why the others cannot."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from plans.domain.phrases import count, listing
from plans.domain.plan import Status
from plans.models import Phase, Project, Task, TaskFile, Wait
from plans.queries.prepared import first, prepared

OPEN = [status for status in Status if not status.settled]


def current_phase(project: Project) -> Phase | None:
    return first(_current_phase(project.pk))


def open_work(phase: Phase | int) -> QuerySet[Task]:
    """What must be settled before the phase can end."""
    return Task.objects.filter(phase=phase, status__in=OPEN, parent=None, manual=False)


def ready_tasks(phase: Phase | int) -> QuerySet[Task]:
    """In the order that they are handed out: fixes, then the longest remaining chain."""
    held = TaskFile.objects.filter(owner__phase=phase, owner__status=Status.IN_PROGRESS).values("key")
    return (
        Task.objects.filter(phase=phase, status=Status.TODO, parent=None, manual=False)
        .exclude(Exists(Wait.objects.filter(task=OuterRef("pk"), on__status__in=OPEN)))
        .exclude(Exists(TaskFile.objects.filter(owner=OuterRef("pk"), key__in=held)))
        .filter(Q(validates=False) | ~Exists(open_work(phase).filter(validates=False)))
        .order_by("-priority", "position")
    )


@prepared
def next_ready(phase: int, user: int) -> QuerySet[Task]:
    """The one to hand out, if there is one. A task that is assigned goes to its assignee alone."""
    return ready_tasks(phase).filter(Q(assignee=None) | Q(assignee=user))[:1]


def has_open_work(phase: Phase) -> bool:
    return bool(_some_open_work(phase.pk))


def ready_in(project: Project) -> QuerySet[Task]:
    phase = current_phase(project)
    return ready_tasks(phase) if phase else Task.objects.none()


def awaited_by(task: Task) -> list[str]:
    """The ids of the open tasks that this one waits for. A sub-task waits for all that its parent does."""
    top = task.parent_id or task.pk
    keys = _open_waits(top)
    if task.parent_id:
        siblings = task.dependencies.filter(on__parent=top, on__status__in=OPEN)
        keys += siblings.exclude(on__key__startswith=f"{task.key}.").values_list("on__key", flat=True)
    # A validation that has begun may end: a fix that came since brought a V task of its own.
    if task.validates and (task.parent or task).status != Status.IN_PROGRESS:
        keys += open_work(task.phase).filter(validates=False).values_list("key", flat=True)
    return list(dict.fromkeys(keys))


def file_holders(task: Task) -> list[str]:
    """The ids of the tasks in progress that hold one of this one's files."""
    held = TaskFile.objects.filter(
        owner__project=task.project_id,
        owner__status=Status.IN_PROGRESS,
        key__in=task.owned_files.values("key"),
    )
    return sorted(set(held.exclude(owner=task).values_list("owner__key", flat=True)))


def holding_manual_tasks(phase: Phase) -> QuerySet[Task]:
    """The open manual tasks that keep their phase open, because work waits for them."""
    manual = Task.objects.filter(phase=phase, status__in=OPEN, parent=None, manual=True)
    waiting = Wait.objects.filter(on__in=manual, task__status__in=OPEN)
    # One that only other manual tasks of the phase wait for holds nothing up by itself.
    return manual.filter(pk__in=waiting.exclude(task__in=manual).values("on"))


def why_nothing_is_ready(project: Project) -> str:
    """The reason, and what to do about it."""
    phase = current_phase(project)
    if not project.has_plan:
        return "There is no plan yet. Upload a design and plan it."
    if not project.is_approved:
        return "The plan is not approved yet. A lead must approve it."
    if phase is None:
        return "Every phase is complete. There is nothing left to do."
    if phase.status == Phase.Status.IN_REVIEW:
        return (
            f"Phase {phase.number} is in review. Send a review or a test report, or ask a lead to close it."
        )
    return " ".join(_stalls(phase))


def _stalls(phase: Phase) -> list[str]:
    def named(tasks: QuerySet[Task]) -> str:
        return listing(list(tasks.values_list("key", flat=True)))

    tasks = Task.objects.filter(phase=phase, parent=None)
    manual = Task.objects.filter(project=phase.project_id, manual=True, status__in=OPEN, parent=None)
    awaited = manual.filter(Q(awaited_by__task__in=open_work(phase)) | Q(pk__in=holding_manual_tasks(phase)))
    assigned = ready_tasks(phase).exclude(assignee=None).values_list("assignee__email", flat=True)
    advice = [
        (named(tasks.filter(status=Status.IN_PROGRESS)), "In progress: {}. Ask again when one is done."),
        (named(tasks.filter(status=Status.FAILED)), "Failed: {}. A member must retry it, or a lead skip it."),
        (named(tasks.filter(status=Status.BLOCKED)), "On hold: {}. A person must lift the hold."),
        (named(awaited.distinct()), "Waiting for a person to do {}."),
        (listing(sorted(set(assigned))), "Ready, but assigned to {}. Use their token, or assign it again."),
    ]
    left = count(open_work(phase).count(), "open task")
    return [f"Phase {phase.number} has {left}.", *(text.format(keys) for keys, text in advice if keys)]


@prepared
def _current_phase(project: int) -> QuerySet[Phase]:
    return Phase.objects.filter(project=project, status__in=[Phase.Status.ACTIVE, Phase.Status.IN_REVIEW])


@prepared
def _some_open_work(phase: int) -> QuerySet[Task, int]:
    return open_work(phase).order_by().values_list("pk", flat=True)[:1]


@prepared
def _open_waits(task: int) -> QuerySet[Wait, str]:
    return Wait.objects.filter(task=task, on__status__in=OPEN).values_list("on__key", flat=True)
