"""The Blueprint page, and the reports on changes to the schema."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from plans.actions.schema import approve_schema_change
from plans.domain.plan import Status
from plans.errors import NotFound
from plans.models import Project, Role
from plans.queries.blueprint import all_contracts, stored_checks
from plans.queries.tasks import first_rows
from plans.web.portal.fields import reason_in
from plans.web.portal.requests import Request, changed, project_context, project_form, project_view

ROWS_A_PAGE = 30

CHANGES_A_PAGE = 40


@project_view
def blueprint(request: Request, project: Project) -> HttpResponse:
    if not project.has_plan:
        return redirect(project)
    contracts = all_contracts(project)
    context = project_context(request, project, "blueprint") | {
        "checks": stored_checks(project),
    }
    for name in ["endpoints", "tables", "unread"]:
        context[name] = Paginator(getattr(contracts, name), ROWS_A_PAGE).get_page(request.GET.get(name))
    return render(request, "engineering/blueprint.html", context)


@project_view
def reports(request: Request, project: Project) -> HttpResponse:
    rows = project.schema_reports.defer("report", "tables_before")
    context = project_context(request, project, "schema_reports")
    context["page"] = Paginator(rows, CHANGES_A_PAGE).get_page(request.GET.get("page"))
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
        "page": Paginator(migration.changes, CHANGES_A_PAGE).get_page(request.GET.get("page")),
        "held": first_rows(found.held_tasks.filter(status=Status.BLOCKED), CHANGES_A_PAGE),
    }
    return render(request, "engineering/schema_report.html", context)


@project_form(Role.LEAD)
@require_POST
def approve(request: Request, project: Project, report_id: int) -> HttpResponse:
    approve_schema_change(request.actor, project, report_id, reason_in(request))
    return changed(request, "schema_report", project.slug, report_id)
