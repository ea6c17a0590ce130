"""What a project's tabs draw attention to. Every page asks, so the queries are prepared."""

from django.db.models import Count, QuerySet

from plans.models import Draft, Finding, Project, SchemaReport
from plans.queries.prepared import first, prepared
from plans.queries.triage import open_findings


def has_draft(project: Project) -> bool:
    return bool(_draft(project.pk))


def pending_schema_report(project: Project) -> int | None:
    """The id of the one that waits for a lead."""
    return first(_pending_report(project.pk))


def count_open_findings(project: Project) -> int:
    return first(_open_findings(project.pk)) or 0


@prepared
def _draft(project: int) -> QuerySet[Draft, int]:
    return Draft.objects.filter(project=project).values_list("pk", flat=True)


@prepared
def _pending_report(project: int) -> QuerySet[SchemaReport, int]:
    reports = SchemaReport.objects.filter(project=project, state=SchemaReport.State.PENDING)
    return reports.values_list("pk", flat=True)


@prepared
def _open_findings(project: int) -> QuerySet[Finding, int]:
    findings = open_findings().filter(project=project).order_by().values("project")
    return findings.annotate(open=Count("pk")).values_list("open", flat=True)
