"""How a run ends, and where its plan goes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from django.db import transaction

from plans.actions.changes import ProjectChange, changing_project
from plans.actions.drafts import propose
from plans.actions.phases import advance
from plans.actions.run_states import finish
from plans.actions.run_work import renew_lease
from plans.actions.runs import apply_waiting_answers
from plans.actions.storing import replace_plan, store_plan, take_revision
from plans.domain.diff import diff
from plans.domain.merge import aligned, merge, without_peoples_tasks
from plans.domain.plan import Plan
from plans.formats.plans import plan_from_data
from plans.models import Draft, EventType, Revision, Run, Via
from plans.planning.calls import Request
from plans.queries.access import PLANNER, Actor
from plans.queries.build_state import build_state
from plans.queries.drafts import told
from plans.queries.plan_values import load_plan

_ONLY_PROPOSE = {Run.Kind.REVISE, Run.Kind.SPLIT}


def succeed(run: Run, plan: Plan) -> None:
    with _ending(run) as change:
        project, sources = change.project, list(run.sources.values_list("pk", flat=True))
        plan = replace(plan, date=project.date or run.created_at.date().isoformat())
        if run.recorded:
            plan = replace(plan, model=run.model)
        if run.start is None and not project.is_approved:
            replace_plan(change, plan, sources)
            _record_plan(change, run, plan)
        elif run.start is None:
            live = load_plan(project)
            plan = aligned(plan, live)
            _deliver(change, run, without_peoples_tasks(live, plan), plan, sources)
        else:
            _deliver(change, run, plan_from_data(run.base or run.start), plan, sources)
        finish(run, Run.Status.SUCCEEDED)
        change.record(EventType.RUN_SUCCEEDED, run.pk, by=PLANNER)
        change.actor = PLANNER
        apply_waiting_answers(change)


def fail(run: Run, error: str) -> None:
    with _ending(run) as change:
        finish(run, Run.Status.FAILED, error)
        change.record(EventType.RUN_FAILED, run.pk, reason=error, by=PLANNER)


@transaction.atomic
def wait(run: Run, requests: Sequence[Request]) -> None:
    """Parks a relayed run until these requests are answered. It holds no worker meanwhile."""
    renew_lease(run)
    run.calls.filter(answered_at=None).exclude(key__in=[request.key for request in requests]).delete()
    run.status, run.lease = Run.Status.WAITING, None
    run.save(update_fields=["status", "lease"])


def _deliver(change: ProjectChange, run: Run, base: Plan, plan: Plan, sources: Sequence[int]) -> None:
    """What people did while the run worked is kept. A change to an approved plan only ever becomes a draft."""
    project = change.project
    has_draft = Draft.objects.filter(project=project).exists()
    changes = diff(base, plan)
    if changes and (
        project.is_approved or run.kind in _ONLY_PROPOSE or (has_draft and run.kind != Run.Kind.PLAN)
    ):
        propose(
            change,
            base,
            plan,
            sources,
            Revision.Cause.RUN,
            run.instruction or f"{run}: {run.get_kind_display()}",
        )
        return
    if has_draft and run.kind == Run.Kind.PLAN and project.is_approved:
        Draft.objects.filter(project=project).delete()
        change.record(EventType.DRAFT_REJECTED, project.slug, reason="The design agrees with the plan again.")
    live = load_plan(project)
    merged = merge(base, plan, live, build_state(project))
    run.notices += told(merged.clashes) + ([] if changes else ["No task had to change."])
    run.save(update_fields=["notices"])
    if merged.plan == live:
        project.sources.set(sources)
    else:
        store_plan(change, merged.plan, sources)
        _record_plan(change, run, merged.plan)
        advance(change)


def _record_plan(change: ProjectChange, run: Run, plan: Plan) -> None:
    revision = take_revision(change, plan, Revision.Cause.RUN)
    details = {
        "revision": revision.number,
        "tasks": len(plan.top_level_tasks),
        "score": change.project.assessment.score,
    }
    change.record(
        EventType.PLAN_DRAFTED, change.project.slug, after=details, reason=f"{run}: {run.get_kind_display()}"
    )


@contextmanager
def _ending(run: Run) -> Iterator[ProjectChange]:
    with changing_project(Actor(run.model or f"The {run.engine} engine", Via.JOB), run.project) as change:
        renew_lease(run)
        yield change
