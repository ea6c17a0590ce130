"""A pending draft, as it would stand if it were accepted now."""

from collections.abc import Iterable
from dataclasses import dataclass

from plans.domain.edits import NOT_APPROVED, BuildState
from plans.domain.errors import NotFound
from plans.domain.merge import Clash, merge
from plans.domain.plan import Plan
from plans.formats.plans import plan_from_data
from plans.models import Draft, EventType, Phase, Project, Revision
from plans.queries.plan_values import load_plan


@dataclass(frozen=True)
class Preview:
    draft: Draft
    live: Plan
    plan: Plan
    """The draft, merged with all that has happened to the live plan since."""
    clashes: tuple[Clash, ...]


def pending_draft(project: Project) -> Draft | None:
    return Draft.objects.filter(project=project).first()


def plan_in_view(project: Project, *, draft: bool) -> Plan:
    """The live plan, or its pending draft. Until the first approval, the live plan is itself the draft."""
    if draft and (project.is_approved or pending_draft(project)):
        return get_preview(project).plan
    return load_plan(project)


def get_preview(project: Project) -> Preview:
    if preview := preview_of(project):
        return preview
    raise NotFound(f"{project} has no pending draft.")


def preview_of(project: Project) -> Preview | None:
    draft = pending_draft(project)
    if draft is None:
        return None
    live = load_plan(project)
    merged = merge(plan_from_data(draft.base), plan_from_data(draft.plan), live, build_state(project))
    return Preview(draft, live, merged.plan, merged.clashes)


def told(clashes: Iterable[Clash]) -> list[str]:
    return list(map(str, clashes))


def build_state(project: Project) -> BuildState:
    if not project.is_approved:
        return NOT_APPROVED
    phases = list(project.phases.all())
    return BuildState(
        worked=frozenset(
            project.tasks.exclude(started_at=None, finished_at=None).values_list("key", flat=True)
        ),
        started=frozenset(phase.number for phase in phases if phase.status != Phase.Status.PLANNED),
        complete=frozenset(phase.number for phase in phases if phase.status == Phase.Status.COMPLETE),
        active=next((phase.number for phase in phases if phase.is_current), None),
    )


def skipped_by_hand(project: Project) -> set[str]:
    """The tasks whose last skip was someone's decision about the work, and not their removal from the plan."""
    skips = project.chain.events.filter(action=EventType.TASK_SKIPPED, task__project=project).order_by(
        "number"
    )
    last = dict(skips.values_list("task__key", "after"))
    return {key for key, details in last.items() if "removed" not in (details or {})}


def get_revision(project: Project, number: int) -> Revision:
    revision = project.revisions.filter(number=number).first()
    if revision is None:
        raise NotFound(f"{project} has no revision {number}.")
    return revision
