from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from plans.queries.access import teams_to_plan_in, visible_projects
from plans.queries.progress import standings
from plans.views.requests import Request

PROJECTS_A_PAGE = 30


def home(request: Request) -> HttpResponse:
    projects = (
        visible_projects(request.actor).select_related("team", "assessment").defer("overview", "guidance")
    )
    page = Paginator(projects, PROJECTS_A_PAGE).get_page(request.GET.get("page"))
    may_plan = teams_to_plan_in(request.actor).exists()
    return render(
        request, "home.html", {"page": page, "standings": standings(list(page)), "may_plan": may_plan}
    )
