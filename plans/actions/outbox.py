"""Emails and posts are queued in a transaction and sent later, so that no other server delays a write.

The outbox is its own record: trying to send makes no event.
"""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from plans.models import Email, Membership, Notice, Outgoing, Post, Project, Team
from plans.queries.accounts import open_invitations

SENDING_LEASE = timedelta(minutes=2)
LONGEST_WAIT = timedelta(minutes=1)
GIVE_UP_AFTER = timedelta(days=4)


def queue_emails(
    kind: Email.Kind,
    recipients: Iterable[str],
    *,
    occasion: str,
    subject: str,
    facts: Mapping[str, object],
    team: Team | None = None,
    project: Project | None = None,
) -> None:
    """Adds emails to the outbox. Call it inside the action that causes them."""
    shared = {"kind": kind, "occasion": occasion, "facts": facts, "team": team, "project": project}
    status = (
        Email.Status.QUEUED
        if settings.SENDS_EMAIL and not (project and project.sample)
        else Email.Status.KEPT
    )
    one_line = " ".join(subject.split())
    Email.objects.bulk_create(
        Email(recipient=to, subject=one_line, status=status, **shared) for to in recipients
    )


def claim_email() -> Email | None:
    """Leases the next email that is due. If its sender dies, it is due again when the lease ends."""
    due = Email.objects.filter(status=Email.Status.QUEUED, due_at__lte=timezone.now())
    while email := due.order_by("due_at").first():
        if _is_void(email):
            due.filter(pk=email.pk).update(status=Email.Status.CANCELLED, error="")
        elif _lease(due, email):
            return email
    return None


def claim_post(receiver_id: int) -> Post | None:
    """Leases a receiver's next post, unless one is on its way or waits to be tried again.

    So posts arrive in order, and a receiver that is down is asked once for all of them. One that the receiver has
    refused goes behind the others.
    """
    queued, now = Post.objects.filter(receiver=receiver_id, status=Post.Status.QUEUED), timezone.now()
    post = queued.select_related("receiver").order_by("refusals", "pk").first()
    if post is None or queued.filter(due_at__gt=now).exists():
        return None
    return post if _lease(queued.filter(due_at__lte=now), post) else None


def _lease(due: QuerySet[Any], message: Outgoing) -> bool:
    """False if another sender got there first."""
    return bool(
        due.filter(pk=message.pk).update(due_at=timezone.now() + SENDING_LEASE, attempts=F("attempts") + 1)
    )


def mark_sent(message: Email | Post) -> None:
    type(message).objects.filter(pk=message.pk).update(status=Outgoing.Status.SENT, error="")


def mark_unsent(message: Email | Post, error: str, *, for_good: bool, **columns: object) -> None:
    now = timezone.now()
    hopeless = for_good or now - message.created_at > GIVE_UP_AFTER
    type(message).objects.filter(pk=message.pk, status=Outgoing.Status.QUEUED).update(
        status=Outgoing.Status.FAILED if hopeless else Outgoing.Status.QUEUED,
        due_at=now + min(timedelta(seconds=2 ** min(message.attempts, 10)), LONGEST_WAIT),
        error=error,
        **columns,
    )


@transaction.atomic
def cancel_notices() -> None:
    """Drops all news of projects that is still to be sent. Invitations and password resets stay."""
    Notice.objects.all().delete()
    for messages in (Email.objects.exclude(project=None), Post.objects.all()):
        messages.filter(status=Outgoing.Status.QUEUED).update(status=Outgoing.Status.CANCELLED, error="")


def _is_void(email: Email) -> bool:
    """While an email waits, its invitation may be withdrawn, replaced or used, and its reader may leave the team."""
    if email.kind == Email.Kind.INVITATION:
        return not open_invitations().filter(pk=email.facts["invitation"]).exists()
    readers = Membership.objects.filter(team=email.team_id, user__email=email.recipient, user__is_active=True)
    return email.project_id is not None and not readers.exists()
