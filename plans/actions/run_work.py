"""What a worker does with a run. It may write only while it holds the run's lease.

Leases, steps and calls are the run's own record and make no events. Its start, its end and its plan do.
"""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from plans.actions.changes import ProjectChange, changing_as_read, changing_project, reading, retried
from plans.actions.drafts import Offer, PlanSource, apply_offer, drop_draft, offer_of_changes, offer_of_plan
from plans.actions.runs import apply_waiting_answers, finish_run, queue_run
from plans.domain.diff import diff
from plans.domain.plan import Plan
from plans.models import Call, EventType, Project, Report, Revision, Run, Via
from plans.planning.call_folder import FolderLog
from plans.planning.llm.calls import Answer, MemoryLog, Request
from plans.planning.progress import Step
from plans.queries.access import PLANNER, Actor
from plans.queries.drafts import clash_messages, draft_name, pending_draft, proposal_of
from plans.queries.projects import RECORDING
from plans.store.copies import drop_unused_copies
from plans.text.decoding import marked

MOST_WORKERS_LOST = 5

_ONLY_PROPOSE = {Run.Kind.REVISE, Run.Kind.SPLIT}


class LeaseLost(Exception):
    """The run was cancelled, or given to another worker."""


def claim_run(run_id: int) -> Run | None:
    """The run with a new lease, or None if it is not there to be taken: messages can arrive twice."""
    queued = Run.objects.filter(pk=run_id, status=Run.Status.QUEUED)
    run = queued.select_related("project").first()
    if run is None:
        return None
    with changing_project(PLANNER, run.project) as change:
        change.nothing_changed()
        started = run.started_at or timezone.now()
        if not queued.update(
            status=Run.Status.RUNNING, lease=uuid.uuid4(), due_at=_lease_end(), started_at=started
        ):
            return None
        if run.started_at is None:
            change.record(EventType.RUN_STARTED, run.pk)
        run.refresh_from_db()
    return run


def renew_lease(run: Run, *, activity: str | None = None) -> None:
    """Within a transaction, this also keeps the lease from changing hands until the commit."""
    held = Run.objects.filter(pk=run.pk, lease=run.lease, status=Run.Status.RUNNING)
    if not held.update(due_at=_lease_end(), activity=F("activity") if activity is None else activity):
        raise LeaseLost


@transaction.atomic
def begin_step(run: Run, step: Step) -> None:
    renew_lease(run)
    run.steps.get_or_create(name=step)
    run.steps.filter(name=step, started_at=None).update(started_at=timezone.now())


@transaction.atomic
def end_step(run: Run, step: Step, summary: str) -> None:
    renew_lease(run, activity="")
    run.steps.filter(name=step, finished_at=None).update(finished_at=timezone.now(), summary=summary)


@transaction.atomic
def add_notice(run: Run, notice: str) -> None:
    renew_lease(run)
    if notice not in run.notices:
        run.notices.append(notice)
        run.save(update_fields=["notices"])


def sweep_runs() -> None:
    """Sends again for runs whose message was lost, or whose worker died."""
    due = Run.objects.filter(status__in=[Run.Status.QUEUED, Run.Status.RUNNING], due_at__lte=timezone.now())
    for found in due.select_related("project"):
        with changing_project(PLANNER, found.project) as change:
            run = due.select_for_update().filter(pk=found.pk).first()
            if run and run.status == Run.Status.RUNNING:
                _recover(change, run)
                continue
            if run:
                queue_run(run)
            change.nothing_changed()


def _recover(change: ProjectChange, run: Run) -> None:
    run.workers_lost += 1
    if run.workers_lost < MOST_WORKERS_LOST:
        run.messages_sent = 0
        queue_run(run)
        change.record(EventType.RUN_INTERRUPTED, run.pk)
    else:
        error = f"Its worker stopped {run.workers_lost} times. See the worker's log and memory, then resume the run."
        finish_run(run, Run.Status.FAILED, error)
        change.record(EventType.RUN_FAILED, run.pk, reason=error)


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)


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


def succeed_run(run: Run, plan: Plan) -> None:
    _deliver(run, plan)
    apply_waiting_answers(PLANNER, run.project)


@retried
def _deliver(run: Run, plan: Plan) -> None:
    actor = _author_of(run)
    with reading(actor, run.project) as project:
        plan = replace(plan, date=project.date or run.created_at.date().isoformat())
        if run.recorded:
            plan = replace(plan, model=run.model)
        draft, name = pending_draft(project), draft_name(project)
        builds_on_draft = bool(draft and run.kind != Run.Kind.PLAN and draft.created_at <= run.created_at)
        offer, notices = _offer_of(run, project, plan, builds_on_draft=builds_on_draft)
    with changing_as_read(actor, project, offer.at_stake) as change:
        renew_lease(run)
        asked_before = set(project.questions.values_list("text", flat=True))
        revision = apply_offer(change, offer)
        if run.kind == Run.Kind.PLAN and project.is_approved and not offer.is_pending:
            drop_draft(change, "The design agrees with the plan again.")
        run.notices += notices
        if draft and not builds_on_draft and pending_draft(project) != draft:
            run.notices.append(f"It took the place of {name}, which stays among the revisions.")
        _report(change, run, offer, revision)
        finish_run(run, Run.Status.SUCCEEDED)
        asked = [each.key for each in project.questions.filter(answer="") if each.text not in asked_before]
        change.record(
            EventType.RUN_SUCCEEDED, run.pk, after={"questions": asked} if asked else None, by=PLANNER
        )


def fail_run(run: Run, error: str) -> None:
    with changing_project(PLANNER, run.project) as change:
        renew_lease(run)
        finish_run(run, Run.Status.FAILED, error)
        change.record(EventType.RUN_FAILED, run.pk, reason=error)


@transaction.atomic
def wait_for_answers(run: Run, requests: Sequence[Request]) -> None:
    """Parks a relayed run until these requests are answered. It holds no worker meanwhile."""
    renew_lease(run)
    run.calls.filter(answered_at=None).exclude(key__in=[request.key for request in requests]).delete()
    run.status, run.lease = Run.Status.WAITING, None
    run.save(update_fields=["status", "lease"])


def _offer_of(run: Run, project: Project, plan: Plan, *, builds_on_draft: bool) -> tuple[Offer, list[str]]:
    """With the notices that it adds to the run."""
    actor, versions = _author_of(run), list(run.sources.values_list("pk", flat=True))
    request = _request(run, plan, proposal_of(project) if builds_on_draft else {})
    source = PlanSource(Revision.Cause.RUN, run.instruction or _name(run), versions, request)
    if run.start is None:
        return offer_of_plan(actor, project, plan, source), []
    base, ask = (run.base or run.start).as_value(), builds_on_draft or run.kind in _ONLY_PROPOSE
    offer = offer_of_changes(actor, project, base, plan, source, ask=ask)
    return offer, [] if offer.is_pending or diff(base, plan) else ["No task had to change."]


def _request(run: Run, plan: Plan, earlier: Mapping[str, Any]) -> dict[str, object]:
    """What people asked for, in this run and in the `earlier` draft that it builds on."""
    if not (
        run.kind in _ONLY_PROPOSE or "requested" in earlier or earlier.get("cause") == Revision.Cause.IMPORT
    ):
        return {}
    parts = dict(earlier.get("parts", {}))
    if run.kind == Run.Kind.SPLIT and run.start:
        known = run.start.as_value().tasks_by_id
        whole = parts.get(known[run.subjects[0]].title, run.subjects[0])
        parts |= {task.title: whole for task in plan.tasks if task.id not in known}
    return {"requested": True, "parts": parts}


def _report(change: ProjectChange, run: Run, offer: Offer, revision: Revision | None) -> None:
    if not offer.is_pending:  # A draft shows its own clashes, as they stand when it is read.
        run.notices += [clash for clash in clash_messages(offer.clashes) if clash not in run.notices]
    run.base = run.start = None  # Only a run that may be resumed needs them.
    run.save(update_fields=["notices", "base", "start"])
    drop_unused_copies(change.project)
    if revision:
        details = {
            "revision": revision.number,
            "tasks": len(offer.plan.top_level_tasks),
            "score": change.project.assessment.score,
        }
        change.record(EventType.PLAN_DRAFTED, change.project.slug, after=details, reason=_name(run))


def _name(run: Run) -> str:
    return f"{run}: {run.get_kind_display()}"


def _author_of(run: Run) -> Actor:
    return Actor(run.model or f"The {run.engine} engine", Via.JOB)
