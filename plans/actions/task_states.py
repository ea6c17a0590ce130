"""What the actions on a task share: its lock, the rules of who may touch it, and the change of its status."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import QuerySet
from django.utils import timezone

from plans.actions.changes import ProjectChange, changing_project
from plans.domain.errors import WrongState
from plans.domain.phrases import listing
from plans.domain.plan import Origin, Status
from plans.models import EventType, Finding, Phase, Project, Role, Task
from plans.queries.access import Actor
from plans.queries.plan_values import get_task
from plans.queries.prepared import prepared
from plans.queries.ready import OPEN, awaited_by


@contextmanager
def working_on(
    actor: Actor, project: Project, key: str, role: Role = Role.MEMBER
) -> Iterator[tuple[ProjectChange, Task]]:
    with changing_project(actor, project, role) as change:
        task = get_task(change.project, key)
        if not change.project.is_approved:
            raise WrongState("The plan is not approved yet. A lead must approve it before work starts.")
        yield change, task


def require_status(task: Task, *allowed: Status) -> None:
    if task.status not in allowed:
        wanted = " or ".join(status.replace("_", " ") for status in allowed)
        raise WrongState(f"{task.key} is {task.status.replace('_', ' ')}. For this it must be {wanted}.")


def require_turn(task: Task) -> None:
    """Its phase has come, and all that it waits for is settled."""
    if awaited := awaited_by(task):
        raise WrongState(f"{task.key} waits for {listing(awaited, most=20)}. Finish that first.")
    if task.phase.status == Phase.Status.PLANNED:
        raise WrongState(
            f"{task.key} is in phase {task.phase.number}, which has not started. Finish the active phase."
        )


def require_holder(actor: Actor, task: Task, claim: str) -> None:
    """Whoever holds a task shows its claim, or is the person who made it."""
    if claim and claim != task.claim:
        raise WrongState(f"That is not the current claim on {task.key}. Leave the task, and claim another.")
    if (
        not claim
        and task.status == Status.IN_PROGRESS
        and task.claimed_by_id
        and task.claimed_by != actor.user
    ):
        raise WrongState(f"{task.key} is held by {task.holder}. Ask them, or a lead, to release it.")


def set_status(
    change: ProjectChange, task: Task, status: Status, event: EventType, reason: str = "", **details: object
) -> None:
    """Saves the task. Its sub-tasks and its findings end with it."""
    before, task.status = task.status, status
    if status is not Status.IN_PROGRESS:  # Whoever takes it next is told why the last try ended.
        task.note, task.claim_expires_at = reason, None
    if status is not Status.BLOCKED:
        task.held_by = None
    task.finished_at = timezone.now() if status.settled else None
    task.save(update_fields=Task.PROGRESS_FIELDS)
    if status.settled:
        _settle_subtasks(task)
        _close_findings(task)
    change.record(event, task, before={"status": before}, after={"status": status, **details}, reason=reason)


def reopen(change: ProjectChange, task: Task, reason: str) -> None:
    """The sub-tasks and findings that ended with it come back with it."""
    if task.finished_at:
        task.subtasks.filter(finished_at=task.finished_at).update(status=Status.TODO, finished_at=None)
        task.findings.filter(closed_at=task.finished_at).update(
            state=Finding.State.OPEN, closed_at=None, reason=""
        )
    task.claim = task.commit = ""
    set_status(change, task, Status.TODO, EventType.TASK_REOPENED, reason)


def mark_finding(change: ProjectChange, finding: Finding, state: Finding.State, reason: str) -> None:
    finding.state, finding.reason, finding.closed_at = state, reason, timezone.now()
    finding.save(update_fields=["state", "reason", "closed_at"])
    event = EventType.FINDING_DISMISSED if state == Finding.State.DISMISSED else EventType.FINDING_CLOSED
    change.record(event, finding.pk, after={"state": state, "title": finding.title}, reason=reason)


def _settle_subtasks(task: Task) -> None:
    under = [
        each for each in _open_subtasks(task.parent_id or task.pk) if each.key.startswith(f"{task.key}.")
    ]
    if task.status == Status.DONE:
        if held := [each.key for each in under if each.status == Status.BLOCKED]:
            raise WrongState(f"{listing(held)} is on hold, so {task.key} is not done. Lift the hold first.")
        # A step that takes a person is not done because an agent has finished the rest.
        under = [each for each in under if task.manual or not each.manual]
    if under:
        Task.objects.filter(pk__in=[each.pk for each in under]).update(
            status=task.status, finished_at=task.finished_at
        )


def _close_findings(task: Task) -> None:
    if task.origin == Origin.FINDING:
        state = Finding.State.FIXED if task.status == Status.DONE else Finding.State.DISMISSED
        task.findings.filter(state=Finding.State.OPEN).update(
            state=state, reason=task.note, closed_at=task.finished_at
        )


@prepared
def _open_subtasks(top: int) -> QuerySet[Task]:
    return Task.objects.filter(parent=top, status__in=OPEN).order_by()
