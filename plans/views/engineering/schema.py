"""Schema reports: what a new version of the design does to its tables."""

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from plans.actions.schema_safety import approve_schema_change
from plans.domain.errors import NotFound
from plans.models import Project, Role
from plans.views.fields import reason_in
from plans.views.requests import Request, changed, project_context, project_form, project_view


@project_view
def reports(request: Request, project: Project) -> HttpResponse:
    return render(request, "project.html", project_context(request, project, "blueprint"))


@project_view
def report(request: Request, project: Project, report_id: int) -> HttpResponse:
    if not project.schema_reports.filter(pk=report_id).exists():
        raise NotFound(f"{project} has no schema report {report_id}.")
    return render(request, "project.html", project_context(request, project, "blueprint"))


@project_form(Role.LEAD)
@require_POST
def approve(request: Request, project: Project, report_id: int) -> HttpResponse:
    approve_schema_change(request.actor, project, report_id, reason_in(request))
    return changed(request, "schema_report", project.slug, report_id)
