"""How the whole site is doing, for its operator."""

from collections.abc import Iterable
from typing import Any

from django.db import OperationalError, connection
from django.db.models import Count, Min, QuerySet
from django.utils import timezone

from plans.domain.plan import Status
from plans.models import Chain, Email, Post, Project, Run, Task


def try_writing() -> None:
    """Raises DatabaseError unless the database takes writes. The statement matches no row."""
    nothing = Chain.objects.filter(pk=-1)
    if connection.vendor != "sqlite":
        nothing.update(length=0)
        return
    # SQLite has one writer at a time. Another's lock shows that it takes writes, so there is no need to wait.
    with connection.cursor() as cursor:
        [timeout] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute("PRAGMA busy_timeout = 0")
        try:
            nothing.update(length=0)
        except OperationalError as error:
            if "database is locked" not in str(error):
                raise
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {timeout}")


def counts_by_status() -> dict[str, dict[str, int]]:
    return {
        "projects": _counted(Project.objects.all(), "state", Project.State),
        "tasks": _counted(Task.objects.all(), "status", Status),
        "runs": _counted(Run.objects.all(), "status", Run.Status),
        "emails": _counted(Email.objects.all(), "status", Email.Status),
        "posts": _counted(Post.objects.all(), "status", Post.Status),
    }


def longest_waits() -> dict[str, float]:
    return {
        "run": _age(Run.objects.filter(status=Run.Status.QUEUED)),
        "email": _age(Email.objects.filter(status=Email.Status.QUEUED)),
        "post": _age(Post.objects.filter(status=Post.Status.QUEUED)),
    }


def _counted(rows: QuerySet[Any], column: str, statuses: Iterable[str]) -> dict[str, int]:
    return dict.fromkeys(map(str, statuses), 0) | dict(
        rows.order_by().values_list(column).annotate(Count("pk"))
    )


def _age(rows: QuerySet[Any]) -> float:
    now = timezone.now()
    return float((now - rows.aggregate(oldest=Min("created_at", default=now))["oldest"]).total_seconds())
