"""Drafts and revisions: what accepting or restoring one would do, and how two differ."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import CharField, QuerySet, Value
from django.db.models.functions import Concat

from plans.designs import read_design
from plans.domain.diff import diff
from plans.domain.digest import digest
from plans.domain.matching import DesignChanges, affected_tasks, match_elements
from plans.domain.merge import Clash, is_untouched, losses, merge, restored
from plans.domain.plan import Plan, Task
from plans.domain.review import Change, FieldChange, Operation, Subject
from plans.errors import NotFound, WrongState
from plans.models import DocumentVersion, Draft, EventType, Project, Revision
from plans.queries.edits import build_state, handwork_of, requested_revisions, skipped_by_hand
from plans.store.loading import load_plan
from plans.text.phrases import excerpt

# Both parts are stored, so no plan is read. Each new draft is a new row, with an id of its own.
DIGEST = Concat("pk", Value("-"), "assessment__digest", Value("-"), "draft__pk", output_field=CharField())


@dataclass(frozen=True)
class Preview:
    draft: Draft
    live: Plan
    plan: Plan
    """The draft, merged with all that has happened to the live plan since."""
    clashes: tuple[Clash, ...]


def pending_draft(project: Project) -> Draft | None:
    return Draft.objects.filter(project=project).first()


def draft_name(project: Project) -> str:
    """Empty if none is pending."""
    draft = Draft.objects.filter(project=project).only("author", "reason").first()
    return f"the pending draft by {draft.author} (“{excerpt(draft.reason)}”)" if draft else ""


def proposal_of(project: Project) -> Mapping[str, Any]:
    """What was recorded of the newest draft when it was proposed."""
    proposals = project.chain.events.filter(action=EventType.DRAFT_PROPOSED)
    return proposals.values_list("after", flat=True).first() or {}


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
    merged = merge(draft.base.as_value(), draft.plan.as_value(), live, build_state(project))
    requested = requested_revisions(project, proposal_of(project).get("cause", Revision.Cause.IMPORT))
    lost = losses(live, merged.plan, handwork_of(project, live, requested))
    return Preview(draft, live, merged.plan, (*lost, *merged.clashes))


def clash_messages(clashes: Iterable[Clash]) -> list[str]:
    return list(map(str, clashes))


def get_revision(project: Project, number: int) -> Revision:
    revision = project.revisions.filter(number=number).first()
    if revision is None:
        raise NotFound(f"{project} has no revision {number}.")
    return revision


def _clashes_in(project: Project) -> Sequence[Clash]:
    return preview.clashes if (preview := preview_of(project)) else ()


def digest_of(project: Project, clashes_in: Callable[[Project], Sequence[Clash]] = _clashes_in) -> str | None:
    """Names the plan, its draft, and the clashes between them, which say what the draft would lose.

    A page reads it before the plan, so that it never names something newer than the page shows.
    """
    if not project.has_plan:
        return None
    rows = Project.objects.filter(pk=project.pk).values_list(DIGEST, flat=True)
    stored: str | None = getattr(project, "digest", None) or rows.first()  # A list reads it with its rows.
    has_draft = stored and not stored.endswith("-")
    if has_draft and (clashes := clashes_in(project)):
        return f"{stored}-{_hash(clash_messages(clashes))}"
    return stored


def _hash(lines: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:20]


def require_digest(project: Project, digest: str | None) -> None:
    if digest is not None and digest != digest_of(project):
        raise WrongState(
            "The plan or its draft has changed since you read it, so nothing was done. "
            "Load it again, read what has changed, and decide on that."
        )


@dataclass(frozen=True)
class Restoration:
    revision: Revision
    live: Plan
    plan: Plan
    clashes: tuple[Clash, ...] = ()
    """The work of people that it would undo, and then what it cannot bring back."""
    starts_over: bool = False
    """Whether the live plan is untouched, so that the revision comes back with its own ids."""

    @property
    def digest(self) -> str:
        """Names these consequences, so that a restore can be refused once they have changed."""
        plans = (digest(plan, with_statuses=False) for plan in (self.live, self.plan))
        return _hash([*plans, *clash_messages(self.clashes)])


def restoration_of(project: Project, number: int) -> Restoration:
    revision, live, state = get_revision(project, number), load_plan(project), build_state(project)
    old, work = revision.plan.as_value(), handwork_of(project, live)
    if is_untouched(live, work, old, state):
        return Restoration(revision, live, replace(old, waivers=()), starts_over=True)
    merged = restored(old, live, state, skipped_by_hand(project))
    return Restoration(revision, live, merged.plan, (*losses(live, merged.plan, work), *merged.clashes))


class Comparison(NamedTuple):
    plan: Sequence[Change]
    design: Sequence[Change]
    renumbered: int
    affected: Sequence[Task]
    """The tasks of the earlier plan that cite what was reworded or removed."""

    @property
    def watched(self) -> set[str]:
        """Progress is no difference, but an affected task is shown with its status."""
        return {task.place.top_id for task in self.affected}


def compare_plans(before: Plan, after: Plan) -> Comparison:
    matched = match_elements(before.elements, after.elements)
    same = {match.old.id for match in matched.unchanged}
    # By id, one inserted requirement would seem to change all that follow it.
    changes = [c for c in diff(before, after) if c.subject is not Subject.ELEMENT or c.id in same]
    return Comparison(changes, _as_changes(matched), len(matched.renumbered), affected_tasks(before, matched))


class Consequences(NamedTuple):
    """What a page shows of a restore. It holds neither plan, so it is quick to read from the cache."""

    comparison: Comparison
    clashes: Sequence[Clash]
    digest: str
    watched: set[str]


def consequences_of_restoring(project: Project, number: int) -> Consequences:
    found = restoration_of(project, number)
    everything = {task.id for task in found.live.top_level_tasks}  # Any work can make a clash.
    return Consequences(compare_plans(found.live, found.plan), found.clashes, found.digest, everything)


def compare_revisions(project: Project, old: int | None, new: int | None) -> Comparison:
    """With no `new`, the plan as it stands. With no `old`, the plan that was live when `new` was made."""
    if not new:
        return compare_plans(get_revision(project, old or 1).plan.as_value(), load_plan(project))
    after = get_revision(project, new)
    before = get_revision(project, old).plan if old else after.base or _last_live(project, after).plan
    return compare_plans(before.as_value(), after.plan.as_value())


def compare_versions(project: Project, old: DocumentVersion, new: DocumentVersion) -> Comparison:
    """Each is read among the plan's other documents, on which its elements' ids depend."""
    planned = list(project.sources.select_related("document").defer("content"))
    others = [v.as_value() for v in planned if v.document_id not in {old.document_id, new.document_id}]
    before, after = (read_design([*others, v.as_value()], settings.LIMITS).elements for v in (old, new))
    matched = match_elements(before, after)
    affected = affected_tasks(load_plan(project), matched) if old in planned else ()
    return Comparison((), _as_changes(matched), len(matched.renumbered), affected)


def versions_of(project: Project) -> QuerySet[DocumentVersion]:
    versions = DocumentVersion.objects.filter(document__project=project).select_related("document")
    return versions.defer("content", "text").order_by("document__name", "-number")


def get_version(project: Project, document: str, number: int) -> DocumentVersion:
    version = versions_of(project).filter(document__name=document, number=number).first()
    if version is None:
        raise NotFound(f"{project} has no version {number} of {document!r}.")
    return version


def _last_live(project: Project, revision: Revision) -> Revision:
    """For a revision with no base: the newest before it that was not merely proposed."""
    decisions = project.chain.events.filter(action__in=[EventType.DRAFT_PROPOSED, EventType.DRAFT_ACCEPTED])
    proposed: list[int] = []
    for action, number in decisions.order_by("number").values_list("action", "after__revision"):
        if action == EventType.DRAFT_PROPOSED:
            proposed.append(number)
        else:
            del proposed[-1:]
    return (
        project.revisions.filter(number__lt=revision.number).exclude(number__in=proposed).first() or revision
    )


def _as_changes(matched: DesignChanges) -> list[Change]:
    sides = [
        *((Operation.ADD, new, "", new.text) for new in matched.added),
        *((Operation.CHANGE, new, old.text, new.text) for old, new in matched.reworded),
        *((Operation.REMOVE, old, old.text, "") for old in matched.removed),
    ]
    return [
        Change(
            operation=operation,
            subject=Subject.ELEMENT,
            id=element.id,
            title=excerpt(" › ".join([element.document, *element.section[-1:]])),
            fields=(FieldChange(field="text", before=before, after=after),),
        )
        for operation, element, before, after in sides
    ]
