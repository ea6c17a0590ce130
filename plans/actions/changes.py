"""The one way to change anything: in a transaction, under a lock, with permission, and with an event.

Work that takes the whole plan is done before the lock is taken: see `reading`, `changing_as_read` and `retried`.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import wraps
from itertools import count
from typing import ParamSpec, TypeVar

from django.db import connection, transaction
from django.db.models import Model
from django.utils import timezone
from django.utils.text import slugify

from plans.errors import NotAllowed, NotFound, WrongState
from plans.models import Chain, Event, EventType, Notice, Project, Role, Task, Team, User
from plans.models.events import seal_of, sealed_time
from plans.queries.access import Actor, require_role, require_whole_account
from plans.queries.edits import may_bear_on
from plans.queries.notices import RULES
from plans.store.moments import one_moment
from plans.store.writes import Insert, NewRow, Pk, for_database, known

Details = Mapping[str, object]
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_TRIES_WITHOUT_LOCK = 3

_KEY = int.from_bytes(b"planner")

_TAKEN_BY_PAGES = {"new"}


def new_event(
    actor: Actor,
    action: EventType,
    target: object = "",
    *,
    before: Details | None = None,
    after: Details | None = None,
    reason: str = "",
) -> Event:
    """One that has no place in a chain yet. Details hold no floats, which a database might not give back exactly."""
    task = target if isinstance(target, Task) else None
    return Event(
        actor=actor.name,
        user=actor.user,
        via=actor.via,
        action=action,
        target=task.key if task else str(target),
        task=task,
        before=before,
        after=after,
        reason=reason,
    )


class PreparedEvents:
    """Events that lack only their place in a chain. `tasks` has, for each, the row that it is about, if any."""

    def __init__(self, events: Sequence[Event], tasks: Sequence[Pk | None]) -> None:
        self.events, self.tasks = events, tasks
        self.insert = Insert(
            Event, events, later=["chain_id", "number", "at", "task_id", "previous_hash", "hash"]
        )
        # The content holds the task's primary key, so that of a new task's event has to wait.
        self.contents = [
            None if isinstance(task, NewRow) else _content(event, task)
            for event, task in zip(events, tasks, strict=True)
        ]


def _content(event: Event, task: Pk | None) -> str:
    event.task_id = known(task)
    return event.content()


@dataclass
class Change:
    actor: Actor
    chain: Chain
    accounted_for: bool = field(default=False, init=False)
    newsworthy: list[int] = field(default_factory=list, init=False)
    """The numbers of its events that somebody may have to be told of."""

    def record(
        self,
        action: EventType,
        target: object = "",
        *,
        before: Details | None = None,
        after: Details | None = None,
        reason: str = "",
        by: Actor | None = None,
    ) -> None:
        event = new_event(by or self.actor, action, target, before=before, after=after, reason=reason)
        event.chain, event.at, event.previous_hash = self.chain, timezone.now(), self.chain.head
        event.hash = self._append(action, sealed_time(event.at), event.content())
        event.number = self.chain.length
        event.save()
        self.chain.save(update_fields=["length", "head"])

    def record_all(self, prepared: PreparedEvents) -> None:
        """As `record`, in a fraction of the time for each event."""
        if not (events := prepared.events):
            return
        now, first, hashes = timezone.now(), self.chain.length + 1, [self.chain.head]
        at = sealed_time(now)
        for event, task, content in zip(events, prepared.tasks, prepared.contents, strict=True):
            hashes.append(self._append(event.action, at, content or _content(event, task)))
        prepared.insert.run(
            chain_id=[self.chain.pk] * len(events),
            number=range(first, first + len(events)),
            at=for_database(Event, "at", [now]) * len(events),
            task_id=prepared.tasks,
            previous_hash=hashes[:-1],
            hash=hashes[1:],
        )
        self.chain.save(update_fields=["length", "head"])

    def _append(self, action: str, at: str, content: str) -> str:
        """Moves the chain on by one event, and returns that event's hash."""
        self.chain.length += 1
        self.chain.head = seal_of(self.chain.head, self.chain.length, at, content)
        self.accounted_for = True
        if action in RULES:
            self.newsworthy.append(self.chain.length)
        return self.chain.head

    def nothing_changed(self) -> None:
        self.accounted_for = True

    def require_event(self) -> None:
        if not self.accounted_for:
            raise AssertionError("An action ended without recording an event, so its change was rolled back.")


@dataclass
class ProjectChange(Change):
    project: Project
    """Read under the lock, so it is current where the caller's copy may not be."""


@contextmanager
def changing_project(
    actor: Actor, project: Project, role: Role = Role.MEMBER, *, even_archived: bool = False
) -> Iterator[ProjectChange]:
    with transaction.atomic():
        locked = changeable_project(actor, project, role, even_archived=even_archived, lock=True)
        change = ProjectChange(actor, locked.chain, locked)
        yield change
        change.require_event()
        if not locked.sample:
            Notice.objects.bulk_create(Notice(project=locked, number=each) for each in change.newsworthy)


class Overtaken(WrongState):
    """Something that bears on an edit happened while the edit was being checked."""

    def __init__(self) -> None:
        super().__init__("The plan changed while it was being checked. Nothing was saved. Send it again.")


def retried(action: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """An overtaken edit starts again. The last try holds the lock throughout, so that it cannot be overtaken."""

    @wraps(action)
    def retrying(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        for _ in range(_TRIES_WITHOUT_LOCK):
            with suppress(Overtaken):
                return action(*arguments, **options)
        with transaction.atomic():
            return action(*arguments, **options)

    return retrying


@contextmanager
def reading(actor: Actor, project: Project, role: Role = Role.MEMBER) -> Iterator[Project]:
    """A read-only snapshot, for which no writer waits. Inside a transaction it takes the lock instead."""
    locked = connection.in_atomic_block
    with nullcontext() if locked else one_moment():
        yield changeable_project(actor, project, role, lock=locked)


@contextmanager
def changing_as_read(
    actor: Actor, read: Project, tasks: Collection[str], role: Role = Role.MEMBER
) -> Iterator[ProjectChange]:
    """As `changing_project`, for a project from `reading`. It raises `Overtaken` if that reading is out of date.

    Work on top-level tasks other than `tasks` does not count, or a busy project could never be changed.
    """
    with changing_project(actor, read, role) as change:
        if change.chain.length != read.chain.length and may_bear_on(read, read.chain.length, tasks):
            raise Overtaken
        yield change


def changeable_project(
    actor: Actor,
    project: Project,
    role: Role = Role.MEMBER,
    *,
    even_archived: bool = False,
    lock: bool = False,
) -> Project:
    """The project as it stands now, if the actor may change it."""
    projects = Project.objects.select_related("chain").filter(pk=project.pk)
    found = (projects.select_for_update(no_key=True) if lock else projects).first()
    if found is None or actor.only_project_id not in {None, found.pk}:
        raise NotFound(f"There is no project {project.slug!r} in your teams.")
    require_role(actor, found.team_id, role)
    if found.archived and actor.user and not even_archived:
        raise WrongState(f"{found} is archived. A lead can take it out of the archive.")
    return found


@contextmanager
def changing_team(actor: Actor, team: Team, role: Role = Role.LEAD) -> Iterator[Change]:
    with _changing(actor, team.chain_id) as change:
        require_role(actor, team.pk, role)
        yield change


@contextmanager
def changing_account(actor: Actor, user: User) -> Iterator[Change]:
    if actor.user and actor.user != user and not actor.user.is_superuser:
        raise NotAllowed("Only its owner can change an account.")
    with _changing(actor, user.chain_id) as change:
        yield change


@contextmanager
def _changing(actor: Actor, chain_id: int) -> Iterator[Change]:
    require_whole_account(actor)
    with transaction.atomic():
        change = Change(actor, Chain.objects.select_for_update(no_key=True).get(pk=chain_id))
        yield change
        change.require_event()


@contextmanager
def site_wide_lock() -> Iterator[None]:
    """A transaction that waits for others of its kind, so that "is this name free?" stays true until it ends."""
    with transaction.atomic():
        # On SQLite every transaction already has the database to itself.
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_KEY])
        yield


def free_slug(table: type[Model], name: str, *, default: str) -> str:
    stem = slugify(name)[:60].strip("-_") or default
    taken = {
        *table._default_manager.filter(slug__startswith=stem).values_list("slug", flat=True),
        *_TAKEN_BY_PAGES,
    }
    return next(slug for n in count(1) if (slug := f"{stem}-{n}" if n > 1 else stem) not in taken)
