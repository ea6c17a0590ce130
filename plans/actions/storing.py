"""The last step of every action that changes the plan's shape."""

from collections.abc import Iterable
from dataclasses import replace

from django.conf import settings

from plans.actions.assessments import reassess
from plans.actions.changes import ProjectChange
from plans.actions.plan_rows import write_plan
from plans.actions.schema_safety import hold_risky_tasks
from plans.actions.task_states import mark_finding, set_status
from plans.domain.checks import Report
from plans.domain.diff import diff
from plans.domain.plan import Plan, Status
from plans.formats.plans import plan_from_data, plan_to_data
from plans.models import Draft, EventType, Finding, Revision
from plans.queries.access import PLANNER
from plans.queries.plan_values import load_plan
from plans.queries.ready import OPEN


def store_plan(
    change: ProjectChange,
    plan: Plan,
    sources: Iterable[int] | None = None,
    *,
    report: Report | None = None,
    reason: str = "",
) -> None:
    """`sources` are the document versions that its elements point into, where those have changed.

    `report` is what the checks say of it, where they have been run already.
    """
    settings.LIMITS.require_room_for(len(plan.tasks))
    _end_removed_tasks(change, plan, reason)
    plan = replace(plan, blueprint=change.project.blueprint)  # The project's setting, whatever a file says.
    write_plan(change.project, plan)
    reassess(change.project, plan, report)
    hold_risky_tasks(change, plan)
    if sources is not None:
        change.project.sources.set(sources)


def replace_plan(change: ProjectChange, plan: Plan, sources: Iterable[int]) -> None:
    """Starts again, before the first approval. An id may then mean another task, so no row is kept."""
    assert not change.project.is_approved
    keep_edits(change)
    change.project.phases.all().delete()
    change.project.questions.all().delete()
    Draft.objects.filter(project=change.project).delete()
    store_plan(change, plan, sources)


def keep_edits(change: ProjectChange) -> None:
    """An edit takes no revision, so one is taken before the plan is replaced, or nothing could bring it back."""
    last = change.project.revisions.first()
    if last and diff(plan_from_data(last.plan), live := load_plan(change.project)):
        revision = take_revision(change, live, Revision.Cause.EDITS)
        change.record(
            EventType.EDITS_KEPT, change.project.slug, after={"revision": revision.number}, by=PLANNER
        )


def take_revision(change: ProjectChange, plan: Plan, cause: Revision.Cause) -> Revision:
    project = change.project
    revision = project.revisions.create(
        number=project.revisions.count() + 1, cause=cause, plan=plan_to_data(plan), author=change.actor.name
    )
    revision.sources.set(project.sources.values_list("pk", flat=True))
    return revision


def _end_removed_tasks(change: ProjectChange, plan: Plan, reason: str) -> None:
    """A removed task takes its findings with it. One that had work on it stays, as skipped."""
    skipped = {task.id for task in plan.top_level_tasks if task.status is Status.SKIPPED}
    still_open = change.project.tasks.filter(status__in=OPEN).values_list("key", flat=True)
    kept = {id_ for task in plan.tasks for id_ in (task.id, *task.former_ids)}
    for finding in (
        change.project.findings.filter(state=Finding.State.OPEN).exclude(task=None).select_related("task")
    ):
        if finding.task and finding.task.key not in kept:
            mark_finding(
                change,
                finding,
                Finding.State.DISMISSED,
                f"Its task, {finding.task.key}, was removed. {reason}",
            )
    for key in sorted(skipped.intersection(still_open)):
        set_status(
            change,
            change.project.tasks.get(key=key),
            Status.SKIPPED,
            EventType.TASK_SKIPPED,
            reason or "It was removed from the plan.",
            removed=True,
        )
