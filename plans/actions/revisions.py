"""Going back to a plan that passed the gate before."""

from plans.actions.changes import ProjectChange, changing_project
from plans.actions.edit_rules import require_sound
from plans.actions.phases import advance
from plans.actions.storing import keep_edits, store_plan, take_revision
from plans.actions.task_states import reopen
from plans.domain.merge import Clash, restored
from plans.domain.plan import Plan, Status
from plans.formats.plans import plan_from_data
from plans.models import EventType, Project, Revision, Role
from plans.queries.access import Actor
from plans.queries.build_state import build_state, skipped_by_hand
from plans.queries.drafts import get_revision, told
from plans.queries.plan_values import load_plan


def restore_revision(actor: Actor, project: Project, number: int) -> tuple[Revision, tuple[Clash, ...]]:
    """Brings back what a revision says, as a new revision. Progress and fix tasks stay as they are."""
    with changing_project(actor, project, Role.LEAD) as change:
        project = change.project
        old, live = get_revision(project, number), load_plan(project)
        merged = restored(plan_from_data(old.plan), live, build_state(project), skipped_by_hand(project))
        report = require_sound(change, live, merged.plan)
        keep_edits(change)
        _reopen_returning(change, merged.plan, f"Revision {number} was restored.")
        store_plan(change, merged.plan, old.sources.values_list("pk", flat=True), report=report)
        revision = take_revision(change, merged.plan, Revision.Cause.RESTORE)
        details = {
            "restored": number,
            "revision": revision.number,
            "clashes": told(merged.clashes),
        }
        change.record(EventType.PLAN_RESTORED, project.slug, after=details)
        advance(change)
    return revision, merged.clashes


def _reopen_returning(change: ProjectChange, plan: Plan, reason: str) -> None:
    wanted = (task for task in plan.top_level_tasks if not task.status.settled)
    keys = {id_ for task in wanted for id_ in (task.id, *task.former_ids)}
    for task in change.project.tasks.filter(parent=None, status=Status.SKIPPED):
        if task.key in keys:
            reopen(change, task, reason)
