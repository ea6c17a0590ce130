from django import forms
from django.http import HttpResponse
from django.shortcuts import render

from plans.models import Project
from plans.queries.history import events_of
from plans.views.requests import Request, cleaned, project_context, project_view

EVENTS_A_PAGE = 100


class PlaceForm(forms.Form):
    before = forms.IntegerField(label="Before", required=False, min_value=1)


@project_view
def history(request: Request, project: Project) -> HttpResponse:
    """Pages by event number, so that an address keeps its events and the oldest page costs what the newest does."""
    before = cleaned(PlaceForm(request.GET))["before"]
    events = events_of(project).filter(number__lt=before) if before else events_of(project)
    context = {"events": list(events[:EVENTS_A_PAGE]), "before": before}
    return render(request, "history.html", project_context(request, project, "history") | context)
