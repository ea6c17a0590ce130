"""A draft waits beside the live plan, which goes on working, until someone accepts or rejects it."""

from collections.abc import Iterable

from plans.actions.changes import ProjectChange, changing_project
from plans.actions.edit_rules import require_sound
from plans.actions.storing import store_plan, take_revision
from plans.domain.diff import diff
from plans.domain.errors import NotFound, WrongState
from plans.domain.plan import Plan
from plans.formats.plans import plan_to_data
from plans.models import Draft, EventType, Project, Revision
from plans.queries.access import Actor
from plans.queries.drafts import get_preview, pending_draft


def propose(
    change: ProjectChange, base: Plan, plan: Plan, sources: Iterable[int], cause: Revision.Cause, reason: str
) -> None:
    """Part of an action. It takes the place of any earlier draft, which lives on as a revision."""
    Draft.objects.filter(project=change.project).delete()
    draft = Draft.objects.create(
        project=change.project,
        base=plan_to_data(base),
        plan=plan_to_data(plan),
        author=change.actor.name,
        reason=reason,
    )
    sources = list(sources)
    draft.sources.set(sources)
    revision = take_revision(change, plan, cause)
    revision.sources.set(sources)
    details = {"revision": revision.number, "changes": len(diff(base, plan))}
    change.record(EventType.DRAFT_PROPOSED, change.project.slug, after=details, reason=reason)


def accept_draft(actor: Actor, project: Project) -> None:
    """Before the first approval, as an edit would. After it, a draft goes in by `approve_plan` alone."""
    with changing_project(actor, project) as change:
        preview = get_preview(change.project)
        if change.project.is_approved:
            raise WrongState("The plan is approved, so its draft must be approved too, by a lead.")
        report = require_sound(change, preview.live, preview.plan)
        store_plan(change, preview.plan, preview.draft.sources.values_list("pk", flat=True), report=report)
        change.record(EventType.DRAFT_ACCEPTED, project.slug, reason=preview.draft.reason)
        preview.draft.delete()


def reject_draft(actor: Actor, project: Project, reason: str = "") -> None:
    with changing_project(actor, project) as change:
        draft = pending_draft(change.project)
        if draft is None:
            raise NotFound(f"{project} has no pending draft.")
        draft.delete()
        change.record(EventType.DRAFT_REJECTED, project.slug, reason=reason)
