from django.db.models import QuerySet

from plans.domain.errors import NotFound
from plans.models import Finding, Project


def findings_of(project: Project) -> QuerySet[Finding]:
    return project.findings.select_related("report", "task", "owner").defer("report__content")


def get_finding(project: Project, finding_id: int) -> Finding:
    finding = findings_of(project).filter(pk=finding_id).first()
    if finding is None:
        raise NotFound(f"{project} has no finding {finding_id}.")
    return finding
