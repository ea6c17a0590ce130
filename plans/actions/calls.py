"""A run's calls to its model, stored as they are asked and answered."""

from django.db import transaction
from django.utils import timezone

from plans.actions.run_work import renew_lease
from plans.domain.text import marked
from plans.models import Call, Run
from plans.planning.calls import Answer, Request


def replay_call(run: Run, request: Request) -> Answer | None:
    """The answer that this run, or an earlier one of its project, was given to the same request."""
    answered = (
        Call.objects.filter(key=request.key).exclude(answered_at=None).defer("system", "prompt", "schema")
    )
    if own := answered.filter(run=run).first():
        return own.as_answer()
    earlier = None if run.afresh else answered.filter(run__project=run.project_id).last()
    if earlier is None:
        return None
    with transaction.atomic():
        store_request(run, request)
        store_answer(run, request, earlier.as_answer(), replayed=True)
    return earlier.as_answer()


@transaction.atomic
def store_request(run: Run, request: Request) -> None:
    renew_lease(run)
    asked = {
        name: getattr(request, name)
        for name in ["name", "step", "model", "attempt", "system", "prompt", "schema"]
    }
    run.calls.update_or_create(key=request.key, defaults=asked | {"asked_at": timezone.now()})


def store_answer(run: Run, request: Request, answer: Answer, *, replayed: bool = False) -> None:
    """Needs no lease: an answer that was paid for is kept, even by a worker that has just lost the run."""
    run.calls.filter(key=request.key, answered_at=None).update(
        answered_at=timezone.now(),
        answer=marked(answer.text),
        cut_off=answer.cut_off,
        input_tokens=answer.input_tokens,
        output_tokens=answer.output_tokens,
        cost=answer.cost,
        seconds=answer.seconds,
        replayed=replayed,
    )


@transaction.atomic
def store_rejection(run: Run, request: Request, reason: str) -> None:
    renew_lease(run)
    run.calls.filter(key=request.key).update(rejection=reason)
