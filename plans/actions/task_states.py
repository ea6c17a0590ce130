"""What the actions on a task share: who may touch it, the change of its status, and what becomes of its findings."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from plans.actions.changes import (
    Overtaken,
    ProjectChange,
    Result,
    changing_as_read,
    changing_project,
    reading,
    retried,
)
from plans.domain.findings import FindingKind
from plans.domain.plan import Plan, Status
from plans.domain.pull_requests import PullState
from plans.errors import WrongState
from plans.models import EventType, Finding, Phase, Project, Role, Task, Via
from plans.queries.access import Actor, role_in
from plans.queries.pull_requests import holding_link
from plans.queries.tasks import BRIEFS, awaited_by, current_terms
from plans.store.assessment import assessment_writes
from plans.store.loading import get_task, load_plan, with_subtasks
from plans.text.cleaning import plain_output
from plans.text.phrases import listing

# How a refusal says each status, and what makes such a task one to do again.
_STANDINGS = {
    Status.TODO: ("is waiting to be started", ""),
    Status.IN_PROGRESS: ("is in progress", "Its holder or a lead can release it."),
    Status.BLOCKED: ("is on hold", "Lift the hold first."),
    Status.FAILED: ("has failed", "Retry it first."),
    Status.DONE: ("is done", "If work is left, reopen it."),
    Status.SKIPPED: ("was skipped", "A lead can reopen it."),
}

_reassessing = ContextVar("reassessing", default=False)


@contextmanager
def working_on(
    actor: Actor, project: Project, key: str, role: Role = Role.MEMBER
) -> Iterator[tuple[ProjectChange, Task]]:
    with changing_project(actor, project, role) as change:
        task = get_task(change.project, key)
        _require_approved(change.project)
        yield change, task


@retried
def reassessed(actor: Actor, project: Project, keys: Collection[str], work: Callable[[], Result]) -> Result:
    """Runs actions that skip or reopen these tasks, and stores what the checks then say of the plan's coverage.

    The checks take too long to run under the lock. So `work` is first rehearsed and rolled back, to learn which
    statuses it leads to. Calls inside `work` leave the checks to this one, so that many tasks cost one check.
    """
    if _reassessing.get():
        return work()
    with changing_project(actor, project) as change:
        _, statuses = _outcome_of(work, change.project, keys)
        change.nothing_changed()
        transaction.set_rollback(True)
    with reading(actor, project) as read:
        plan = load_plan(read)
        tasks = tuple(replace(t, status=statuses[t.id]) if t.id in statuses else t for t in plan.tasks)
        assessment = assessment_writes(read, replace(plan, tasks=tasks))
    with changing_as_read(actor, read, statuses) as change:
        result, now = _outcome_of(work, change.project, keys)
        if now != statuses:
            raise Overtaken
        assessment.run(change.project)
        change.nothing_changed()  # The actions in `work` have recorded their own events.
    return result


def _outcome_of(
    work: Callable[[], Result], project: Project, keys: Collection[str]
) -> tuple[Result, dict[str, Status]]:
    """Its result, and then the status of every task in the families of these."""
    token = _reassessing.set(True)
    try:
        result = work()
    finally:
        _reassessing.reset(token)
    rows = [get_task(project, key) for key in keys]
    return result, {task.id: task.status for task in with_subtasks([row.parent or row for row in rows])}


def _require_approved(project: Project) -> None:
    if not project.is_approved:
        raise WrongState("The plan is not approved yet. A lead must approve it before work starts.")


def require_status(task: Task, *allowed: Status, so: str) -> None:
    """`so` ends the refusal: "P1.1.1 is on hold, so it cannot be claimed"."""
    if task.status not in allowed:
        standing, way_back = _STANDINGS[Status(task.status)]
        advice = way_back if Status.TODO in allowed else ""
        raise WrongState(f"{task.key} {standing}, so {so}. {advice}".strip())


def require_turn(task: Task) -> None:
    """Its phase has come, and all that it waits for is settled."""
    if awaited := awaited_by(task):
        raise WrongState(f"{task.key} waits for {listing(awaited, most=20)}, which must be done first.")
    if task.phase.status == Phase.Status.PLANNED:
        raise WrongState(
            f"{task.key} is in phase {task.phase.number}, which has not started. Finish the active phase."
        )


def require_holder(actor: Actor, task: Task, claim: str) -> None:
    """Whoever holds a task shows its claim, or is the person who made it."""
    if claim and claim != task.claim:
        raise WrongState(f"That is not the current claim on {task.key}. Leave the task, and claim another.")
    if not claim and task.awaits_merge and not (task.claimed_by_id and task.claimed_by == actor.user):
        raise WrongState(
            f"{task.key} waits for its pull request. Merge or close that, or ask a lead to release it."
        )
    if (
        not claim
        and task.status == Status.IN_PROGRESS
        and task.claimed_by_id
        and task.claimed_by != actor.user
    ):
        raise WrongState(f"{task.key} is held by {task.holder}. Ask them, or a lead, to release it.")


def require_assignee(actor: Actor, task: Task, *, or_lead: bool = False) -> None:
    """An assigned task is its assignee's to take. Whoever already holds it may still finish it.

    `or_lead` lets a lead act in person. A lead's token does not count, since an agent may hold it.
    """
    top = task.parent or task
    assignee = task.assignee_id or top.assignee_id
    if not actor.user or assignee in {None, actor.user.pk}:
        return
    is_holder = top.claimed_by_id == actor.user.pk if top.awaits_merge else top.claimed_by_id
    if top.status == Status.IN_PROGRESS and is_holder:
        return
    if or_lead and actor.via != Via.API and role_in(actor, task.project.team_id) == Role.LEAD:
        return
    raise WrongState(
        f"{task.key} is assigned to {task.assignee or top.assignee}. Leave it to them, or have it assigned again."
    )


def set_status(
    change: ProjectChange, task: Task, status: Status, event: EventType, reason: str = "", **details: object
) -> None:
    """Saves the task. Its sub-tasks and its findings end with it.

    A task that has a pull request does not go back to be done anew. Asked for `TODO`, it waits for that instead.
    """
    before, task.status, reason = task.status, status, plain_output(reason)
    task.log = ""
    if status is not Status.DONE:
        task.verified, task.proof = False, {}
    if status is not Status.IN_PROGRESS:  # Whoever takes it next is told why the last try ended.
        task.note, task.claim_expires_at = reason, None
    if status is not Status.BLOCKED:
        task.held_by, task.question = None, ""
    if status.settled or not task.claim:
        task.briefs = []
    task.awaits_merge = status is Status.TODO and bool(task.pull_link_id) and not task.parent_id
    if task.awaits_merge:
        task.status = status = Status.IN_PROGRESS
        if not task.claim:
            task.claimed_by, task.agent = None, ""
    if status is Status.DONE and task.pull_link_id:
        task.pull_links.filter(pull_request__state=PullState.MERGED).update(active=False, problem="")
    task.finished_at = timezone.now() if status.settled else None
    task.save(update_fields=Task.PROGRESS_FIELDS)
    if status.settled:
        _settle_subtasks(task)
        settle_findings(change, task)
    change.record(event, task, before={"status": before}, after={"status": status, **details}, reason=reason)


def reopen(change: ProjectChange, task: Task, reason: str) -> None:
    """The sub-tasks and findings that ended with it come back with it, and so does a question that is still open."""
    if task.finished_at:
        _ended_with(task).update(status=Status.TODO, finished_at=None)
        reopen_findings(change, task)
    task.claim = task.commit = ""
    task.pull_link = holding_link(task)
    said = (
        task.events.filter(action__in=[EventType.TASK_ASKED, EventType.TASK_ANSWERED])
        .order_by("number")
        .last()
    )
    task.question = said.reason if said and said.action == EventType.TASK_ASKED else ""
    set_status(
        change, task, Status.BLOCKED if task.question else Status.TODO, EventType.TASK_REOPENED, reason
    )


def _ended_with(task: Task) -> QuerySet[Task]:
    return task.subtasks.filter(finished_at=task.finished_at) if task.finished_at else task.subtasks.none()


def record_missing_briefs(project: Project) -> None:
    """A claim made by Planner 0.1.0 has no brief on record. It gets one before the plan next changes."""
    claimed = project.tasks.filter(status__in=Status.workable()).exclude(claim="")
    if tasks := list(claimed.filter(briefs=[])):
        terms = current_terms(project, tasks)
        for task in tasks:
            task.briefs = BRIEFS.dump_python([terms[task.pk]], mode="json")
        Task.objects.bulk_update(tasks, ["briefs"])


def _open_steps(task: Task) -> list[Task]:
    family = Task.objects.filter(parent=task.parent_id or task.pk, status__in=Status.unsettled()).order_by()
    return [each for each in family.only("key", "status", "manual") if each.key.startswith(f"{task.key}.")]


def _settle_subtasks(task: Task) -> None:
    under = _open_steps(task)
    if task.status == Status.DONE:
        if held := [each.key for each in under if each.status == Status.BLOCKED]:
            raise WrongState(f"{task.key} cannot be done with {listing(held)} on hold. Lift the hold first.")
        # A step that takes a person is not done because an agent has finished the rest.
        under = [each for each in under if task.manual or not each.manual]
    if under:
        Task.objects.filter(pk__in=[each.pk for each in under]).update(
            status=task.status, finished_at=task.finished_at
        )


def settle_findings(change: ProjectChange, task: Task) -> None:
    """Call it once the task is saved as done or skipped.

    Skipping a fix mends nothing, and only a run can show that a test passes, so those findings stay open.
    """
    if task.status == Status.DONE:
        task.findings.filter(state=Finding.State.OPEN).exclude(kind=FindingKind.TEST_FAILURE).update(
            state=Finding.State.FIXED, reason=task.note, closed_at=task.finished_at, closed_with_task=True
        )


def reopen_findings(change: ProjectChange, task: Task) -> None:
    """Call it before the task is reopened."""
    task.findings.filter(closed_with_task=True, repeat=None).update(
        state=Finding.State.OPEN, closed_at=None, reason="", closed_with_task=False
    )


def move_findings(project: Project, keys: Sequence[str], into: str) -> None:
    """Call it before the merged plan is stored."""
    project.findings.filter(task__key__in=keys, state=Finding.State.OPEN).update(
        task=project.tasks.get(key=into)
    )


def release_findings(change: ProjectChange, plan: Plan, reason: str) -> None:
    """Call it before `plan` is stored. The findings of a task that it no longer has stay open, and say why."""
    kept = {id_ for task in plan.tasks for id_ in (task.id, *task.former_ids)}
    still_open = change.project.findings.filter(state=Finding.State.OPEN).exclude(task=None)
    for key in set(still_open.values_list("task__key", flat=True)) - kept:
        still_open.filter(task__key=key).update(reason=f"Its task, {key}, was removed. {reason}".strip())


def mark_finding(change: ProjectChange, finding: Finding, state: Finding.State, reason: str) -> None:
    finding.state, finding.reason, finding.closed_at = state, reason, timezone.now()
    finding.closed_with_task = False
    finding.save(update_fields=["state", "reason", "closed_at", "closed_with_task"])
    event = EventType.FINDING_DISMISSED if state == Finding.State.DISMISSED else EventType.FINDING_CLOSED
    change.record(event, finding.pk, after={"state": state, "title": finding.title}, reason=reason)
