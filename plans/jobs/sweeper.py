"""Periodically picks up work that no worker is doing. Any number of sweepers may run at once."""

import logging
import threading
from collections.abc import Callable

from django.db import close_old_connections

from plans.actions.notices import gather_notices
from plans.actions.pull_requests import sweep_pull_requests
from plans.actions.run_work import sweep_runs
from plans.actions.tasks import sweep_claims
from plans.emails.sending import send_due_emails
from plans.posts.sending import send_due_posts

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 1
SWEEPS: list[Callable[[], object]] = [
    sweep_runs,
    sweep_claims,
    sweep_pull_requests,
    gather_notices,
    send_due_emails,
    send_due_posts,
]


def start_sweeping(stop: threading.Event) -> list[threading.Thread]:
    """A thread for each, and none of them in Celery: neither a slow model nor a slow mail server holds up the rest."""
    threads = [threading.Thread(target=_repeat, args=[sweep, stop], daemon=True) for sweep in SWEEPS]
    for thread in threads:
        thread.start()
    return threads


def _repeat(sweep: Callable[[], object], stop: threading.Event) -> None:
    while not stop.wait(SWEEP_SECONDS):
        try:
            sweep()
        except Exception:  # The sweeper is what recovers from faults, so it must outlive them.
            logger.exception("%s failed, and will be tried again", sweep.__name__)
        finally:
            close_old_connections()
