"""Finishing a task, and the ways round one that cannot be finished."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q

from plans.actions.assessments import reassess
from plans.actions.names import one_line, required_text
from plans.actions.phases import advance
from plans.actions.schema_safety import hold_risky_tasks
from plans.actions.task_states import (
    reopen,
    require_holder,
    require_status,
    require_turn,
    set_status,
    working_on,
)
from plans.domain.errors import WrongState
from plans.domain.phrases import listing
from plans.domain.plan import Status
from plans.models import EventType, Phase, Project, Role, Task
from plans.queries.access import Actor, require_role
from plans.queries.impact import Impact, impact_of_work
from plans.queries.ready import OPEN


@dataclass(frozen=True)
class Completed:
    task: Task
    impact: Impact


def complete_task(
    actor: Actor,
    project: Project,
    key: str,
    *,
    claim: str = "",
    commit: str = "",
    note: str = "",
    files_changed: Sequence[str] = (),
) -> Completed:
    """Sent again with the same claim, it succeeds again, so an agent that lost the answer can simply retry."""
    commit = one_line("The commit", commit, limit=200, required=False)
    with working_on(actor, project, key) as (change, task):
        if task.status == Status.DONE and claim and claim == (task.parent or task).claim:
            change.nothing_changed()
        else:
            require_status(task, Status.TODO, Status.IN_PROGRESS)
            if task.parent:
                require_status(task.parent, Status.TODO, Status.IN_PROGRESS, Status.DONE)
            require_holder(actor, task.parent or task, claim)
            require_turn(task)
            task.commit = commit
            details = {
                "commit": commit,
                "files_changed": list(files_changed),
                "agent": task.agent if claim else "",
            }
            set_status(change, task, Status.DONE, EventType.TASK_COMPLETED, note, **details)
            advance(change, task.phase)
    return Completed(task, impact_of_work(task, files_changed))


def reopen_task(actor: Actor, project: Project, key: str, reason: str = "") -> Task:
    """Takes back a tick that was a mistake, while nothing has been built on it."""
    with working_on(actor, project, key) as (change, task):
        require_status(task, Status.DONE, Status.SKIPPED)
        if task.status == Status.SKIPPED:
            require_role(actor, project.team_id, Role.LEAD)
        if task.parent:
            require_status(task.parent, *OPEN)
        _require_nothing_built_on(task)
        reopen(change, task, reason)
        hold_risky_tasks(change)
        reassess(change.project)
        advance(change)
    return task


def block_task(actor: Actor, project: Project, key: str, reason: str) -> Task:
    reason = required_text("The reason for the hold", reason)
    with working_on(actor, project, key) as (change, task):
        require_status(task, Status.TODO, Status.IN_PROGRESS)
        require_holder(actor, task, "")
        task.claim = ""
        set_status(change, task, Status.BLOCKED, EventType.TASK_BLOCKED, reason)
    return task


def retry_task(actor: Actor, project: Project, key: str, reason: str = "") -> Task:
    """Puts a failed task back with all its retries, or lifts a hold."""
    with working_on(actor, project, key) as (change, task):
        require_status(task, Status.FAILED, Status.BLOCKED)
        if task.held_by_id:
            raise WrongState(f"{task.key} is held. {task.note}")
        task.failures = 0
        set_status(change, task, Status.TODO, EventType.TASK_RETRIED, reason)
        hold_risky_tasks(change)
        task.refresh_from_db()
    return task


def skip_task(actor: Actor, project: Project, key: str, reason: str = "") -> Task:
    """It takes a lead, since what the task covered is then uncovered."""
    with working_on(actor, project, key, Role.LEAD) as (change, task):
        require_status(task, *OPEN)
        set_status(change, task, Status.SKIPPED, EventType.TASK_SKIPPED, reason)
        reassess(change.project)
        advance(change)
    return task


def _require_nothing_built_on(task: Task) -> None:
    if task.phase.status == Phase.Status.COMPLETE and not task.manual:
        raise WrongState(
            f"Phase {task.phase.number} is complete, so {task.key} stays as it is. Add a new task."
        )
    begun = Task.objects.filter(
        project=task.project_id, parent=None, status__in=[Status.IN_PROGRESS, Status.DONE]
    )
    after = Q(waits__on=task)
    if not (task.validates or task.manual or task.parent_id):
        after |= Q(phase=task.phase, validates=True)
    if built := list(begun.filter(after).distinct().values_list("key", flat=True)):
        raise WrongState(f"{listing(built)} went ahead on {task.key}, so it stays as it is. Add a new task.")
