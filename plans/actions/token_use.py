"""Finds whom an API token acts for, and notes that it was used. Like a heartbeat, that note has no event."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from plans.errors import TokenExpired
from plans.models import Token, Via
from plans.queries.access import Actor

NOTED_EVERY = timedelta(minutes=5)


def actor_with_token(secret: str) -> Actor | None:
    token = Token.objects.select_related("user").filter(digest=Token.digest_of(secret)).first()
    if token is None or not token.user.is_active:
        return None
    if token.has_expired:
        raise TokenExpired(
            f"This token expired on {token.expires_at:%Y-%m-%d at %H:%M} UTC. Make a new one in Settings."
        )
    if token.last_used_at is None or timezone.now() - token.last_used_at >= NOTED_EVERY:
        _note_use(token)
    return Actor(token.user.email, Via.API, token.user, token.project_id, token.expires_at)


def _note_use(token: Token) -> None:
    """A busy, full or read-only database must not hold up or fail the request. The next request tries again."""
    with suppress(DatabaseError), _without_waiting(), transaction.atomic():
        unlocked = Token.objects.select_for_update(skip_locked=True).filter(pk=token.pk)
        Token.objects.filter(pk__in=unlocked).update(last_used_at=timezone.now())


@contextmanager
def _without_waiting() -> Iterator[None]:
    """SQLite has no locks on rows to skip, so it is told to give up at once on its one write lock."""
    if connection.vendor != "sqlite":
        yield
        return
    with connection.cursor() as cursor:
        [usual] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute("PRAGMA busy_timeout = 0")
        try:
            yield
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual}")
