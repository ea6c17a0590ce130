"""Reports, the findings in them, and the end of a phase's review."""

from datetime import datetime

from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile

from plans.actions.findings import dismiss_finding, promote_finding
from plans.actions.phases import close_phase
from plans.actions.reports import adopt_branch, correct_finding, submit_report
from plans.domain.findings import FindingKind, Severity, State
from plans.models import Finding, Sighting
from plans.queries.findings import findings_of, get_finding, get_report
from plans.web.api.projects import PhaseOut
from plans.web.api.requests import Page, Reason, Request, Window, project_of
from plans.web.files import uploads_from

router = Router(tags=["Findings"])
PROJECT = "/projects/{slug:slug}"


class ReportOut(Schema):
    id: int
    name: str
    format: str
    source: str
    branch: str
    commit: str
    findings: int = Field(alias="size")
    warnings: list[str]
    set_aside: str = Field(description="Why it is held, if it is for another branch.")
    doubt: str = Field(description="Why it is not clean, whatever becomes of its findings.")
    created_at: datetime


class ReceivedOut(Schema):
    id: int = Field(alias="report.id", description="Of the first file.")
    findings: int = Field(alias="size")
    created_tasks: list[str]
    warnings: list[str]
    set_aside: str = Field(alias="report.set_aside")
    reports: list[ReportOut] = Field(description="One for each file.")


class SightingOut(Schema):
    finding: int | None = Field(alias="finding_id", description="Null while the report is held.")
    outcome: Sighting.Outcome
    severity: Severity
    title: str
    location: str


class FindingFilter(Window):
    state: Finding.State | None = None
    severity: Severity | None = None


class Correction(Reason):
    severity: Severity | None = None
    state: State | None = None


class FindingOut(Schema):
    id: int
    kind: FindingKind
    severity: Severity
    title: str
    detail: str
    file: str | None
    line: int | None
    end_line: int | None
    state: Finding.State
    makes_task: bool
    awaits_run: bool = Field(description="Its fix is done, and no run has shown yet that it works.")
    source: str
    reason: str
    report: int = Field(alias="report_id")
    task: str | None = Field(default=None, alias="task.key", description="The task that fixes it.")
    owner: str | None = Field(default=None, alias="owner.key", description="The task that writes its file.")
    repeats: int | None = Field(alias="repeats_id", description="The same finding, before it came back.")

    @staticmethod
    def resolve_file(finding: Finding) -> str | None:
        return finding.file or None

    @staticmethod
    def resolve_makes_task(finding: Finding) -> bool:
        return finding.as_value().makes_task and not finding.report.set_aside


@router.post(f"{PROJECT}/reports", response={200: ReceivedOut, 201: ReceivedOut})
def add_report(
    request: Request,
    slug: str,
    file: File[list[UploadedFile]],
    source: Form[str] = "",
    branch: Form[str] = "",
    commit: Form[str] = "",
) -> object:
    """A review in Markdown, a test report, JUnit or SARIF. Repeat `file` for each file of one run.

    200 means that it is the same as an earlier one.
    """
    project = project_of(request, slug)
    received = submit_report(
        request.auth, project, *uploads_from(file), source=source, branch=branch, commit=commit
    )
    return Status(200 if received.is_repeat else 201, received)


@router.get(f"{PROJECT}/reports", response=Page[ReportOut])
def list_reports(request: Request, slug: str, window: Query[Window]) -> object:
    return window.page(project_of(request, slug).reports.defer("content"))


@router.get(f"{PROJECT}/reports/{{int:report_id}}/findings", response=Page[SightingOut])
def list_sightings(request: Request, slug: str, report_id: int, window: Query[Window]) -> object:
    """Every finding that the report held or closed, and what became of it."""
    return window.page(get_report(project_of(request, slug), report_id).sightings.all())


@router.post(f"{PROJECT}/reports/{{int:report_id}}/adopt", response=ReceivedOut)
def adopt(request: Request, slug: str, report_id: int) -> object:
    """Makes a held report's branch the project's, and applies all that is held for that branch."""
    return adopt_branch(request.auth, project_of(request, slug), report_id)


@router.get(f"{PROJECT}/findings", response=Page[FindingOut])
def list_findings(request: Request, slug: str, where: Query[FindingFilter]) -> object:
    wanted = where.dict(include={"state", "severity"}, exclude_none=True)
    return where.page(findings_of(project_of(request, slug)).filter(**wanted))


@router.post(f"{PROJECT}/findings/{{int:finding_id}}/promote", response=FindingOut)
def promote(request: Request, slug: str, finding_id: int) -> object:
    """Makes a task of it."""
    project = project_of(request, slug)
    promote_finding(request.auth, project, finding_id)
    return get_finding(project, finding_id)


@router.post(f"{PROJECT}/findings/{{int:finding_id}}/dismiss", response=FindingOut)
def dismiss(request: Request, slug: str, finding_id: int, body: Reason = Reason()) -> object:
    """A high or medium one takes a lead and a reason."""
    return dismiss_finding(request.auth, project_of(request, slug), finding_id, body.reason)


@router.post(f"{PROJECT}/findings/{{int:finding_id}}/correct", response=FindingOut)
def correct(request: Request, slug: str, finding_id: int, body: Correction) -> object:
    """Puts right what was misread in a review. Closing or lowering a grave one takes a lead and a reason."""
    project = project_of(request, slug)
    return correct_finding(
        request.auth, project, finding_id, severity=body.severity, state=body.state, reason=body.reason
    )


@router.post(f"{PROJECT}/phases/{{int:number}}/close", response=PhaseOut)
def close(request: Request, slug: str, number: int, body: Reason = Reason()) -> object:
    """Completes a phase that is in review, whatever it waits for. Over a known fault, that takes a reason."""
    return close_phase(request.auth, project_of(request, slug), number, body.reason)
