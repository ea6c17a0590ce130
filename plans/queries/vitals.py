"""How the whole site is doing, for its operator."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Count, Min, QuerySet
from django.utils import timezone

from plans.domain.plan import Status
from plans.models import Chain, Email, Project, Run, Task


def touch_database() -> None:
    Chain.objects.exists()


def counts_by_status() -> dict[str, dict[str, int]]:
    return {
        "projects": _counted(Project.objects.all(), "state", Project.State),
        "tasks": _counted(Task.objects.all(), "status", Status),
        "runs": _counted(Run.objects.all(), "status", Run.Status),
        "emails": _counted(Email.objects.all(), "status", Email.Status),
    }


def longest_waits() -> dict[str, float]:
    return {
        "run": _age(Run.objects.filter(status=Run.Status.QUEUED)),
        "email": _age(Email.objects.filter(status=Email.Status.QUEUED)),
    }


def _counted(rows: QuerySet[Any], column: str, statuses: Iterable[str]) -> dict[str, int]:
    return dict.fromkeys(map(str, statuses), 0) | dict(
        rows.order_by().values_list(column).annotate(Count("pk"))
    )


def _age(rows: QuerySet[Any]) -> float:
    now = timezone.now()
    return float((now - rows.aggregate(oldest=Min("created_at", default=now))["oldest"]).total_seconds())
