"""Tasks: which are ready, which match a filter, how far they have come, and whether a claim's brief has changed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from typing import Generic, Literal, NamedTuple, TypeVar

from django.conf import settings
from django.db.models import Count, Exists, Model, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from pydantic import TypeAdapter

from plans.domain.brief import brief_for, briefs_of
from plans.domain.paths import is_exempt
from plans.domain.plan import Plan, Status
from plans.domain.pull_requests import PullState, is_builders_branch
from plans.domain.terms import BriefChange, Term, change_between, digest_of, terms_of
from plans.imports import ticked_tasks
from plans.models import Group, Link, Phase, Project, Task, TaskFile, User, Wait
from plans.store.loading import plan_slice

COUNTS = {
    "done": Count("pk", filter=Q(status=Status.DONE)),
    "total": Count("pk"),
    "skipped": Count("pk", filter=Q(status=Status.SKIPPED)),
}
"""The annotations that give the fields of a Progress, in their order."""

Terms = tuple[Term, ...]
BRIEFS = TypeAdapter(list[Terms])

Row = TypeVar("Row", bound=Model)


def current_phase(project: Project) -> Phase | None:
    return Phase.objects.filter(project=project, status__in=Phase.CURRENT).first()


def open_work(phase: Phase | int) -> QuerySet[Task]:
    """What must be settled before the phase can end."""
    return Task.objects.filter(phase=phase, status__in=Status.unsettled(), parent=None, manual=False)


def ready_tasks(phase: Phase | int) -> QuerySet[Task]:
    """The tasks that can start, in the order they are handed out: fixes, then the longest remaining chain."""
    return _ready_tasks(phase if isinstance(phase, int) else phase.pk).all()


@lru_cache(maxsize=256)
def _ready_tasks(phase: int) -> QuerySet[Task]:
    """Building this query costs more than running it. It is only ever run as a copy, so no rows are cached."""
    held = files_in_use().filter(owner__phase=phase).values("key")
    return (
        Task.objects.filter(phase=phase, status=Status.TODO, parent=None, manual=False, pull_link=None)
        .filter(~Exists(Wait.objects.filter(task=OuterRef("pk"), on__status__in=Status.unsettled())))
        .filter(~Exists(TaskFile.objects.filter(owner=OuterRef("pk"), key__in=held)))
        .filter(Q(validates=False) | ~Exists(open_work(phase).filter(validates=False)))
        .order_by("-priority", "position")
    )


def files_in_use() -> QuerySet[TaskFile]:
    """Those of the tasks in progress.

    A pull request may be opened before its task's turn. It holds no file until then, or it could block the very
    task that it waits for.
    """
    waits = Exists(Wait.objects.filter(task=OuterRef("owner"), on__status__in=Status.unsettled()))
    is_early = Q(waits) | Q(owner__validates=True) | Q(owner__phase__status=Phase.Status.PLANNED)
    return TaskFile.objects.filter(Q(owner__awaits_merge=False) | ~is_early, owner__status=Status.IN_PROGRESS)


def next_rework(project: Project, user: User | None) -> Task | None:
    """The first task whose reviewers wait for changes, on a builder's branch. A person's branch is theirs."""
    asked = project.tasks.filter(
        Q(assignee=None) | Q(assignee=user),
        status=Status.IN_PROGRESS,
        awaits_merge=True,
        manual=False,
        phase__status__in=Phase.CURRENT,
        pull_link__pull_request__state=PullState.OPEN,
        pull_link__pull_request__changes_requested=True,
    )
    for task in asked.select_related("pull_link__pull_request"):
        link = task.pull_link
        is_ours = link and is_builders_branch(link.pull_request.branch, project.slug, link.key)
        if is_ours and not (awaited_by(task) or file_holders(task)):
            return task
    return None


def next_ready(phase: Phase, user: User | None) -> Task | None:
    """The next task to hand out, if any. A task that is assigned goes only to its assignee."""
    return _ready_tasks(phase.pk).filter(Q(assignee=None) | Q(assignee=user)).first()


def has_open_work(phase: Phase) -> bool:
    return open_work(phase).exists()


def ready_in(project: Project) -> QuerySet[Task]:
    phase = current_phase(project)
    return ready_tasks(phase) if phase else Task.objects.none()


def awaited_by(task: Task) -> list[str]:
    """The ids of the open tasks that this one waits for. A sub-task waits for all that its parent does."""
    top = task.parent_id or task.pk
    waits = Wait.objects.filter(task=top, on__status__in=Status.unsettled())
    keys = list(waits.values_list("on__key", flat=True))
    if task.parent_id:
        siblings = task.dependencies.filter(on__parent=top, on__status__in=Status.unsettled())
        keys += siblings.exclude(on__key__startswith=f"{task.key}.").values_list("on__key", flat=True)
    # A validation that has begun may end: a fix that came since brought a V task of its own.
    owner = task.parent or task if task.validates else None
    if owner and (owner.status != Status.IN_PROGRESS or owner.awaits_merge):
        keys += open_work(task.phase).filter(validates=False).values_list("key", flat=True)
    return list(dict.fromkeys(keys))


def file_holders(task: Task) -> list[str]:
    """The ids of the tasks in progress that hold one of this one's files."""
    held = files_in_use().filter(owner__project=task.project_id, key__in=task.owned_files.values("key"))
    if task.awaits_merge:  # Or two pull requests that share a file could neither be changed.
        held = held.filter(owner__awaits_merge=False)
    return sorted(set(held.exclude(owner=task).values_list("owner__key", flat=True)))


def held_files(task: Task) -> list[str]:
    """The files of the other tasks that are being worked on, except those that any task may write."""
    running = Task.objects.filter(project=task.project_id, status=Status.IN_PROGRESS, awaits_merge=False)
    held = TaskFile.objects.filter(owner__in=running.order_by().exclude(pk=task.parent_id or task.pk))
    exempt = task.project.exempt_files
    return sorted({path for path, key in held.values_list("path", "key") if not is_exempt(key, exempt)})


def holding_manual_tasks(phase: Phase) -> QuerySet[Task]:
    """The open manual tasks that keep their phase open, because work waits for them."""
    manual = Task.objects.filter(phase=phase, status__in=Status.unsettled(), parent=None, manual=True)
    waiting = Wait.objects.filter(on__in=manual, task__status__in=Status.unsettled())
    # One that only other manual tasks of the phase wait for holds nothing up by itself.
    return manual.filter(pk__in=waiting.exclude(task__in=manual).values("on"))


def left_to_people(project: int) -> QuerySet[Task]:
    """The open manual tasks, and the manual steps that outlasted their task. No phase waits for these."""
    return Task.objects.filter(
        Q(parent=None) | Q(parent__status=Status.DONE),
        project=project,
        manual=True,
        status__in=Status.unsettled(),
    )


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


class Progress(NamedTuple):
    done: int = 0
    total: int = 0
    skipped: int = 0

    @property
    def left(self) -> int:
        return self.total - self.done - self.skipped

    def __str__(self) -> str:
        return f"{self.done:,} of {self.total:,} done" + (
            f", {self.skipped:,} skipped" if self.skipped else ""
        )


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
    """The tasks, loaded with all that a row of a list shows."""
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
    phases = Phase.objects.in_bulk({task.phase_id for task in tasks})
    groups = Group.objects.in_bulk({task.group_id for task in tasks})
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
    counts = Task.objects.filter(parent__in=tasks).order_by().values_list("parent").annotate(**COUNTS)
    return defaultdict(Progress, {pk: Progress(*numbers) for pk, *numbers in counts})


def progress_by(column: Literal["project", "phase"], tasks: QuerySet[Task]) -> Mapping[int, Progress]:
    counts = tasks.filter(parent=None).order_by().values_list(column).annotate(**COUNTS)
    return defaultdict(Progress, {pk: Progress(*numbers) for pk, *numbers in counts})


class Shown(NamedTuple):
    """What a page needs in order to say which brief a task was done to."""

    digest: str
    """That of the reader's claim, or else that of the brief as it is now."""
    newest: str
    change: BriefChange


def terms_in(plan: Plan, key: str) -> Terms:
    return terms_of(brief_for(plan, plan.tasks_by_id[key]))


def digests_to_tick(user: User, project: Project, pks: Sequence[int]) -> dict[int, str]:
    """For those of these rows that can be completed now, the digest that a tick must send."""
    rows = project.tasks.filter(pk__in=pks, status__in=Status.workable())
    tasks = list(
        rows.exclude(phase__status=Phase.Status.PLANNED).only(
            "project", "key", "parent", "claimed_by", "briefs"
        )
    )
    terms = current_terms(project, tasks) if tasks else {}
    return {task.pk: shown_to(user, task, terms[task.pk]).digest for task in tasks}


def current_terms(project: Project, tasks: Sequence[Task]) -> Mapping[int, Terms]:
    """What each task's brief now asks for, by row. It takes a fixed number of queries."""
    briefs = briefs_of(plan_for_terms(project, tasks), [task.key for task in tasks])
    return {task.pk: terms_of(brief) for task, brief in zip(tasks, briefs, strict=True)}


def plan_for_terms(project: Project, tasks: Sequence[Task]) -> Plan:
    """Without the team's patterns: they are no terms, and matching them takes time."""
    return replace(plan_slice(project, tasks), patterns=())


def given_briefs(task: Task) -> dict[str, Terms]:
    """By digest, with the claim's own first. A claim made by Planner 0.1.0 has none."""
    return {digest_of(terms): terms for terms in BRIEFS.validate_python(task.briefs)}


def worked_to(given: Mapping[str, Terms], now: Terms, digest: str) -> Terms:
    """The brief that the holder names. One who names none that is known works to the claim's own."""
    if digest == digest_of(now):
        return now
    return given.get(digest) or next(iter(given.values()), now)


def shown_to(user: User, task: Task, now: Terms) -> Shown:
    terms = worked_to(given_briefs(task) if task.claimed_by_id == user.pk else {}, now, "")
    return Shown(digest_of(terms), digest_of(now), change_between(terms, now))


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


class FirstRows(NamedTuple, Generic[Row]):
    """The first rows of a list, and how many are not shown."""

    rows: Sequence[Row]
    more: int


def first_rows(rows: QuerySet[Row], most: int) -> FirstRows[Row]:
    shown = list(rows[:most])
    return FirstRows(shown, max(rows.count() - most, 0) if len(shown) == most else 0)
