"""A pending draft, as it would stand if it were accepted now."""

from collections.abc import Iterable
from dataclasses import dataclass

from plans.domain.errors import NotFound
from plans.domain.merge import Clash, merge
from plans.domain.plan import Plan
from plans.formats.plans import plan_from_data
from plans.models import Draft, Project, Revision
from plans.queries.build_state import build_state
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


def get_revision(project: Project, number: int) -> Revision:
    revision = project.revisions.filter(number=number).first()
    if revision is None:
        raise NotFound(f"{project} has no revision {number}.")
    return revision
