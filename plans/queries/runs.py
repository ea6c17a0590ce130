from decimal import Decimal
from typing import NamedTuple

from django.db.models import Count, QuerySet, Sum

from plans.domain.errors import NotFound
from plans.models import Call, Project, Run


class Usage(NamedTuple):
    calls: int
    input_tokens: int
    output_tokens: int
    cost: Decimal | None


def get_run(project: Project, run_id: int) -> Run:
    run = project.runs.filter(pk=run_id).first()
    if run is None:
        raise NotFound(f"{project} has no run {run_id}.")
    return run


def waiting_calls(run: Run) -> QuerySet[Call]:
    return run.calls.filter(answered_at=None) if run.status == Run.Status.WAITING else run.calls.none()


def usage_of(run: Run) -> Usage:
    """What the run spent. Answers replayed from an earlier run cost nothing."""
    paid = run.calls.filter(replayed=False).exclude(answered_at=None)
    totals = paid.aggregate(
        calls=Count("pk"),
        input=Sum("input_tokens", default=0),
        output=Sum("output_tokens", default=0),
        dollars=Sum("cost"),
    )
    return Usage(totals["calls"], totals["input"], totals["output"], totals["dollars"])
