from plans.actions.findings import dismiss_finding, promote_finding
from plans.admin.bulk import ReasonForm, bulk
from plans.admin.reading import Reading, by_project
from plans.models import Finding
from plans.queries.access import Actor


class FindingAdmin(Reading[Finding]):
    """A finding is what a report said, so its words are not edited."""

    list_display = ("title", "project", "severity", "kind", "state", "location", "task")
    list_filter = [by_project(), "state", "severity", "kind"]
    list_select_related = ["project", "task"]
    search_fields = ["title", "detail", "file", "test"]
    ordering = ["-id"]
    actions = ["promote", "dismiss"]
    fields = readonly_fields = (*list_display, "detail", "test", "owner", "report", "reason", "closed_at")

    @bulk("Promote to a task", order=["id"])
    def promote(self, actor: Actor, row: Finding) -> None:
        promote_finding(actor, row.project, row.pk)

    @bulk("Dismiss", asks=ReasonForm)
    def dismiss(self, actor: Actor, row: Finding, reason: str) -> None:
        dismiss_finding(actor, row.project, row.pk, reason)
