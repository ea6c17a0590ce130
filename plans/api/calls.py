"""A run's calls, and the answers that a coding agent relays to them."""

import json
from datetime import datetime
from typing import Any

from ninja import Field, Query, Router, Schema

from plans.actions.run_control import answer_call
from plans.api.auth import Request, project_of
from plans.api.paging import Page, Window
from plans.queries.runs import get_run, waiting_calls

router = Router(tags=["Runs"])
CALLS = "/projects/{slug:slug}/runs/{int:run_id}/calls"


class CallFilter(Window):
    waiting: bool = Field(default=False, description="Only those that wait for a relayed answer.")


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


class Relayed(Schema):
    answer: dict[str, Any] | str = Field(description="An object that fits the call's `schema`.")


class RelayedOut(Schema):
    waiting: list[str] = Field(description="The calls still to answer. With none, the run goes on.")


@router.get(CALLS, response=Page[CallOut], by_alias=True)
def list_calls(request: Request, slug: str, run_id: int, where: Query[CallFilter]) -> object:
    run = get_run(project_of(request, slug), run_id)
    return where.page(waiting_calls(run) if where.waiting else run.calls.all())


@router.post(CALLS + "/{name}/answer", response=RelayedOut)
def answer(request: Request, slug: str, run_id: int, name: str, body: Relayed) -> object:
    text = body.answer if isinstance(body.answer, str) else json.dumps(body.answer, ensure_ascii=False)
    run = get_run(project_of(request, slug), run_id)
    answer_call(request.auth, run, name, text)
    return {"waiting": list(run.calls.filter(answered_at=None).values_list("name", flat=True))}
