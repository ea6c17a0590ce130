"""A team's receivers of notices. No answer holds a receiver's address."""

from datetime import datetime

from ninja import Field, Query, Router, Schema, Status

from plans.actions import receivers
from plans.models import Post, Receiver
from plans.queries.access import get_team
from plans.queries.receivers import get_receiver, receivers_of
from plans.web.api.requests import Page, Request, Window

router = Router(tags=["Chat and webhooks"])
RECEIVERS = "/teams/{slug:team_slug}/receivers"
RECEIVER = f"{RECEIVERS}/{{int:receiver_id}}"


class Named(Schema):
    name: str
    kind: Receiver.Kind


class NewReceiver(Named):
    url: str = Field(description="It is stored encrypted, and cannot be read again.")


class ReceiverOut(Named):
    id: int
    added_by: str
    created_at: datetime


class AddedOut(ReceiverOut):
    secret: str = Field(description="What a webhook's posts are signed with. It cannot be read again.")


class PostOut(Schema):
    id: str = Field(alias="message_id", description="As in its `webhook-id` header.")
    subject: str
    status: Post.Status
    attempts: int
    error: str
    created_at: datetime


@router.get(RECEIVERS, response=Page[ReceiverOut])
def list_receivers(request: Request, team_slug: str, window: Query[Window]) -> object:
    return window.page(receivers_of(request.auth, get_team(request.auth, team_slug)))


@router.post(RECEIVERS, response={201: AddedOut})
def add_receiver(request: Request, team_slug: str, body: NewReceiver) -> object:
    receiver, secret = receivers.add_receiver(request.auth, get_team(request.auth, team_slug), **body.dict())
    return Status(201, ReceiverOut.from_orm(receiver).dict() | {"secret": secret})


@router.delete(RECEIVER, response={204: None})
def remove_receiver(request: Request, team_slug: str, receiver_id: int) -> object:
    receivers.remove_receiver(request.auth, get_team(request.auth, team_slug), receiver_id)
    return Status(204, None)


@router.post(f"{RECEIVER}/test", response={202: PostOut})
def send_test(request: Request, team_slug: str, receiver_id: int) -> object:
    """The test is queued. Its result is among the deliveries."""
    return Status(202, receivers.send_test(request.auth, get_team(request.auth, team_slug), receiver_id))


@router.get(f"{RECEIVER}/deliveries", response=Page[PostOut])
def list_posts(request: Request, team_slug: str, receiver_id: int, window: Query[Window]) -> object:
    """The newest first."""
    receiver = get_receiver(request.auth, get_team(request.auth, team_slug), receiver_id)
    return window.page(receiver.posts.defer("facts"))
