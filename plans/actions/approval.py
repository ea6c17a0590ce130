"""The gate: a lead approves the plan, or its draft."""

from plans.actions.changes import changing_project
from plans.actions.edit_rules import require_one_holder_a_file
from plans.actions.phases import advance
from plans.actions.schema_safety import hold_risky_tasks
from plans.actions.storing import store_plan, take_revision
from plans.domain.checks import check
from plans.domain.errors import NotAllowed, WrongState
from plans.domain.gate import Refused, obstacles
from plans.models import EventType, Project, Revision, Role, Via
from plans.queries.access import Actor
from plans.queries.drafts import preview_of, told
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
