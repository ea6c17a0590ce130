"""A team's receivers: the chat channels and programs that are sent its notices. No message repeats an address."""

import base64
import secrets
from typing import NamedTuple

import httpx
from django.conf import settings
from django.urls import reverse
from django.utils import timezone

from plans.actions.changes import changing_team
from plans.errors import BadInput, WrongState
from plans.hosts import NOT_PUBLIC, address_in, is_name, is_public
from plans.models import EventType, Post, Receiver, Team
from plans.queries.access import Actor
from plans.queries.receivers import get_receiver
from plans.text.cleaning import one_line

MOST_RECEIVERS = 10


class Added(NamedTuple):
    receiver: Receiver
    secret: str
    """What a webhook's posts are signed with. It is never shown again."""


def add_receiver(actor: Actor, team: Team, *, name: str, kind: Receiver.Kind, url: str) -> Added:
    with changing_team(actor, team) as change:
        name, url = one_line("The name", name, limit=100), _checked(url)
        if "://" in name:
            raise BadInput(
                "The name is shown to the team, so it cannot hold an address. Give one such as #builds."
            )
        if team.receivers.filter(name=name).exists():
            raise WrongState(f"{team} already has a receiver called {name}. Choose another name.")
        if team.receivers.count() >= MOST_RECEIVERS:
            raise WrongState(f"{team} has {MOST_RECEIVERS} receivers, which is the limit. Remove one first.")
        secret = (
            f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
            if kind == Receiver.Kind.WEBHOOK
            else ""
        )
        receiver = team.receivers.create(
            name=name,
            kind=kind,
            encrypted_url=_encrypted(url),
            encrypted_secret=secret and _encrypted(secret),
            added_by=actor.name,
        )
        change.record(EventType.RECEIVER_ADDED, name, after={"kind": kind})
    return Added(receiver, secret)


def send_test(actor: Actor, team: Team, receiver_id: int) -> Post:
    """It goes through the outbox, as any post does. While one test waits, asking again gives the same one."""
    with changing_team(actor, team) as change:
        receiver = get_receiver(actor, team, receiver_id)
        if waiting := receiver.posts.filter(project=None, status=Post.Status.QUEUED).first():
            change.nothing_changed()
            return waiting
        change.record(EventType.RECEIVER_TESTED, receiver.name)
        notice = {
            "action": EventType.RECEIVER_TESTED,
            "at": timezone.now().isoformat(),
            "actor": actor.name,
            "target": receiver.name,
            "kind": "test",
            "headline": "This is a test",
            "title": "",
            "detail": f"The notices of {team} will arrive here.",
            "path": reverse("home"),
        }
        facts = {"project": None, "notices": [notice], "more": 0}
        return receiver.posts.create(subject="A test", facts=facts, status=Post.Status.QUEUED)


def remove_receiver(actor: Actor, team: Team, receiver_id: int) -> None:
    """Its address is forgotten, and the posts that wait for it are never sent."""
    with changing_team(actor, team) as change:
        receiver = get_receiver(actor, team, receiver_id)
        change.record(EventType.RECEIVER_REMOVED, receiver.name, before={"kind": receiver.kind})
        # With the lock, the sweeper cannot add a post between the deletion of the others and of this row.
        team.receivers.select_for_update().get(pk=receiver.pk).delete()


def _checked(url: str) -> str:
    """Refuses what could never be sent. Where a name leads is checked at each sending, since that can change."""
    try:
        parsed = httpx.URL(one_line("The address", url, limit=2000))
        host = parsed.raw_host.decode()
    except (httpx.InvalidURL, UnicodeError):
        raise BadInput("The address cannot be read. Copy it again, from https:// on.") from None
    address, listed = address_in(host), settings.RECEIVER_HOSTS.lists(host)
    if parsed.scheme not in {"http", "https"} or not (address or is_name(host)):
        raise BadInput("The address must start with https:// and a host's name.")
    if parsed.port is not None and not 0 < parsed.port < 2**16:
        raise BadInput("The port in the address must be from 1 to 65535.")
    if parsed.userinfo:
        raise BadInput(
            "The address holds a user name or a password, which Planner does not send. Leave it out."
        )
    if not listed and (host == "localhost" or (address and not is_public(address))):
        raise BadInput(f"The address cannot be used. {NOT_PUBLIC}")
    if not listed and parsed.scheme == "http":
        raise BadInput(
            "The address is a secret, so it needs https://, unless its host is in PLANNER_RECEIVER_HOSTS."
        )
    return str(parsed)


def _encrypted(text: str) -> str:
    return Receiver.cipher().encrypt(text.encode()).decode()
