from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from plans.queries.access import teams_to_plan_in, visible_projects
from plans.queries.progress import standings
from plans.queries.waiting import errands_for, tasks_of
from plans.views.requests import Request

PROJECTS_A_PAGE = 30
ROWS_A_PAGE = 10


def home(request: Request) -> HttpResponse:
    asked, visible = request.GET, visible_projects(request.actor)
    projects = visible.filter(archived="archived" in asked).select_related("team", "assessment")
    page = Paginator(projects.defer("overview", "guidance", "challenge"), PROJECTS_A_PAGE).get_page(
        asked.get("page")
    )
    context = {
        "page": page,
        "standings": standings(list(page)),
        "may_plan": teams_to_plan_in(request.actor).exists(),
        "shows_archive": "archived" in asked,
        "archived": visible.filter(archived=True).count(),
        "errands": Paginator(list(errands_for(request.user)), ROWS_A_PAGE).get_page(asked.get("waiting")),
        "tasks": Paginator(tasks_of(request.user), ROWS_A_PAGE).get_page(asked.get("tasks")),
    }
    return render(request, "home.html", context)
