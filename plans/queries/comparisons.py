"""What differs between two plans, or two versions of a document."""

from collections.abc import Sequence
from typing import NamedTuple

from django.conf import settings
from django.db.models import QuerySet

from plans.domain.diff import diff
from plans.domain.errors import NotFound
from plans.domain.matching import DesignChanges, affected_tasks, match_elements
from plans.domain.phrases import excerpt
from plans.domain.plan import Plan, Task
from plans.domain.review import Change, FieldChange, Operation, Subject
from plans.formats.documents import read_design
from plans.formats.plans import plan_from_data
from plans.models import DocumentVersion, Project
from plans.queries.drafts import get_revision
from plans.queries.plan_values import load_plan
from plans.queries.remembered import remembered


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


@remembered
def compare_revisions(project: Project, old: int, new: int | None) -> Comparison:
    """With no `new`, the plan as it stands."""
    before = plan_from_data(get_revision(project, old).plan)
    return compare_plans(
        before, plan_from_data(get_revision(project, new).plan) if new else load_plan(project)
    )


@remembered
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
