"""The Blueprint page: the seven checks, and the contracts that the design states."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from plans.models import Project
from plans.queries.blueprint_checks import stored_checks
from plans.queries.plan_values import CONTRACTS
from plans.views.requests import Request, project_context, project_view

ROWS_A_PAGE = 30


@project_view
def blueprint(request: Request, project: Project) -> HttpResponse:
    if not project.has_plan:
        return redirect(project)
    contracts = CONTRACTS.validate_python(project.contracts)
    context = project_context(request, project, "blueprint") | {
        "checks": stored_checks(project),
    }
    for name in ["endpoints", "tables", "unread"]:
        context[name] = Paginator(getattr(contracts, name), ROWS_A_PAGE).get_page(request.GET.get(name))
    return render(request, "engineering/blueprint.html", context)
