"""The one way to change anything: in a transaction, under a lock, with permission, and with an event."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from plans.domain.errors import NotAllowed, NotFound, WrongState
from plans.models import Chain, Event, EventType, Project, Role, Task, Team, User
from plans.queries.access import Actor, require_role, require_whole_account
from plans.queries.prepared import first, prepared

Details = Mapping[str, object]


@dataclass
class Change:
    actor: Actor
    chain: Chain
    accounted_for: bool = field(default=False, init=False)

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
        """Appends an event. Details hold no floats, which a database might not give back exactly."""
        actor, task = by or self.actor, target if isinstance(target, Task) else None
        event = Event(
            chain=self.chain,
            number=self.chain.length + 1,
            at=timezone.now(),
            actor=actor.name,
            user=actor.user,
            via=actor.via,
            action=action,
            target=task.key if task else str(target),
            task=task,
            before=before,
            after=after,
            reason=reason,
            previous_hash=self.chain.head,
        )
        event.hash = event.seal()
        event.save()
        self.chain.length, self.chain.head = event.number, event.hash
        self.chain.save(update_fields=["length", "head"])
        self.accounted_for = True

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
        locked = first(_lock(project.pk))
        if locked is None or actor.only_project_id not in {None, locked.pk}:
            raise NotFound(f"There is no project {project.slug!r} in your teams.")
        require_role(actor, locked.team_id, role)
        if locked.archived and actor.user and not even_archived:
            raise WrongState(f"{locked} is archived. A lead can take it out of the archive.")
        change = ProjectChange(actor, locked.chain, locked)
        yield change
        change.require_event()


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


@prepared
def _lock(project: int) -> QuerySet[Project]:
    return Project.objects.select_related("chain").select_for_update(no_key=True).filter(pk=project)
