"""What people do with a run: start, answer, cancel and resume it. What its worker does is in run_work.py."""

import hashlib
import json
import logging
from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from plans.actions.changes import changing_as_read, changing_project, reading, retried
from plans.broker import app
from plans.domain.edits.state import open_task
from plans.domain.ids import place_of
from plans.domain.plan import Engine, Plan
from plans.errors import BadInput, NotFound, WrongState
from plans.models import Call, EventType, Project, Run, RunStep, Snapshot
from plans.planning.pipeline import steps_of
from plans.queries.access import Actor
from plans.queries.documents import current_versions
from plans.queries.drafts import draft_name, preview_of
from plans.queries.edits import Since
from plans.queries.runs import configured_model, default_engine, engine_for, get_run, waiting_calls
from plans.store.copies import copy_of, packed
from plans.store.loading import get_task, load_plan
from plans.text.cleaning import required_text
from plans.text.decoding import marked

LONGEST_WAIT_SECONDS = 60

logger = logging.getLogger(__name__)
WORK_RUN = "planner.work_run"


class Inputs(NamedTuple):
    """What a run on an existing plan works from."""

    sources: Sequence[int]
    live: Plan
    start: Plan


@retried
def start_run(
    actor: Actor,
    project: Project,
    engine: Engine | None = None,
    *,
    afresh: bool = False,
    recorded: bool = False,
    version: str = "",
) -> Run:
    """Plans the design. Where there is a plan made the same way, only what has changed is planned."""
    with reading(actor, project) as project:
        engine = engine or default_engine()
        sources = list(current_versions(project).values_list("pk", flat=True))
        if not sources:
            raise WrongState(f"{project} has no design yet. Upload one first.")
        live = load_plan(project) if project.has_plan else None
        run = Run(engine=engine, afresh=afresh, recorded=recorded, setup=_setup_of(project, engine))
        Since(project, version).require_no_new_draft()
        if pending := draft_name(project):
            run.notices = [f"This run can take the place of {pending}."]
        last = project.runs.filter(kind=Run.Kind.PLAN, status=Run.Status.SUCCEEDED).first()
        goes_on = project.engine == engine and not afresh and (last is None or last.setup == run.setup)
    return _start(actor, project, run, sources, live, live if goes_on else None)


@retried
def start_challenge(actor: Actor, project: Project, engine: Engine | None = None) -> Run:
    with reading(actor, project) as project:
        run, inputs = Run(kind=Run.Kind.CHALLENGE, engine=engine or engine_for(project)), inputs_of(project)
    return _start(actor, project, run, *inputs)


@retried
def start_revision(actor: Actor, project: Project, instruction: str, engine: Engine | None = None) -> Run:
    """A model proposes a draft that follows the instruction."""
    run = Run(kind=Run.Kind.REVISE, instruction=required_text("The instruction", instruction))
    with reading(actor, project) as project:
        run.engine, inputs = _with_a_model(engine or engine_for(project)), inputs_of(project)
    return _start(actor, project, run, *inputs)


@retried
def start_split(
    actor: Actor,
    project: Project,
    key: str,
    instruction: str = "",
    engine: Engine | None = None,
    version: str = "",
) -> Run:
    """A model proposes a draft in which the task is split."""
    with reading(actor, project) as project:
        Since(project, version).require_task(key)
        key, inputs = get_task(project, key).key, inputs_of(project)
        open_task(inputs.live, key)
        engine = _with_a_model(engine or engine_for(project))
    run = Run(kind=Run.Kind.SPLIT, engine=engine, instruction=instruction, subjects=[key])
    return _start(actor, project, run, *inputs, at_stake=[place_of(key).top_id])


@retried
def apply_waiting_answers(actor: Actor, project: Project) -> None:
    """Starts a run for the answers that have not had one, unless the project is busy.

    An answer stays marked as not worked in until a result that follows it is in the live plan.
    """
    with reading(actor, project) as project:
        if not project.unapplied_answers or project.runs.filter(status__in=Run.UNFINISHED).exists():
            return
        engine = engine_for(project)
        inputs = None if engine == Engine.BUILTIN else inputs_of(project)
    if inputs and (keys := _awaiting_work(inputs.start, project.unapplied_answers)):
        _start(actor, project, Run(kind=Run.Kind.ANSWERS, engine=engine, subjects=keys), *inputs)
        return
    with changing_as_read(actor, project, ()) as change:
        _forget_waiting_answers(change.project)
        change.nothing_changed()


def start_answers(actor: Actor, read: Project, inputs: Inputs, key: str, engine: Engine | None = None) -> Run:
    """A model tries again to work in this answer, and any that wait for a run. `read` comes from `reading`."""
    keys = _awaiting_work(inputs.start, [key, *read.unapplied_answers])
    if key not in keys:
        raise WrongState(f"The answer to {key} is worked in already, in the plan or in its pending draft.")
    engine = _with_a_model(engine or engine_for(read))
    return _start(actor, read, Run(kind=Run.Kind.ANSWERS, engine=engine, subjects=keys), *inputs)


def require_no_unfinished_run(project: Project) -> None:
    if other := project.runs.filter(status__in=Run.UNFINISHED).first():
        raise WrongState(f"{other} is still {other.status}. Wait for it, or cancel it.")


def _awaiting_work(plan: Plan, keys: Sequence[str]) -> list[str]:
    return [question.id for question in plan.questions if question.id in keys and question.awaits_work]


def _forget_waiting_answers(project: Project) -> None:
    project.unapplied_answers = []
    project.save(update_fields=["unapplied_answers"])


def inputs_of(project: Project) -> Inputs:
    """For a run on the plan that there is. Where a draft is pending, it works on that."""
    if not project.has_plan:
        raise WrongState(f"{project} has no plan yet. Upload a design and plan it.")
    if preview := preview_of(project):
        sources, live, start = preview.draft.sources.all(), preview.live, preview.plan
    else:
        sources, live = project.sources.all(), (start := load_plan(project))
    return Inputs(list(sources.values_list("pk", flat=True)), live, start)


def _start(
    actor: Actor,
    read: Project,
    run: Run,
    sources: Sequence[int],
    live: Plan | None,
    start: Plan | None,
    at_stake: Sequence[str] = (),
) -> Run:
    """`read` and the plans come from `reading`."""
    base = packed(live) if live else None
    first = base if start is live else packed(start) if start else None
    with changing_as_read(actor, read, at_stake) as change:
        project = change.project
        require_no_unfinished_run(project)
        run.project, run.guidance, run.started_by = project, project.guidance, actor.user
        run.model = model_for(run)
        run.base, run.start = (copy_of(project, plan) if plan else None for plan in (base, first))
        queue_run(run)
        run.sources.set(sources)
        if run.kind == Run.Kind.ANSWERS:
            _forget_waiting_answers(project)
        kind = "replan" if run.kind == Run.Kind.PLAN and start else run.kind
        RunStep.objects.bulk_create(
            RunStep(run=run, name=step) for step in steps_of(Engine(run.engine), kind)
        )
        details = {"kind": run.kind, "engine": run.engine, "model": run.model, "afresh": run.afresh}
        change.record(EventType.RUN_QUEUED, run.pk, after=details, reason=run.instruction)
    return run


def _setup_of(project: Project, engine: Engine) -> str:
    """When one of these changes, every task may have to, so the whole design is planned again."""
    snapshot = Snapshot.objects.filter(project=project).values_list("pk", flat=True).first()
    guidance = "" if engine == Engine.BUILTIN else project.guidance
    return hashlib.sha256(json.dumps([guidance, project.standard_tasks, snapshot]).encode()).hexdigest()


def _with_a_model(engine: Engine) -> Engine:
    if engine == Engine.BUILTIN:
        raise BadInput(
            "That takes a model. Connect one in Settings, or let your coding agent answer with the relay engine."
        )
    return engine


def model_for(run: Run) -> str:
    if run.recorded:
        return "A model's recorded answers"
    if run.engine != Engine.MODEL:
        return ""
    if settings := configured_model():
        return settings.model
    raise BadInput(
        "No model is connected. Connect one in Settings or set PLANNER_MODEL, or use another engine."
    )


def answer_call(actor: Actor, run: Run, name: str, answer: str) -> Call:
    """Relays an answer. The run goes on, and judges it, once every waiting call has one."""
    with changing_project(actor, run.project) as change:
        run = get_run(change.project, run.pk)
        call = run.calls.filter(name=name).last()
        if call is None:
            raise NotFound(f"{run} has no call {name!r}. List its waiting calls.")
        if run.status != Run.Status.WAITING or call.answered_at:
            raise WrongState(f"{name} is not waiting for an answer. List the waiting calls of {run}.")
        call.answer, call.rejection, call.answered_at = marked(answer), "", timezone.now()
        call.seconds = (call.answered_at - call.asked_at).total_seconds()
        call.save()
        change.record(EventType.CALL_ANSWERED, name, after={"run": run.pk})
        if not waiting_calls(run).exists():
            run.messages_sent = 0
            queue_run(run)
    return call


def cancel_run(actor: Actor, run: Run) -> Run:
    """Its worker finds the lease gone at its next step, and keeps only the answers that it was given."""
    with changing_project(actor, run.project) as change:
        run = get_run(change.project, run.pk)
        if run.is_finished:
            raise WrongState(f"{run} has already ended, so there is nothing to cancel.")
        finish_run(run, Run.Status.CANCELLED)
        change.record(EventType.RUN_CANCELLED, run.pk)
    return run


def resume_run(actor: Actor, run: Run) -> Run:
    """Runs it again. Stored answers are replayed, so only the rest is asked."""
    with changing_project(actor, run.project) as change:
        run = get_run(change.project, run.pk)
        if run.status not in {Run.Status.FAILED, Run.Status.CANCELLED}:
            raise WrongState(f"{run} has not failed or been cancelled, so there is nothing to resume.")
        if change.project.runs.filter(pk__gt=run.pk).exists():
            raise WrongState(
                f"A later run has taken the place of {run}. Start a new one: it replays the same answers."
            )
        run.model = model_for(run)
        run.error, run.finished_at, run.messages_sent, run.workers_lost = "", None, 0, 0
        queue_run(run)
        change.record(EventType.RUN_RESUMED, run.pk)
    return run


def queue_run(run: Run) -> None:
    """Each message waits twice as long as the last for a worker to take the run."""
    wait = min(4 * 2 ** min(run.messages_sent, 10), LONGEST_WAIT_SECONDS)
    run.status, run.lease = Run.Status.QUEUED, None
    run.due_at = timezone.now() + timedelta(seconds=wait)
    run.messages_sent += 1
    run.save()
    wake_on_commit(WORK_RUN, run.pk)


def finish_run(run: Run, status: Run.Status, error: str = "") -> None:
    run.status, run.error, run.activity, run.lease, run.finished_at = status, error, "", None, timezone.now()
    run.save(update_fields=["status", "error", "activity", "lease", "finished_at"])


def wake_on_commit(job: str, row_id: int) -> None:
    transaction.on_commit(partial(_send, job, row_id))


def _send(job: str, row_id: int) -> None:
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
            app.send_task(job, [row_id], connection=connection, retry=False, ignore_result=True)
    except Exception as error:  # Whatever is wrong with the broker, the change is committed and stands.
        logger.warning("Could not reach the broker, so %s %s waits for the sweeper: %s", job, row_id, error)
