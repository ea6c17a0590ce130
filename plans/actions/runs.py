"""Starting a run, of each kind."""

import hashlib
import json
from collections.abc import Sequence

from plans.actions.changes import ProjectChange, changing_project
from plans.actions.names import required_text
from plans.actions.run_states import queue
from plans.domain.edits.state import open_task
from plans.domain.errors import BadInput, WrongState
from plans.domain.plan import Engine, Plan
from plans.formats.plans import plan_to_data
from plans.models import EventType, Project, Run, RunStep, Snapshot
from plans.planning.pipeline import steps_of
from plans.queries.access import Actor
from plans.queries.documents import current_versions
from plans.queries.drafts import preview_of
from plans.queries.model_settings import configured_model, default_engine
from plans.queries.plan_values import get_task, load_plan


def start_run(
    actor: Actor,
    project: Project,
    engine: Engine | None = None,
    *,
    afresh: bool = False,
    recorded: bool = False,
) -> Run:
    """Plans the design. Where there is a plan made the same way, only what has changed is planned."""
    with changing_project(actor, project) as change:
        project, engine = change.project, engine or default_engine()
        sources = list(current_versions(project).values_list("pk", flat=True))
        if not sources:
            raise WrongState(f"{project} has no design yet. Upload one first.")
        live = load_plan(project) if project.has_plan else None
        run = Run(engine=engine, afresh=afresh, recorded=recorded, setup=_setup_of(project, engine))
        last = project.runs.filter(kind=Run.Kind.PLAN, status=Run.Status.SUCCEEDED).first()
        goes_on = project.engine == engine and not afresh and (last is None or last.setup == run.setup)
        return _start(change, run, sources, base=live, start=live if goes_on else None)


def start_challenge(actor: Actor, project: Project, engine: Engine | None = None) -> Run:
    with changing_project(actor, project) as change:
        return _rework(change, Run(kind=Run.Kind.CHALLENGE, engine=engine or _engine_for(change.project)))


def start_revision(actor: Actor, project: Project, instruction: str, engine: Engine | None = None) -> Run:
    """A model proposes a draft that follows the instruction."""
    run = Run(kind=Run.Kind.REVISE, instruction=required_text("The instruction", instruction))
    with changing_project(actor, project) as change:
        run.engine = _with_a_model(engine or _engine_for(change.project))
        return _rework(change, run)


def start_split(
    actor: Actor, project: Project, key: str, instruction: str = "", engine: Engine | None = None
) -> Run:
    """A model proposes a draft in which the task is split."""
    with changing_project(actor, project) as change:
        task = open_task(load_plan(change.project), get_task(change.project, key).key)
        engine = _with_a_model(engine or _engine_for(change.project))
        return _rework(
            change, Run(kind=Run.Kind.SPLIT, engine=engine, instruction=instruction, subjects=[task.id])
        )


def apply_waiting_answers(change: ProjectChange) -> None:
    """Part of an action. With no model, an answer reaches its tasks through their briefs alone."""
    project = change.project
    if project.unapplied_answers and not project.runs.filter(status__in=Run.UNFINISHED).exists():
        if (engine := _engine_for(project)) != Engine.BUILTIN:
            _rework(change, Run(kind=Run.Kind.ANSWERS, engine=engine, subjects=project.unapplied_answers))
        project.unapplied_answers = []
        project.save(update_fields=["unapplied_answers"])


def require_no_unfinished_run(project: Project) -> None:
    if other := project.runs.filter(status__in=Run.UNFINISHED).first():
        raise WrongState(f"{other} is still {other.status}. Wait for it, or cancel it.")


def _rework(change: ProjectChange, run: Run) -> Run:
    """A run on the plan that there is. Where a draft is pending, it works on that."""
    project = change.project
    if not project.has_plan:
        raise WrongState(f"{project} has no plan yet. Upload a design and plan it.")
    if preview := preview_of(project):
        sources, live, start = preview.draft.sources.all(), preview.live, preview.plan
    else:
        sources, live = project.sources.all(), (start := load_plan(project))
    return _start(change, run, list(sources.values_list("pk", flat=True)), base=live, start=start)


def _start(
    change: ProjectChange, run: Run, sources: Sequence[int], *, base: Plan | None, start: Plan | None
) -> Run:
    project = change.project
    require_no_unfinished_run(project)
    run.project, run.guidance, run.started_by = project, project.guidance, change.actor.user
    run.model = model_for(run)
    run.base, run.start = (plan and plan_to_data(plan) for plan in (base, start))
    queue(run)
    run.sources.set(sources)
    kind = "replan" if run.kind == Run.Kind.PLAN and start else run.kind
    RunStep.objects.bulk_create(RunStep(run=run, name=step) for step in steps_of(Engine(run.engine), kind))
    details = {"kind": run.kind, "engine": run.engine, "model": run.model, "afresh": run.afresh}
    change.record(EventType.RUN_QUEUED, run.pk, after=details, reason=run.instruction)
    return run


def _setup_of(project: Project, engine: Engine) -> str:
    """When one of these changes, every task may have to, so the whole design is planned again."""
    snapshot = Snapshot.objects.filter(project=project).values_list("pk", flat=True).first()
    guidance = "" if engine == Engine.BUILTIN else project.guidance
    return hashlib.sha256(json.dumps([guidance, project.standard_tasks, snapshot]).encode()).hexdigest()


def _engine_for(project: Project) -> Engine:
    """A plan that was relayed goes on being relayed, until a model is connected."""
    relayed = project.engine == Engine.RELAY and not project.sample
    return Engine.RELAY if relayed and not configured_model() else default_engine()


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
