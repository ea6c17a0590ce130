"""Working a plan: reading tasks, claiming them, and saying how they went."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial

import ninja
from django.http import HttpResponse
from ninja import Field, Query, Router, Schema

from plans.actions import tasks as task_actions
from plans.actions.edits import as_seen
from plans.actions.proposals import propose_work
from plans.actions.questions import answer_about_task, ask_about_task
from plans.domain.brief import Brief
from plans.domain.design import source_of
from plans.domain.plan import Status
from plans.domain.proof import CommandResult, Proof
from plans.domain.repository import branch_name
from plans.domain.terms import change_between, digest_of, terms_of
from plans.models import Project, Task
from plans.queries.access import get_project
from plans.queries.briefs import brief_of, review_brief_of
from plans.queries.phases import why_nothing_is_ready
from plans.queries.tasks import given_briefs, held_files, ready_in, worked_to
from plans.store.loading import get_task
from plans.text.phrases import excerpt
from plans.text.secrets import masked_copy
from plans.web.api.requests import Page, Request, Window, project_of
from plans.web.api.task_data import TaskOut, task_data, tasks_data
from plans.web.api.waiting import LONGEST_WAIT, claim_within

router = Router(tags=["Tasks"])
TASKS = "/projects/{slug:slug}/tasks"
TASK = TASKS + "/{task_id}"


class TaskFilter(Window):
    ready: bool = Field(
        default=False, description="Only those that can be claimed now, in the order of claims."
    )
    status: Status | None = None
    needs_check: bool = Field(default=False, description="Only those whose merge commit has had no proof.")
    phase: int | None = Field(default=None, ge=0, le=999_999)


class Claimer(Schema):
    agent: str = Field(default="agent", description="A name for the history and the board.")


class NextClaim(Claimer):
    pull_requests: bool = Field(
        default=False,
        description="The agent can push to a builder's pull request, and takes up requested changes.",
    )
    wait: float = Field(
        default=0,
        ge=0,
        allow_inf_nan=False,
        description=f"Seconds to wait for a task, cut to {LONGEST_WAIT}. The answer may come sooner.",
    )


class AsRead(Schema):
    version: str = Field(
        default="",
        description="The task's or the project's, as last read. If the task has changed since, the answer is 409.",
    )


class Claim(Claimer, AsRead):
    pass


class Surroundings(Schema):
    held_files: list[str] = Field(description="The files of other tasks in progress. Leave them alone.")
    timeout_seconds: int = Field(description="How long an agent has for one try.")
    branch: str = Field(description="The project's, where finished work goes.")
    last_failure: str = Field(description="Why the last try failed, if it did.")


class DesignLine(Schema):
    id: str
    source: str = Field(description="Its document and lines.")
    text: str


class ClaimOut(Surroundings):
    claim: str = Field(description="Send it with each later call about this task.")
    expires_at: datetime | None
    task: TaskOut
    brief: str = Field(description="All that is needed to do the task, as Markdown.")
    brief_digest: str = Field(description="Names this brief. Progress and new ids leave it as it is.")
    gates: list[str] = Field(description="The commands that must exit 0, with those of its sub-tasks.")
    files: list[str] = Field(description="The files that it writes, with those of its sub-tasks.")

    criteria: list[str] = Field(description="When it is done, with those of its sub-tasks.")
    design: list[DesignLine] = Field(description="The elements that it covers.")
    requested_changes: list[str] = Field(description="What its pull request's reviews ask of this claim.")


class Briefed(Surroundings):
    brief_gates: list[str] = Field(description="As a claim's `gates`.")
    brief_files: list[str] = Field(description="As a claim's `files`.")


class Heartbeat(Schema):
    claim: str = ""
    brief_digest: str = Field(
        default="", description="The brief being worked to. By default, the claim's own."
    )
    log: str = Field(default="", max_length=200_000, description="The end of the agent's output so far.")


class HeartbeatOut(TaskOut, Briefed):
    brief_changed: bool
    brief_changes: list[str] = Field(description="What differs from the brief being worked to, a line each.")
    brief: str | None = Field(description="The new brief, if it has changed.")
    brief_digest: str = Field(description="Names the brief as it is now.")


class Say(AsRead):
    claim: str = ""
    reason: str = ""


class CommandIn(Schema):
    command: str = Field(max_length=10_000)
    exit: int = Field(strict=True, ge=-(2**32), le=2**32)
    seconds: float = Field(default=0, ge=0, allow_inf_nan=False)
    failed_before: bool = Field(
        default=False, description="It failed in the same way before the task. This excuses no gate."
    )


class ProofIn(Schema):
    commit: str = Field(default="", description="Its full hash.")
    branch: str = Field(default="", description="The branch that the commit was seen on.")
    files: list[str] = Field(default=[], max_length=5000)
    commands: list[CommandIn] = Field(default=[], max_length=200, description="What ran at that commit.")

    def as_value(self) -> Proof:
        commands = tuple(CommandResult(**each.dict()) for each in self.commands)
        return Proof(commit=self.commit, branch=self.branch, files=tuple(self.files), commands=commands)


class Completion(AsRead):
    claim: str = ""
    brief_digest: str = Field(
        default="", description="The brief that the work was done to. By default, the claim's own."
    )
    commit: str = ""
    note: str = ""
    files_changed: list[str] = Field(default=[], max_length=5000)
    proof: ProofIn | None = Field(default=None, description="With one that holds, the task is verified.")


class CompletedOut(TaskOut):
    retest: list[str] = Field(description="Finished tasks that write the same files. Run their tests again.")
    files_outside: list[str] = Field(description="Changed files that are not among the task's own.")
    follow_up: str | None = Field(
        description="The task that takes what changed, after work to an earlier brief."
    )


class BriefedTask(TaskOut, Briefed):
    brief: str
    brief_digest: str


class Assignment(AsRead):
    assignee: str = Field(description="A member's address, or empty for nobody.")


class Comment(Schema):
    text: str


class Asking(Schema):
    claim: str = ""
    question: str


class Answer(AsRead):
    answer: str


class Proposal(Schema):
    claim: str = ""
    title: str
    detail: str = ""


class ProposalOut(Schema):
    finding: int = Field(description="Promote it to make a task, or dismiss it.")


@router.get(TASKS, response=Page[TaskOut])
def list_tasks(request: Request, slug: str, where: Query[TaskFilter]) -> object:
    project = project_of(request, slug)
    tasks = ready_in(project) if where.ready else project.tasks.all()
    if where.status:
        tasks = tasks.filter(status=where.status)
    if where.needs_check:
        tasks = tasks.filter(pull_link__needs_check=True, verified=False)
    if where.phase is not None:
        tasks = tasks.filter(phase__number=where.phase)
    return {"items": tasks_data(where.on(tasks)), "count": tasks.count()}


@router.post(f"{TASKS}/claim", response={200: ClaimOut, 204: None})
def claim_next(request: Request, slug: str, body: NextClaim = NextClaim()) -> object:
    """Takes the next ready task. With 204, the `Planner-Reason` header says why there is none, and what to do."""
    project = get_project(request.auth, slug, whole=False)
    take = partial(
        task_actions.claim_next, request.auth, project, body.agent, pull_requests=body.pull_requests
    )
    if task := claim_within(request, project, take, body.wait):
        return _claimed(task)
    # The reason quotes reports, and a header holds one line of ASCII.
    reason = excerpt(why_nothing_is_ready(project_of(request, slug)), 2000).replace("…", "...")
    return HttpResponse(status=204, headers={"Planner-Reason": reason.encode("unicode_escape").decode()})


@router.get(TASK, response=BriefedTask)
def read_task(request: Request, slug: str, task_id: str) -> object:
    task = get_task(project_of(request, slug), task_id)
    brief = brief_of(task)
    told = {"brief": brief.markdown(), "brief_digest": digest_of(terms_of(brief))}
    return task_data(task) | _surroundings(task, brief) | told


@router.post(f"{TASK}/claim", response=ClaimOut)
def claim(request: Request, slug: str, task_id: str, body: Claim = Claim()) -> object:
    """Takes this task, if it is ready. With an empty `agent`, the claim is a person's and never expires."""
    with _as_read(request, slug, task_id, body.version) as project:
        task = task_actions.claim_task(request.auth, project, task_id, body.agent)
    return _claimed(task)


@router.post(f"{TASK}/complete", response=CompletedOut)
def complete(request: Request, slug: str, task_id: str, body: Completion = Completion()) -> object:
    with _as_read(request, slug, task_id, body.version, body.claim, completing=True) as project:
        said = body.dict(exclude={"version", "proof"})
        proof = body.proof.as_value() if body.proof else None
        done = task_actions.complete_task(request.auth, project, task_id, proof=proof, **said)
    follow_up = done.follow_up and done.follow_up.key
    events = {done.task.pk: done.event} if done.event else None
    return task_data(done.task, done.around, events) | done.impact._asdict() | {"follow_up": follow_up}


@router.post(f"{TASK}/heartbeat", response=HeartbeatOut)
def heartbeat(request: Request, slug: str, task_id: str, body: Heartbeat = Heartbeat()) -> object:
    """Starts the claim's lease again, and says whether the brief has changed."""
    task = task_actions.renew_claim(request.auth, project_of(request, slug), task_id, body.claim, body.log)
    brief = brief_of(task, task.around)
    now = terms_of(brief)
    changes = change_between(worked_to(given_briefs(task), now, body.brief_digest), now).lines
    return {
        **task_data(task, task.around),
        **_surroundings(task, brief),
        "brief_changed": bool(changes),
        "brief_changes": changes,
        "brief": brief.markdown() if changes else None,
        "brief_digest": digest_of(now),
    }


@router.post(f"{TASK}/fail", response=TaskOut)
def fail(request: Request, slug: str, task_id: str, body: Say = Say()) -> object:
    """Frees the task for another try, until its retries are spent."""
    with _as_read(request, slug, task_id, body.version, body.claim) as project:
        task = task_actions.fail_task(request.auth, project, task_id, body.claim, body.reason)
    return task_data(task)


@router.post(f"{TASK}/release", response=TaskOut)
def release(request: Request, slug: str, task_id: str, body: Say = Say()) -> object:
    """Gives the task back without spending a retry."""
    with _as_read(request, slug, task_id, body.version, body.claim) as project:
        task = task_actions.release_task(request.auth, project, task_id, body.claim, body.reason)
    return task_data(task)


@router.post(f"{TASK}/retry", response=TaskOut)
def retry(request: Request, slug: str, task_id: str, body: Say = Say()) -> object:
    """Puts a failed task back, or lifts a hold."""
    with _as_read(request, slug, task_id, body.version) as project:
        task = task_actions.retry_task(request.auth, project, task_id, body.reason)
    return task_data(task)


@router.post(f"{TASK}/skip", response=TaskOut)
def skip(request: Request, slug: str, task_id: str, body: Say = Say()) -> object:
    project = project_of(request, slug)
    return task_data(task_actions.skip_task(request.auth, project, task_id, body.reason, body.version))


@router.post(f"{TASK}/block", response=TaskOut)
def block(request: Request, slug: str, task_id: str, body: Say) -> object:
    with _as_read(request, slug, task_id, body.version) as project:
        task = task_actions.block_task(request.auth, project, task_id, body.reason)
    return task_data(task)


@router.post(f"{TASK}/reopen", response=TaskOut)
def reopen(request: Request, slug: str, task_id: str, body: Say = Say()) -> object:
    """Takes back a tick, while nothing has been built on it."""
    project = project_of(request, slug)
    return task_data(task_actions.reopen_task(request.auth, project, task_id, body.reason, body.version))


@router.post(f"{TASK}/assign", response=TaskOut)
def assign(request: Request, slug: str, task_id: str, body: Assignment) -> object:
    with _as_read(request, slug, task_id, body.version) as project:
        task = task_actions.assign_task(request.auth, project, task_id, body.assignee)
    return task_data(task)


@router.post(f"{TASK}/comments", response={201: Comment})
def comment(request: Request, slug: str, task_id: str, body: Comment) -> object:
    """Comments are events: read them with `GET events?task=ID`."""
    task_actions.comment_on_task(request.auth, project_of(request, slug), task_id, body.text)
    return ninja.Status(201, body)


@router.post(f"{TASK}/ask", response=TaskOut)
def ask(request: Request, slug: str, task_id: str, body: Asking) -> object:
    """Ends the claim, tells the leads, and holds the task until the question is answered."""
    return task_data(
        ask_about_task(request.auth, project_of(request, slug), task_id, body.question, body.claim)
    )


@router.post(f"{TASK}/answer", response=TaskOut)
def answer(request: Request, slug: str, task_id: str, body: Answer) -> object:
    """Lifts the hold. The next brief has the question and this answer."""
    with _as_read(request, slug, task_id, body.version) as project:
        task = answer_about_task(request.auth, project, task_id, body.answer)
    return task_data(task)


@router.post(f"{TASK}/propose", response=ProposalOut)
def propose(request: Request, slug: str, task_id: str, body: Proposal) -> object:
    """Records work that the builder came across, as a finding that holds nothing up."""
    project = project_of(request, slug)
    return {"finding": propose_work(request.auth, project, task_id, body.title, body.detail, body.claim).pk}


@router.get("/projects/{slug:slug}/phases/{int:number}/review-brief")
def read_review_brief(request: Request, slug: str, number: int) -> HttpResponse:
    """The phase's tasks, criteria and lines of the design, as Markdown, for whoever reviews its work."""
    text = review_brief_of(project_of(request, slug), number)
    return HttpResponse(text, content_type="text/markdown; charset=utf-8")


@contextmanager
def _as_read(
    request: Request, slug: str, task_id: str, version: str, claim: str = "", *, completing: bool = False
) -> Iterator[Project]:
    """A claim already names the work that its sender knows, and the action checks that."""
    project = get_project(request.auth, slug, whole=False)
    if claim or not version:
        yield project
        return
    with as_seen(request.auth, project, version) as since:
        since.require_task(task_id, completing=completing)
        yield project


def _claimed(task: Task) -> dict[str, object]:
    brief = brief_of(task, task.around)
    review = brief.handover.review
    events = {task.pk: task.project.chain.length}  # The claim is the last event that this request saw.
    return {
        **_surroundings(task, brief),
        "gates": brief.gates,
        "files": brief.files,
        "criteria": brief.criteria,
        "design": [{"id": each.id, "source": source_of(each), "text": each.text} for each in brief.design],
        "requested_changes": [each.text for each in review.requests if not each.is_answered]
        if review
        else [],
        "claim": task.claim,
        "expires_at": task.claim_expires_at,
        "task": masked_copy(task_data(task, task.around, events)),
        "brief": brief.markdown(),
        "brief_digest": next(iter(given_briefs(task))),
    }


def _surroundings(task: Task, brief: Brief) -> dict[str, object]:
    return {
        "brief_gates": brief.gates,
        "brief_files": brief.files,
        "held_files": held_files(task),
        "timeout_seconds": task.project.timeout_seconds,
        "branch": branch_name(task.project.branch),
        "last_failure": brief.handover.last_failure,
    }
