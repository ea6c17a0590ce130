"""A run's calls to its model, stored as they are asked and answered."""

from django.db import transaction
from django.utils import timezone

from plans.actions.run_work import renew_lease
from plans.domain.text import marked
from plans.models import Call, Report, Run
from plans.planning.call_folder import FolderLog
from plans.planning.calls import Answer, MemoryLog, Request
from plans.queries.sample import RECORDING


def replay_call(run: Run, request: Request) -> Answer | None:
    """The answer that this run, or an earlier one of its project, was given to the same request."""
    answered = (
        Call.objects.filter(key=request.key).exclude(answered_at=None).defer("system", "prompt", "schema")
    )
    if own := answered.filter(run=run).first():
        return own.as_answer()
    earlier = None if run.afresh else answered.filter(run__project=run.project_id).last()
    answer = (
        earlier.as_answer() if earlier else FolderLog(RECORDING).replay(request) if run.recorded else None
    )
    if answer:
        with transaction.atomic():
            store_request(run, request)
            store_answer(run, request, answer, replayed=True)
    return answer


@transaction.atomic
def store_request(run: Run, request: Request) -> None:
    renew_lease(run)
    run.calls.update_or_create(key=request.key, defaults=_asked(request))


def store_answer(run: Run, request: Request, answer: Answer, *, replayed: bool = False) -> None:
    """Needs no lease: an answer that was paid for is kept, even by a worker that has just lost the run."""
    run.calls.filter(key=request.key, answered_at=None).update(**_answered(answer), replayed=replayed)


@transaction.atomic
def store_rejection(run: Run, request: Request, reason: str) -> None:
    renew_lease(run)
    run.calls.filter(key=request.key).update(rejection=marked(reason), answered_at=None)


def store_report_calls(report: Report, log: MemoryLog) -> None:
    """Part of an action: keeps the calls in which a model read a report."""
    for key, request in log.requests.items():
        Call.objects.create(report=report, key=key, **_asked(request), **_answered(log.answers[key]))


def _asked(request: Request) -> dict[str, object]:
    names = ["name", "step", "model", "attempt", "system", "prompt", "schema"]
    return {name: getattr(request, name) for name in names} | {"asked_at": timezone.now()}


def _answered(answer: Answer) -> dict[str, object]:
    names = ["cut_off", "input_tokens", "output_tokens", "cost", "seconds"]
    return {name: getattr(answer, name) for name in names} | {
        "answer": marked(answer.text),
        "answered_at": timezone.now(),
    }
