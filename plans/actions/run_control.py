"""What people do with a run that has started. What workers do with it is in run_work.py."""

from django.utils import timezone

from plans.actions.changes import changing_project
from plans.actions.run_states import finish, queue
from plans.actions.runs import model_for
from plans.domain.errors import NotFound, WrongState
from plans.domain.text import marked
from plans.models import Call, EventType, Run
from plans.queries.access import Actor
from plans.queries.runs import get_run, waiting_calls


def answer_call(actor: Actor, run: Run, name: str, answer: str) -> Call:
    """Relays an answer. The run goes on, and judges it, once every waiting call has one."""
    with changing_project(actor, run.project) as change:
        run = get_run(change.project, run.pk)
        call = run.calls.filter(name=name).last()
        if call is None:
            raise NotFound(f"{run} has no call {name!r}. List its waiting calls.")
        if run.status != Run.Status.WAITING or call.answered_at:
            raise WrongState(f"{name} is not waiting for an answer. {run} is {run.status}.")
        call.answer, call.rejection, call.answered_at = marked(answer), "", timezone.now()
        call.seconds = (call.answered_at - call.asked_at).total_seconds()
        call.save()
        change.record(EventType.CALL_ANSWERED, name, after={"run": run.pk})
        if not waiting_calls(run).exists():
            run.messages_sent = 0
            queue(run)
    return call


def cancel_run(actor: Actor, run: Run) -> Run:
    """Its worker finds the lease gone at its next step, and keeps only the answers that it was given."""
    with changing_project(actor, run.project) as change:
        run = get_run(change.project, run.pk)
        if run.is_finished:
            raise WrongState(f"{run} has already ended. Its status is {run.status}.")
        finish(run, Run.Status.CANCELLED)
        change.record(EventType.RUN_CANCELLED, run.pk)
    return run


def resume_run(actor: Actor, run: Run) -> Run:
    """Runs it again. Stored answers are replayed, so only the rest is asked."""
    with changing_project(actor, run.project) as change:
        run = get_run(change.project, run.pk)
        if run.status not in {Run.Status.FAILED, Run.Status.CANCELLED}:
            raise WrongState(f"{run} is {run.status}. Only a failed or cancelled run can be resumed.")
        if change.project.runs.filter(pk__gt=run.pk).exists():
            raise WrongState(
                f"A later run has taken the place of {run}. Start a new one: it replays the same answers."
            )
        run.model = model_for(run)
        run.error, run.finished_at, run.messages_sent, run.workers_lost = "", None, 0, 0
        queue(run)
        change.record(EventType.RUN_RESUMED, run.pk)
    return run
