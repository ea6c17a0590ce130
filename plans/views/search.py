from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from plans.models import Project
from plans.queries import search as found
from plans.queries.task_list import tasks_among
from plans.views.requests import Request, cleaned, project_context, project_view

ROWS_A_PAGE = 10


class SearchForm(forms.Form):
    q = forms.CharField(label="Search", required=False, max_length=200)


@project_view
def search(request: Request, project: Project) -> HttpResponse:
    words = cleaned(SearchForm(request.GET))["q"]
    context = project_context(request, project, "search") | {"q": words}
    if words:
        matches = found.search(project, words)
        tasks, elements, findings = (
            Paginator(getattr(matches, name), ROWS_A_PAGE).get_page(request.GET.get(name))
            for name in ["tasks", "elements", "findings"]
        )
        context |= {
            "named": found.task_named(project, words),
            "pages": {"tasks": tasks, "elements": elements, "findings": findings},
            "tasks": tasks_among(list(tasks)),
            "elements": found.elements_among(list(elements)),
            "findings": found.findings_among(project, list(findings)),
        }
    return render(request, "search.html", context)
