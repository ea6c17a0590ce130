"""Findings as the portal lists them."""

from dataclasses import dataclass

from django.db.models import Case, Q, QuerySet, When

from plans.domain.findings import Severity
from plans.models import Finding, Project
from plans.queries.findings import findings_of

ANY_STATE = "any"


@dataclass(frozen=True, kw_only=True)
class FindingFilter:
    q: str = ""
    state: str = ""
    """Empty is open, or for one report's findings any."""
    severity: str = ""
    report: int | None = None

    def __bool__(self) -> bool:
        return self != FindingFilter()


def open_findings() -> QuerySet[Finding]:
    return Finding.objects.filter(state=Finding.State.OPEN, report__set_aside="")


def find_findings(project: Project, wanted: FindingFilter) -> QuerySet[Finding]:
    """Gravest first. Those of a report that was set aside are listed only with that report."""
    findings = findings_of(project).select_related("repeats__task")
    findings = (
        findings.filter(report=wanted.report) if wanted.report else findings.filter(report__set_aside="")
    )
    state = wanted.state or (ANY_STATE if wanted.report else Finding.State.OPEN)
    if state != ANY_STATE:
        findings = findings.filter(state=state)
    if wanted.severity:
        findings = findings.filter(severity=wanted.severity)
    for word in wanted.q.split():
        findings = findings.filter(Q(title__icontains=word) | Q(file__icontains=word) | Q(task__key=word))
    gravity = Case(*(When(severity=severity, then=at) for at, severity in enumerate(Severity)))
    return findings.order_by(gravity, "id")
