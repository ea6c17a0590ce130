from datetime import datetime

from ninja import Field, Query, Router, Schema, Status

from plans.actions.run_control import cancel_run, resume_run
from plans.actions.runs import start_challenge, start_revision, start_run, start_split
from plans.api.auth import Request, project_of
from plans.api.paging import Page, Window
from plans.domain.plan import Engine
from plans.models import Run
from plans.queries.runs import get_run, usage_of

router = Router(tags=["Runs"])


class NewRun(Schema):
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


@router.get("/projects/{slug:slug}/runs", response=Page[RunSummary])
def list_runs(request: Request, slug: str, window: Query[Window]) -> object:
    return window.page(project_of(request, slug).runs.all())


@router.post("/projects/{slug:slug}/runs", response={202: RunOut})
def add_run(request: Request, slug: str, body: NewRun = NewRun()) -> object:
    """Plans the design as it now stands, in the background."""
    return Status(202, start_run(request.auth, project_of(request, slug), body.engine, afresh=body.afresh))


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
def propose_split(request: Request, slug: str, task_id: str, body: Revision = Revision()) -> object:
    """A model proposes a draft in which the task is split."""
    return Status(
        202, start_split(request.auth, project_of(request, slug), task_id, body.instruction, body.engine)
    )
