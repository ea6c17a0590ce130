from datetime import datetime
from typing import Any

from ninja import Query, Router, Schema

from plans.api.auth import Request, project_of
from plans.api.paging import Page, Window
from plans.queries.history import events_of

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


@router.get("/projects/{slug:slug}/events", response=Page[EventOut])
def list_events(request: Request, slug: str, window: Query[Window]) -> object:
    """Newest first."""
    return window.page(events_of(project_of(request, slug)))
