"""Queues emails in the transaction that causes them. They are sent later, so no mail server delays a write.

The outbox is its own record: trying to send makes no event.
"""

from collections.abc import Iterable, Mapping
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from plans.models import Email, Project, Team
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
        elif due.filter(pk=email.pk).update(
            due_at=timezone.now() + SENDING_LEASE, attempts=email.attempts + 1
        ):
            return email
    return None


def mark_sent(email: Email) -> None:
    Email.objects.filter(pk=email.pk).update(status=Email.Status.SENT, error="")


def mark_unsent(email: Email, error: str, *, for_good: bool) -> None:
    now = timezone.now()
    hopeless = for_good or now - email.created_at > GIVE_UP_AFTER
    Email.objects.filter(pk=email.pk, status=Email.Status.QUEUED).update(
        status=Email.Status.FAILED if hopeless else Email.Status.QUEUED,
        due_at=now + min(timedelta(seconds=2 ** min(email.attempts, 10)), LONGEST_WAIT),
        error=error,
    )


def _is_void(email: Email) -> bool:
    """An invitation may be withdrawn, replaced or used while its email waits."""
    return (
        email.kind == Email.Kind.INVITATION
        and not open_invitations().filter(pk=email.facts["invitation"]).exists()
    )
