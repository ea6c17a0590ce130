"""The Findings page: reports in, fix tasks out."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from plans.actions.documents import Upload
from plans.actions.findings import dismiss_finding, promote_finding
from plans.actions.reports import Received, adopt_branch, correct_finding, submit_report
from plans.domain.findings import Severity, State
from plans.models import Finding, Project, Role
from plans.models.choices import choices_of
from plans.queries.accounts import absolute
from plans.queries.findings import ANY_STATE, FindingFilter, find_findings, find_sightings, get_report
from plans.queries.pull_requests import pull_requests_for
from plans.queries.tasks import first_rows
from plans.text.phrases import count, listing
from plans.web.files import uploads_from
from plans.web.portal.fields import TextField, reason_in
from plans.web.portal.requests import (
    Request,
    changed,
    cleaned,
    form_of,
    form_page,
    project_context,
    project_form,
    project_view,
)

ROWS_A_PAGE = 25
MOST_REPORTS = 10


class FilterForm(forms.Form):
    q = forms.CharField(label="Search", required=False, max_length=200)
    state = forms.ChoiceField(
        label="State", required=False, choices=[*Finding.State.choices, (ANY_STATE, "Any state")]
    )
    severity = forms.ChoiceField(
        label="Severity", required=False, choices=[("", "Any severity"), *choices_of(Severity)]
    )
    report = forms.IntegerField(label="Report", required=False, min_value=1)


class ReportForm(forms.Form):
    text = TextField("Or paste it", rows=6, strip=False)
    source = forms.CharField(label="Source", required=False, help_text="Who or what wrote it.")
    branch = forms.CharField(
        label="Branch",
        required=False,
        help_text="A report for another branch than the project's is held until a lead adopts that branch.",
    )
    commit = forms.CharField(label="Commit", required=False)


class CorrectionForm(forms.Form):
    severity = forms.TypedChoiceField(
        required=False, choices=choices_of(Severity), coerce=Severity, empty_value=None
    )
    state = forms.TypedChoiceField(required=False, choices=choices_of(State), coerce=State, empty_value=None)


@project_view
def findings(request: Request, project: Project) -> HttpResponse:
    form = FilterForm(request.GET)
    wanted = FindingFilter(**cleaned(form))
    reports = project.reports.defer("content")
    report = get_report(project, wanted.report) if wanted.report else None
    rows = find_sightings(report, wanted) if report else find_findings(project, wanted)
    context = {
        "form": form,
        "wanted": wanted,
        "state": wanted.state or (ANY_STATE if wanted.report else Finding.State.OPEN),
        "page": Paginator(rows, ROWS_A_PAGE).get_page(request.GET.get("page")),
        "reports": Paginator(reports, MOST_REPORTS).get_page(request.GET.get("reports")),
        "reports_url": absolute(f"/api/v1/projects/{project.slug}/reports"),
    }
    if report:
        made = project.tasks.filter(findings__sightings__report=report).distinct()
        context |= {
            "report": report,
            "pull_requests": pull_requests_for(project, report.branch, report.commit)
            if report.set_aside
            else [],
            "made": first_rows(made, ROWS_A_PAGE),
            "sent_with": reports.filter(number=report.number).exclude(pk=report.pk),
        }
    return render(request, "findings/page.html", project_context(request, project, "findings") | context)


@project_form()
def send_report(request: Request, project: Project) -> HttpResponse:
    form = form_of(request, ReportForm)

    def save() -> HttpResponse:
        values = cleaned(form)
        files = _files_in(request, project, values.pop("text"))
        received = submit_report(request.actor, project, *files, **values)
        return _show(request, project, received)

    context = project_context(request, project, "findings") | {"form": form}
    return form_page(request, "findings/send.html", context, save)


@project_form(Role.LEAD)
@require_POST
def adopt(request: Request, project: Project, report_id: int) -> HttpResponse:
    return _show(request, project, adopt_branch(request.actor, project, report_id))


@project_form()
@require_POST
def promote(request: Request, project: Project, finding_id: int) -> HttpResponse:
    promote_finding(request.actor, project, finding_id)
    return changed(request, "findings", project.slug)


@project_form()
@require_POST
def dismiss(request: Request, project: Project, finding_id: int) -> HttpResponse:
    dismiss_finding(request.actor, project, finding_id, reason_in(request))
    return changed(request, "findings", project.slug)


@project_form()
@require_POST
def correct(request: Request, project: Project, finding_id: int) -> HttpResponse:
    values = cleaned(CorrectionForm(request.POST))
    correct_finding(request.actor, project, finding_id, reason=reason_in(request), **values)
    return changed(request, "findings", project.slug)


def _files_in(request: Request, project: Project, text: str) -> list[Upload]:
    pasted = [Upload(f"Pasted report {project.reports.count() + 1}", text.encode())] if text.strip() else []
    return [*uploads_from(request.FILES.getlist("file")), *pasted]


def _show(request: Request, project: Project, received: Received) -> HttpResponse:
    messages.success(request, _outcome(received))
    return redirect(f"{reverse('findings', args=[project.slug])}?report={received.report.pk}")


def _outcome(received: Received) -> str:
    if received.is_repeat:
        return "That report was sent before, and no task was finished since. Nothing changed."
    made = listing(list(received.created_tasks)) or "no new task"
    return f"Read {count(received.size, 'finding')}, and made {made}."
