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
from plans.actions.reports import Received, submit_report
from plans.domain.errors import BadInput, NotFound
from plans.domain.findings import Severity
from plans.domain.phrases import count, listing
from plans.models import Finding, Project
from plans.models.choices import choices_of
from plans.queries.links import absolute
from plans.queries.starts import start_of
from plans.queries.triage import ANY_STATE, FindingFilter, find_findings
from plans.uploads import upload_from
from plans.views.fields import TextField, reason_in
from plans.views.requests import (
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
        help_text="If it is not the project's branch, the report makes no fix task.",
    )
    commit = forms.CharField(label="Commit", required=False)


@project_view
def findings(request: Request, project: Project) -> HttpResponse:
    form = FilterForm(request.GET)
    wanted = FindingFilter(**cleaned(form))
    reports = project.reports.defer("content")
    context = {
        "form": form,
        "wanted": wanted,
        "state": wanted.state or (ANY_STATE if wanted.report else Finding.State.OPEN),
        "page": Paginator(find_findings(project, wanted), ROWS_A_PAGE).get_page(request.GET.get("page")),
        "reports": Paginator(reports, MOST_REPORTS).get_page(request.GET.get("reports")),
        "reports_url": absolute(f"/api/v1/projects/{project.slug}/reports"),
    }
    if wanted.report:
        if not (report := reports.filter(pk=wanted.report).first()):
            raise NotFound(f"{project} has no report {wanted.report}.")
        made = project.tasks.filter(findings__report=report).distinct()
        context |= {"report": report, "made": start_of(made, ROWS_A_PAGE)}
    return render(request, "findings/page.html", project_context(request, project, "findings") | context)


@project_form()
def send_report(request: Request, project: Project) -> HttpResponse:
    form = form_of(request, ReportForm)

    def save() -> HttpResponse:
        values = cleaned(form)
        received = submit_report(request.actor, project, _report_in(request, values.pop("text")), **values)
        messages.success(request, _outcome(received))
        return redirect(f"{reverse('findings', args=[project.slug])}?report={received.report.pk}")

    context = project_context(request, project, "findings") | {"form": form}
    return form_page(request, "findings/send.html", context, save)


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


def _report_in(request: Request, text: str) -> Upload:
    files = request.FILES.getlist("file")
    if len(files) + bool(text.strip()) != 1:
        raise BadInput("Send one report at a time: choose its file, or paste its text.")
    return upload_from(files[0]) if files else Upload("Pasted report", text.encode())


def _outcome(received: Received) -> str:
    if received.is_repeat:
        return "That report was sent before, and no task was finished since. Nothing changed."
    made = listing(list(received.created_tasks)) or "no new task"
    return f"Read {count(received.report.size, 'finding')}, and made {made}."
