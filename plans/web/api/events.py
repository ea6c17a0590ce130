"""Routes for the audit history."""

from datetime import datetime
from typing import Any, Literal

from django.http.response import HttpResponseBase
from ninja import Field, Query, Router, Schema

from plans.queries.history import events_of
from plans.web.api.requests import Page, Request, Window, project_of
from plans.web.files import history_download

router = Router(tags=["History"])


class EventOut(Schema):
    number: int
    at: datetime
    actor: str
    via: str
    action: str
    target: str
    before: dict[str, Any] | None
    after: dict[str, Any] | None
    reason: str
    sentence: str
    hash: str


class EventFilter(Schema):
    actor: str = ""
    task: str = ""
    kind: str = Field(default="", description="An action, or the part of one before its dot: `task`, say.")


@router.get("/projects/{slug:slug}/events", response=Page[EventOut])
def list_events(request: Request, slug: str, where: Query[EventFilter], window: Query[Window]) -> object:
    """Newest first."""
    return window.page(events_of(project_of(request, slug), **where.dict()))


@router.get("/projects/{slug:slug}/events/export")
def export_events(
    request: Request, slug: str, where: Query[EventFilter], format: Literal["csv", "jsonl"] = "jsonl"
) -> HttpResponseBase:
    """All of them, oldest first."""
    return history_download(events_of(project_of(request, slug), **where.dict()), format, name=slug)
