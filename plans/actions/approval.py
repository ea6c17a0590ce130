"""The gate, and going back to a plan that passed it before."""

from plans.actions.changes import ProjectChange, changing_project
from plans.actions.edit_rules import require_one_holder_a_file, require_sound
from plans.actions.phases import advance
from plans.actions.schema_safety import hold_risky_tasks
from plans.actions.storing import keep_edits, store_plan, take_revision
from plans.actions.task_states import reopen
from plans.domain.checks import check
from plans.domain.errors import NotAllowed, WrongState
from plans.domain.gate import Refused, obstacles
from plans.domain.merge import Clash, restored
from plans.domain.plan import Plan, Status
from plans.formats.plans import plan_from_data
from plans.models import EventType, Project, Revision, Role, Via
from plans.queries.access import Actor
from plans.queries.drafts import build_state, get_revision, preview_of, skipped_by_hand, told
from plans.queries.plan_values import load_plan


def approve_plan(actor: Actor, project: Project) -> Revision:
    """Approves the plan or, once that is approved, its pending draft."""
    if actor.via == Via.JOB:
        raise NotAllowed("Only a person can approve a plan.")
    with changing_project(actor, project, Role.LEAD) as change:
        project = change.project
        if not project.has_plan:
            raise WrongState(f"{project} has no plan to approve yet. Upload a design and plan it.")
        preview = preview_of(project) if project.is_approved else None
        if project.is_approved and not preview:
            raise WrongState("The plan is already approved, and no draft is pending.")
        plan = preview.plan if preview else load_plan(project)
        report = check(plan, exempt_files=project.exempt_files)
        if problems := obstacles(plan, report):
            raise Refused("The plan cannot be approved yet.", problems)
        if preview:
            require_one_holder_a_file(preview.live, plan)
            store_plan(change, plan, preview.draft.sources.values_list("pk", flat=True), report=report)
            preview.draft.delete()
        else:
            project.state = Project.State.APPROVED
            project.save(update_fields=["state"])
            hold_risky_tasks(change, plan)
        revision = take_revision(change, plan, Revision.Cause.APPROVAL)
        clashes = told(preview.clashes) if preview else []
        change.record(
            EventType.PLAN_APPROVED, project.slug, after={"revision": revision.number, "clashes": clashes}
        )
        advance(change)
    return revision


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
