"""Schema reports: what a new version of the design does to its tables."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from plans.actions.schema_safety import approve_schema_change
from plans.domain.errors import NotFound
from plans.domain.plan import Status
from plans.models import Project, Role
from plans.queries.starts import start_of
from plans.views.fields import reason_in
from plans.views.requests import Request, changed, project_context, project_form, project_view

ROWS_A_PAGE = 40


@project_view
def reports(request: Request, project: Project) -> HttpResponse:
    rows = project.schema_reports.defer("report", "tables_before")
    context = project_context(request, project, "schema_reports")
    context["page"] = Paginator(rows, ROWS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "engineering/schema_reports.html", context)


@project_view
def report(request: Request, project: Project, report_id: int) -> HttpResponse:
    found = project.schema_reports.filter(pk=report_id).defer("tables_before").first()
    if found is None:
        raise NotFound(f"{project} has no schema report {report_id}.")
    migration = found.as_value()
    context = project_context(request, project, "schema_reports") | {
        "report": found,
        "migration": migration,
        "page": Paginator(migration.changes, ROWS_A_PAGE).get_page(request.GET.get("page")),
        "held": start_of(found.held_tasks.filter(status=Status.BLOCKED), ROWS_A_PAGE),
    }
    return render(request, "engineering/schema_report.html", context)


@project_form(Role.LEAD)
@require_POST
def approve(request: Request, project: Project, report_id: int) -> HttpResponse:
    approve_schema_change(request.actor, project, report_id, reason_in(request))
    return changed(request, "schema_report", project.slug, report_id)
