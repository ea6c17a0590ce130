"""Runs, their calls, and the answers that a coding agent relays to them."""

import json
from datetime import datetime
from typing import Any

from ninja import Field, Query, Router, Schema, Status

from plans.actions.runs import (
    answer_call,
    cancel_run,
    resume_run,
    start_challenge,
    start_revision,
    start_run,
    start_split,
)
from plans.domain.plan import Engine
from plans.models import Run
from plans.queries.estimates import estimate_of
from plans.queries.runs import get_run, usage_of, waiting_calls
from plans.web.api.requests import Page, Request, Version, Window, project_of

router = Router(tags=["Runs"])

CALLS = "/projects/{slug:slug}/runs/{int:run_id}/calls"


class NewRun(Schema):
    version: Version = ""
    engine: Engine | None = Field(
        default=None, description="By default `model` if one is connected, else `builtin`."
    )
    afresh: bool = Field(
        default=False, description="Ask again, ignoring the answers that earlier runs stored."
    )


class Rework(Schema):
    engine: Engine | None = None


class Revision(Rework):
    instruction: str = ""


class StepOut(Schema):
    name: str
    status: str
    summary: str
    seconds: float


class UsageOut(Schema):
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None = Field(description="In US dollars, where the model's price is known.")


class RunSummary(Schema):
    id: int
    kind: Run.Kind
    status: Run.Status
    engine: Engine
    model: str
    error: str
    created_at: datetime
    finished_at: datetime | None
    seconds: float


class RunOut(RunSummary):
    steps: list[StepOut]
    activity: str
    notices: list[str]
    usage: UsageOut

    @staticmethod
    def resolve_usage(run: Run) -> object:
        return usage_of(run)


class Splitting(Revision):
    version: Version = ""


@router.get("/projects/{slug:slug}/runs", response=Page[RunSummary])
def list_runs(request: Request, slug: str, window: Query[Window]) -> object:
    return window.page(project_of(request, slug).runs.all())


@router.post("/projects/{slug:slug}/runs", response={202: RunOut})
def add_run(request: Request, slug: str, body: NewRun = NewRun()) -> object:
    """Plans the design as it now stands, in the background."""
    project = project_of(request, slug)
    return Status(
        202, start_run(request.auth, project, body.engine, afresh=body.afresh, version=body.version)
    )


@router.get("/projects/{slug:slug}/runs/estimate", response=UsageOut)
def estimate_run(request: Request, slug: str, engine: Engine | None = None) -> object:
    """What planning the whole design is likely to take. A run that plans only what has changed takes less."""
    return estimate_of(project_of(request, slug), engine)


@router.get("/projects/{slug:slug}/runs/{int:run_id}", response=RunOut)
def read_run(request: Request, slug: str, run_id: int) -> object:
    return get_run(project_of(request, slug), run_id)


@router.post("/projects/{slug:slug}/runs/{int:run_id}/cancel", response=RunOut)
def cancel(request: Request, slug: str, run_id: int) -> object:
    return cancel_run(request.auth, get_run(project_of(request, slug), run_id))


@router.post("/projects/{slug:slug}/runs/{int:run_id}/resume", response={202: RunOut})
def resume(request: Request, slug: str, run_id: int) -> object:
    """Runs a failed or cancelled run again. No answered call is made twice."""
    return Status(202, resume_run(request.auth, get_run(project_of(request, slug), run_id)))


@router.post("/projects/{slug:slug}/plan/challenge", response={202: RunOut})
def challenge(request: Request, slug: str, body: Rework = Rework()) -> object:
    """Challenges the plan, or its pending draft, again."""
    return Status(202, start_challenge(request.auth, project_of(request, slug), body.engine))


@router.post("/projects/{slug:slug}/plan/revise", response={202: RunOut})
def revise(request: Request, slug: str, body: Revision) -> object:
    """A model proposes a draft that follows the instruction."""
    return Status(202, start_revision(request.auth, project_of(request, slug), body.instruction, body.engine))


@router.post("/projects/{slug:slug}/tasks/{task_id}/propose-split", response={202: RunOut})
def propose_split(request: Request, slug: str, task_id: str, body: Splitting = Splitting()) -> object:
    """A model proposes a draft in which the task is split."""
    project = project_of(request, slug)
    return Status(
        202, start_split(request.auth, project, task_id, body.instruction, body.engine, body.version)
    )


class CallFilter(Window):
    waiting: bool = Field(default=False, description="Only those that wait for a relayed answer.")


class Relayed(Schema):
    answer: dict[str, Any] | str = Field(description="An object that fits the call's `schema`.")


class RelayedOut(Schema):
    waiting: list[str] = Field(description="The calls still to answer. With none, the run goes on.")


@router.post(CALLS + "/{name}/answer", response=RelayedOut)
def answer(request: Request, slug: str, run_id: int, name: str, body: Relayed) -> object:
    text = body.answer if isinstance(body.answer, str) else json.dumps(body.answer, ensure_ascii=False)
    run = get_run(project_of(request, slug), run_id)
    answer_call(request.auth, run, name, text)
    return {"waiting": list(run.calls.filter(answered_at=None).values_list("name", flat=True))}


class CallOut(Schema):
    name: str
    step: str
    system: str
    prompt: str
    answer_schema: dict[str, Any] = Field(validation_alias="schema", serialization_alias="schema")
    answer: str
    rejection: str = Field(description="Why the last answer could not be used. Answer again.")
    answered_at: datetime | None
    replayed: bool
    model: str
    input_tokens: int
    output_tokens: int
    cost: float | None
    seconds: float


@router.get(CALLS, response=Page[CallOut], by_alias=True)
def list_calls(request: Request, slug: str, run_id: int, where: Query[CallFilter]) -> object:
    run = get_run(project_of(request, slug), run_id)
    return where.page(waiting_calls(run) if where.waiting else run.calls.all())
