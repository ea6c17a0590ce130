"""What people do with runs. What workers do with them is in run_work.py."""

from datetime import timedelta

from django.utils import timezone

from plans.actions.changes import changing_project
from plans.actions.waking import WORK_RUN, wake_on_commit
from plans.domain.errors import BadInput, WrongState
from plans.domain.plan import Engine
from plans.models import EventType, Project, Run, RunStep
from plans.planning.pipeline import steps_of
from plans.queries.access import Actor
from plans.queries.documents import current_versions
from plans.queries.model_settings import configured_model, default_engine
from plans.queries.runs import get_run

LONGEST_WAIT_SECONDS = 60


def start_run(actor: Actor, project: Project, engine: Engine | None = None, *, afresh: bool = False) -> Run:
    with changing_project(actor, project) as change:
        project, engine = change.project, engine or default_engine()
        _require_no_unfinished_run(project)
        sources = list(current_versions(project).values_list("pk", flat=True))
        if not sources:
            raise WrongState(f"{project} has no design yet. Upload one first.")
        run = project.runs.create(
            engine=engine,
            model=_model_for(engine),
            afresh=afresh,
            guidance=project.guidance,
            started_by=actor.user,
        )
        run.sources.set(sources)
        RunStep.objects.bulk_create(RunStep(run=run, name=step) for step in steps_of(engine))
        queue(run)
        change.record(
            EventType.RUN_QUEUED, run.pk, after={"engine": engine, "model": run.model, "afresh": afresh}
        )
    return run


def cancel_run(actor: Actor, run: Run) -> Run:
    """Its worker finds the lease gone at its next step, and keeps only the answers that it was given."""
    with changing_project(actor, run.project) as change:
        run = get_run(change.project, run.pk)
        if run.is_finished:
            raise WrongState(
                f"{run} has already {'been ' if run.status == Run.Status.CANCELLED else ''}{run.status}."
            )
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
        run.model = _model_for(Engine(run.engine))
        run.error, run.finished_at, run.messages_sent, run.workers_lost = "", None, 0, 0
        queue(run)
        change.record(EventType.RUN_RESUMED, run.pk)
    return run


def queue(run: Run) -> None:
    """Part of an action. Each message waits twice as long as the last for a worker to take the run."""
    wait = min(4 * 2 ** min(run.messages_sent, 10), LONGEST_WAIT_SECONDS)
    run.status, run.lease = Run.Status.QUEUED, None
    run.due_at = timezone.now() + timedelta(seconds=wait)
    run.messages_sent += 1
    run.save()
    wake_on_commit(WORK_RUN, run.pk)


def finish(run: Run, status: Run.Status, error: str = "") -> None:
    """Part of an action."""
    run.status, run.error, run.lease, run.finished_at = status, error, None, timezone.now()
    run.activity = ""
    run.save(update_fields=["status", "error", "activity", "lease", "finished_at"])


def _require_no_unfinished_run(project: Project) -> None:
    if run := project.runs.filter(status__in=Run.UNFINISHED).first():
        raise WrongState(f"{run} is still {run.status}. Wait for it, or cancel it.")


def _model_for(engine: Engine) -> str:
    if engine == Engine.BUILTIN:
        return ""
    if engine == Engine.RELAY:
        raise BadInput("The relay engine is not available. Plan with builtin or model.")
    if settings := configured_model():
        return settings.model
    raise BadInput("No model is connected. Set PLANNER_MODEL, or plan with the builtin engine.")
