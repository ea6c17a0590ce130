"""Taking a task, keeping it and giving it back. An agent's claim has a lease, and a person's never ends."""

import secrets
from datetime import timedelta

from django.utils import timezone

from plans.actions.changes import ProjectChange, changing_project
from plans.actions.names import one_line
from plans.actions.task_states import require_holder, require_status, require_turn, set_status, working_on
from plans.domain.errors import WrongState
from plans.domain.phrases import listing
from plans.domain.plan import Status
from plans.models import EventType, Project, Role, Task
from plans.queries.access import PLANNER, Actor, role_in
from plans.queries.prepared import first
from plans.queries.ready import current_phase, file_holders, next_ready


def claim_next(actor: Actor, project: Project, agent: str) -> Task | None:
    """The first ready task that is not assigned to somebody else."""
    agent = one_line("The agent's name", agent, limit=100)
    with changing_project(actor, project) as change:
        phase = current_phase(change.project)
        task = phase and first(next_ready(phase.pk, actor.user.pk if actor.user else 0))
        if not task:
            change.nothing_changed()
            return None
        task.project = change.project
        _hand_over(change, task, agent)
    return task


def claim_task(actor: Actor, project: Project, key: str, agent: str = "") -> Task:
    """One task by its id. With no agent, it is a person's."""
    agent = one_line("The agent's name", agent, limit=100, required=False)
    with working_on(actor, project, key) as (change, task):
        if task.parent_id:
            raise WrongState(f"{task.key} goes with its parent. Claim {task.place.top_id}.")
        if task.manual and agent:
            raise WrongState(f"{task.key} is a manual task, for a person to do.")
        require_status(task, Status.TODO)
        require_turn(task)
        if holders := file_holders(task):
            raise WrongState(
                f"{listing(holders)} is in progress and holds a file of {task.key}. Wait for it."
            )
        _hand_over(change, task, agent)
    return task


def renew_claim(actor: Actor, project: Project, key: str, claim: str = "") -> Task:
    with working_on(actor, project, key) as (change, task):
        require_status(task, Status.IN_PROGRESS)
        require_holder(actor, task, claim)
        _start_lease(change.project, task)
        task.save(update_fields=["claim_expires_at"])
        change.nothing_changed()  # A sign of life is not worth a line in the history.
    return task


def release_task(actor: Actor, project: Project, key: str, claim: str = "", reason: str = "") -> Task:
    """Gives a task back without spending a retry. A lead may take it from anyone."""
    with working_on(actor, project, key) as (change, task):
        require_status(task, Status.IN_PROGRESS)
        if claim or role_in(actor, project.team_id) != Role.LEAD:
            require_holder(actor, task, claim)
        task.claim = ""
        set_status(change, task, Status.TODO, EventType.TASK_RELEASED, reason)
    return task


def fail_task(actor: Actor, project: Project, key: str, claim: str = "", reason: str = "") -> Task:
    with working_on(actor, project, key) as (change, task):
        require_status(task, Status.IN_PROGRESS)
        require_holder(actor, task, claim)
        task.claim = ""
        _spend_retry(change, task, EventType.TASK_FAILED, reason)
    return task


def sweep_claims() -> None:
    """Takes tasks back from agents that went silent."""
    expired = Task.objects.filter(status=Status.IN_PROGRESS, claim_expires_at__lte=timezone.now())
    for project in Project.objects.filter(pk__in=expired.values("project")):
        with changing_project(PLANNER, project) as change:
            change.nothing_changed()
            # The claim stays on the row: an agent that was only slow may still complete what nobody else has taken.
            for task in expired.filter(project=project):
                _spend_retry(change, task, EventType.CLAIM_EXPIRED, "Its agent went silent.")


def _hand_over(change: ProjectChange, task: Task, agent: str) -> None:
    task.claim, task.claimed_by, task.agent = secrets.token_hex(16), change.actor.user, agent
    task.started_at = task.started_at or timezone.now()
    _start_lease(change.project, task)
    set_status(change, task, Status.IN_PROGRESS, EventType.TASK_CLAIMED, agent=agent)


def _start_lease(project: Project, task: Task) -> None:
    task.claim_expires_at = timezone.now() + timedelta(seconds=project.claim_seconds) if task.agent else None


def _spend_retry(change: ProjectChange, task: Task, event: EventType, reason: str) -> None:
    task.failures += 1
    status = Status.FAILED if task.failures > change.project.retries else Status.TODO
    set_status(change, task, status, event, reason, agent=task.agent, failures=task.failures)
