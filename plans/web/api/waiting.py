"""A claim that waits for a task to become ready."""

import threading
import time
from collections.abc import Callable

from plans.limits import WAITING_CLAIMS
from plans.models import Chain, Project, Task
from plans.queries.tasks import current_phase
from plans.web.api.requests import Request

LONGEST_WAIT = 25
"""Seconds. Proxies commonly give up on a silent request at 30."""

_POLL_SECONDS = 0.2
_places = threading.BoundedSemaphore(WAITING_CLAIMS)


def claim_within(
    request: Request, project: Project, claim: Callable[[], Task | None], seconds: float
) -> Task | None:
    """Returns early when a phase moves on, since the caller may have a review to send, or nothing left to do.

    A waiting claim holds no lock, but it does hold a thread. When too many wait, the rest are answered at once.
    """
    if not seconds or not _places.acquire(blocking=False):
        return claim()
    try:
        return _wait(request, project, claim, time.monotonic() + min(seconds, LONGEST_WAIT))
    finally:
        _places.release()


def _wait(request: Request, project: Project, claim: Callable[[], Task | None], until: float) -> Task | None:
    has_left = request.META.get("waitress.client_disconnected", lambda: False)
    events = Chain.objects.filter(pk=project.chain_id).values_list("length", flat=True)
    began, tried = _stage(project), -1
    # A task that was claimed for a caller who has hung up would be held until its lease ran out.
    while not has_left():
        if (length := events.first()) != tried:  # Nothing becomes ready without an event.
            tried = length or 0
            if task := claim():
                return task
            project.refresh_from_db(fields=["state"])
            if project.state == Project.State.COMPLETE or _stage(project) != began:
                break
        if time.monotonic() >= until:
            break
        time.sleep(_POLL_SECONDS)
    return None


def _stage(project: Project) -> tuple[int, str] | None:
    phase = current_phase(project)
    return (phase.number, phase.status) if phase else None
