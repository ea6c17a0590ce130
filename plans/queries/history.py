"""Reads the audit history."""

from collections.abc import Iterator
from functools import reduce
from operator import or_

from django.db.models import F, Q, QuerySet

from plans.models import Chain, Event, EventType, Project, Team, User


def events_of(project: Project, *, actor: str = "", task: str = "", kind: str = "") -> QuerySet[Event]:
    """Newest first. `kind` is an action, or the part of one before its dot."""
    events = Event.objects.filter(chain=project.chain_id)
    if task:
        # By its row too, so that a task's history follows it through a move.
        rows = project.tasks.filter(Q(key=task) | Q(former_ids__key=task)).values_list("pk", flat=True)
        found = list(rows)
        if not found and (removal := removal_of(project, task)) and removal.task_id:
            found = [removal.task_id]
        # Not by the chain too, or the database would read all of it in order.
        events = Event.objects.filter(task__in=found) if found else events.filter(target=task)
    if actor:
        events = events.filter(actor=actor)
    if kind:
        events = events.filter(action__in=_actions_of(kind))
    return events


def removal_of(project: Project, key: str) -> Event | None:
    """The event that removed the last task to have that id, whether then or before a move."""
    events = Event.objects.filter(chain=project.chain_id)
    moved = events.filter(action=EventType.TASK_MOVED, before__id=key).values("task")
    return events.filter(Q(target=key) | Q(task__in=moved), action=EventType.TASK_REMOVED).first()


def last_import(project: Project) -> Event | None:
    """Its `notices` are the import's report. Each action is asked for apart, as in `newest_among`."""
    events = Event.objects.filter(chain=project.chain_id)
    actions = [EventType.PLAN_IMPORTED, EventType.DRAFT_IMPORTED]
    newest = (Q(pk__in=events.filter(action=action).values("pk")[:1]) for action in actions)
    return Event.objects.filter(reduce(or_, newest)).first()


def newest_among(events: QuerySet[Event], kind: str, most: int) -> list[Event]:
    """Asks for each action of the kind apart. Asked for them together, SQLite reads the whole chain in order."""
    each = (Q(pk__in=events.filter(action=action).values("pk")[:most]) for action in _actions_of(kind))
    return list((Event.objects.filter(reduce(or_, each, Q(pk__in=[]))) if kind else events)[:most])


def chains() -> Iterator[tuple[str, Chain]]:
    """Every chain, with the name of what it belongs to."""
    yield from (
        (f"project {each.slug}", each.chain)
        for each in Project.objects.select_related("chain").only("slug", "chain")
    )
    yield from ((f"team {each.name}", each.chain) for each in Team.objects.select_related("chain"))
    yield from ((f"account {each.email}", each.chain) for each in User.objects.select_related("chain"))


def first_break(chain: Chain) -> str | None:
    """Where the chain's events stop matching their hashes, or None if it is whole."""
    expected, previous = 1, ""
    # Events recorded since `chain` was read are not its to vouch for.
    for event in chain.events.filter(number__lte=chain.length).order_by("number").iterator():
        if event.number != expected:
            return f"event {expected} is missing"
        if event.previous_hash != previous or event.hash != event.seal():
            return f"event {expected} was altered"
        expected, previous = expected + 1, event.hash
    if expected <= chain.length:
        return f"event {expected} is missing"
    if previous != chain.head:
        return f"event {chain.length} was altered"
    # One statement, so that an event and the length that counts it are seen together or not at all.
    if stray := chain.events.filter(number__gt=F("chain__length")).last():
        return f"event {stray.number} lies past the end of the chain"
    return None


def _actions_of(kind: str) -> list[EventType]:
    return [action for action in EventType if kind in {action, action.partition(".")[0]}]
