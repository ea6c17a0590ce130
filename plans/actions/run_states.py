"""Parts of actions: a run is queued or ended, by a person or by its worker."""

from datetime import timedelta

from django.utils import timezone

from plans.actions.waking import WORK_RUN, wake_on_commit
from plans.models import Run

LONGEST_WAIT_SECONDS = 60


def queue(run: Run) -> None:
    """Each message waits twice as long as the last for a worker to take the run."""
    wait = min(4 * 2 ** min(run.messages_sent, 10), LONGEST_WAIT_SECONDS)
    run.status, run.lease = Run.Status.QUEUED, None
    run.due_at = timezone.now() + timedelta(seconds=wait)
    run.messages_sent += 1
    run.save()
    wake_on_commit(WORK_RUN, run.pk)


def finish(run: Run, status: Run.Status, error: str = "") -> None:
    run.status, run.error, run.activity, run.lease, run.finished_at = status, error, "", None, timezone.now()
    run.save(update_fields=["status", "error", "activity", "lease", "finished_at"])
