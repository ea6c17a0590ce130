"""Working a plan: reading tasks, claiming them, and saying how they went."""

from datetime import datetime

import ninja
from django.http import HttpResponse
from ninja import Field, Query, Router, Schema

from plans.actions import claims, discussion, progress
from plans.api.auth import Request, project_of
from plans.api.paging import Page, Window
from plans.api.task_data import TaskOut, task_data, tasks_data
from plans.domain.brief import brief_for
from plans.domain.markdown import quote
from plans.domain.plan import Status
from plans.models import Task
from plans.queries.plan_values import get_task, load_brief, plan_around
from plans.queries.ready import ready_in, why_nothing_is_ready

router = Router(tags=["Tasks"])
TASKS = "/projects/{slug:slug}/tasks"
TASK = TASKS + "/{task_id}"


class TaskFilter(Window):
    ready: bool = Field(
        default=False, description="Only those that can be claimed now, in the order of claims."
    )
    status: Status | None = None
    phase: int | None = Field(default=None, ge=0, le=999_999)


class Claimer(Schema):
    agent: str = Field(default="agent", description="A name for the history and the board.")


class ClaimOut(Schema):
    claim: str = Field(description="Send it with each later call about this task.")
    expires_at: datetime | None
    task: TaskOut
    brief: str = Field(description="All that is needed to do the task, as Markdown.")


class Say(Schema):
    claim: str = ""
    reason: str = ""


class Completion(Schema):
    claim: str = ""
    commit: str = ""
    note: str = ""
    files_changed: list[str] = Field(default=[], max_length=5000)


class CompletedOut(TaskOut):
    retest: list[str] = Field(description="Finished tasks that write the same files. Run their tests again.")
    files_outside: list[str] = Field(description="Changed files that are not among the task's own.")


class BriefedTask(TaskOut):
    brief: str


class Assignment(Schema):
    assignee: str = Field(description="A member's address, or empty for nobody.")


class Comment(Schema):
    text: str


@router.get(TASKS, response=Page[TaskOut])
def list_tasks(request: Request, slug: str, where: Query[TaskFilter]) -> object:
    project = project_of(request, slug)
    tasks = ready_in(project) if where.ready else project.tasks.all()
    if where.status:
        tasks = tasks.filter(status=where.status)
    if where.phase is not None:
        tasks = tasks.filter(phase__number=where.phase)
    return {"items": tasks_data(where.on(tasks)), "count": tasks.count()}


@router.post(f"{TASKS}/claim", response={200: ClaimOut, 204: None})
def claim_next(request: Request, slug: str, body: Claimer = Claimer()) -> object:
    """Takes the next ready task. With 204, the `Planner-Reason` header says why there is none, and what to do."""
    project = project_of(request, slug)
    if task := claims.claim_next(request.auth, project, body.agent):
        return _claimed(task)
    return HttpResponse(status=204, headers={"Planner-Reason": why_nothing_is_ready(project)})


@router.get(TASK, response=BriefedTask)
def read_task(request: Request, slug: str, task_id: str) -> object:
    task = get_task(project_of(request, slug), task_id)
    return task_data(task) | {"brief": load_brief(task).markdown()}


@router.post(f"{TASK}/claim", response=ClaimOut)
def claim(request: Request, slug: str, task_id: str, body: Claimer = Claimer()) -> object:
    """Takes this task, if it is ready. With an empty `agent`, the claim is a person's and never expires."""
    return _claimed(claims.claim_task(request.auth, project_of(request, slug), task_id, body.agent))


@router.post(f"{TASK}/complete", response=CompletedOut)
def complete(request: Request, slug: str, task_id: str, body: Completion = Completion()) -> object:
    done = progress.complete_task(request.auth, project_of(request, slug), task_id, **body.dict())
    return task_data(done.task) | done.impact._asdict()


@router.post(f"{TASK}/heartbeat", response=TaskOut)
def heartbeat(request: Request, slug: str, task_id: str, body: Say = Say()) -> object:
    """Starts the claim's lease again."""
    return task_data(claims.renew_claim(request.auth, project_of(request, slug), task_id, body.claim))


@router.post(f"{TASK}/fail", response=TaskOut)
def fail(request: Request, slug: str, task_id: str, body: Say = Say()) -> object:
    """Frees the task for another try, until its retries are spent."""
    return task_data(
        claims.fail_task(request.auth, project_of(request, slug), task_id, body.claim, body.reason)
    )


@router.post(f"{TASK}/release", response=TaskOut)
def release(request: Request, slug: str, task_id: str, body: Say = Say()) -> object:
    """Gives the task back without spending a retry."""
    return task_data(
        claims.release_task(request.auth, project_of(request, slug), task_id, body.claim, body.reason)
    )


@router.post(f"{TASK}/retry", response=TaskOut)
def retry(request: Request, slug: str, task_id: str, body: Say = Say()) -> object:
    """Puts a failed task back, or lifts a hold."""
    return task_data(progress.retry_task(request.auth, project_of(request, slug), task_id, body.reason))


@router.post(f"{TASK}/skip", response=TaskOut)
def skip(request: Request, slug: str, task_id: str, body: Say = Say()) -> object:
    return task_data(progress.skip_task(request.auth, project_of(request, slug), task_id, body.reason))


@router.post(f"{TASK}/block", response=TaskOut)
def block(request: Request, slug: str, task_id: str, body: Say) -> object:
    return task_data(progress.block_task(request.auth, project_of(request, slug), task_id, body.reason))


@router.post(f"{TASK}/reopen", response=TaskOut)
def reopen(request: Request, slug: str, task_id: str, body: Say = Say()) -> object:
    """Takes back a tick, while nothing has been built on it."""
    return task_data(progress.reopen_task(request.auth, project_of(request, slug), task_id, body.reason))


@router.post(f"{TASK}/assign", response=TaskOut)
def assign(request: Request, slug: str, task_id: str, body: Assignment) -> object:
    return task_data(discussion.assign_task(request.auth, project_of(request, slug), task_id, body.assignee))


@router.post(f"{TASK}/comments", response={201: Comment})
def comment(request: Request, slug: str, task_id: str, body: Comment) -> object:
    """Comments are events: read them with `GET events?task=ID`."""
    discussion.comment_on_task(request.auth, project_of(request, slug), task_id, body.text)
    return ninja.Status(201, body)


def _claimed(task: Task) -> dict[str, object]:
    plan = plan_around(task)
    value = plan.tasks_by_id[task.key]
    brief = brief_for(plan, value).markdown()
    if task.note:
        brief += f"\n## Before you\n\n{quote(task.note)}\n"
    return {
        "claim": task.claim,
        "expires_at": task.claim_expires_at,
        "task": task_data(task, plan),
        "brief": brief,
    }
