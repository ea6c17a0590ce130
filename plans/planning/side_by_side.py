"""Sends a batch of requests to a model, a few at once, and stores each answer the moment it arrives."""

import time
from collections import deque
from collections.abc import Sequence
from queue import Empty, SimpleQueue
from threading import Thread

from plans.planning.budget import Budget
from plans.planning.calls import Answer, CallLog, Model, Request
from plans.planning.progress import Progress

SECONDS_BETWEEN_SIGNS_OF_LIFE = 10.0

_Arrivals = SimpleQueue[tuple[Request, Answer | Exception]]


def ask_side_by_side(
    requests: Sequence[Request], model: Model, log: CallLog, progress: Progress, budget: Budget
) -> dict[str, Answer]:
    """Answers by name. After a failure nothing new is sent, but what is on its way is still kept."""
    unsent, arrivals = deque(requests), _Arrivals()
    sent_at: dict[str, float] = {}
    answers: dict[str, Answer] = {}
    failures: list[Exception] = []
    while sent_at or (unsent and not failures):
        may_send = unsent and not failures and len(sent_at) < model.concurrency
        request, outcome = (unsent.popleft(), None) if may_send else _next(arrivals, sent_at, progress)
        try:
            if outcome is None:
                budget.reserve(request)
                log.asked(request)
                sent_at[request.name] = time.monotonic()
                # A daemon, so that a run that is stopped need not sit out a slow answer.
                Thread(target=_ask, args=(model, request, arrivals), daemon=True).start()
            elif isinstance(outcome, Answer):
                budget.settle(request, outcome)
                log.answered(request, outcome)
                answers[request.name] = outcome
            else:
                failures.append(outcome)
        except Exception as stop:
            failures.append(stop)
    if failures:
        raise failures[0]
    return answers


def _ask(model: Model, request: Request, arrivals: _Arrivals) -> None:
    try:
        arrivals.put((request, model.ask(request)))
    except Exception as error:
        arrivals.put((request, error))


def _next(
    arrivals: _Arrivals, sent_at: dict[str, float], progress: Progress
) -> tuple[Request, Answer | Exception]:
    while True:
        try:
            request, outcome = arrivals.get(timeout=SECONDS_BETWEEN_SIGNS_OF_LIFE)
        except Empty:
            calls = (f"{name} ({time.monotonic() - at:.0f} s)" for name, at in sent_at.items())
            progress.waiting(f"Waiting for the model: {', '.join(calls)}")
        else:
            del sent_at[request.name]
            return request, outcome
