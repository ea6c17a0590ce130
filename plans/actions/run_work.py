"""What a worker does with a run. It may write only while it holds the run's lease.

Leases, steps and calls are the run's own record and make no events. Its start, its end and its plan do.
"""

import uuid
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from plans.actions.changes import ProjectChange, changing_project
from plans.actions.run_states import finish, queue
from plans.models import EventType, Run
from plans.planning.progress import Step
from plans.queries.access import PLANNER

MOST_WORKERS_LOST = 5


class LeaseLost(Exception):
    """The run was cancelled, or given to another worker."""


def claim_run(run_id: int) -> Run | None:
    """The run with a new lease, or None if it is not there to be taken: messages can arrive twice."""
    queued = Run.objects.filter(pk=run_id, status=Run.Status.QUEUED)
    run = queued.select_related("project").first()
    if run is None:
        return None
    with changing_project(PLANNER, run.project) as change:
        change.nothing_changed()
        started = run.started_at or timezone.now()
        if not queued.update(
            status=Run.Status.RUNNING, lease=uuid.uuid4(), due_at=_lease_end(), started_at=started
        ):
            return None
        if run.started_at is None:
            change.record(EventType.RUN_STARTED, run.pk)
        run.refresh_from_db()
    return run


def renew_lease(run: Run, *, activity: str | None = None) -> None:
    """Within a transaction, this also keeps the lease from changing hands until the commit."""
    held = Run.objects.filter(pk=run.pk, lease=run.lease, status=Run.Status.RUNNING)
    if not held.update(due_at=_lease_end(), activity=F("activity") if activity is None else activity):
        raise LeaseLost


@transaction.atomic
def begin_step(run: Run, step: Step) -> None:
    renew_lease(run)
    run.steps.get_or_create(name=step)
    run.steps.filter(name=step, started_at=None).update(started_at=timezone.now())


@transaction.atomic
def end_step(run: Run, step: Step, summary: str) -> None:
    renew_lease(run, activity="")
    run.steps.filter(name=step, finished_at=None).update(finished_at=timezone.now(), summary=summary)


@transaction.atomic
def add_notice(run: Run, notice: str) -> None:
    renew_lease(run)
    if notice not in run.notices:
        run.notices.append(notice)
        run.save(update_fields=["notices"])


def sweep_runs() -> None:
    """Sends again for runs whose message was lost, or whose worker died."""
    due = Run.objects.filter(status__in=[Run.Status.QUEUED, Run.Status.RUNNING], due_at__lte=timezone.now())
    for found in due.select_related("project"):
        with changing_project(PLANNER, found.project) as change:
            run = due.select_for_update().filter(pk=found.pk).first()
            if run and run.status == Run.Status.RUNNING:
                _recover(change, run)
                continue
            if run:
                queue(run)
            change.nothing_changed()


def _recover(change: ProjectChange, run: Run) -> None:
    run.workers_lost += 1
    if run.workers_lost < MOST_WORKERS_LOST:
        run.messages_sent = 0
        queue(run)
        change.record(EventType.RUN_INTERRUPTED, run.pk)
    else:
        error = f"Its worker stopped {run.workers_lost} times. See the worker's log and memory, then resume the run."
        finish(run, Run.Status.FAILED, error)
        change.record(EventType.RUN_FAILED, run.pk, reason=error)


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)
