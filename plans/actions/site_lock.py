"""A lock for the few changes that have no row of their own to lock yet."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

_KEY = int.from_bytes(b"planner")


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """A transaction that waits for others of its kind, so that "is this name free?" stays true until it ends."""
    with transaction.atomic():
        # On SQLite every transaction already has the database to itself.
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_KEY])
        yield
