"""A project's events as sentences, filtered, and as a file."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render

from plans.models import Event, EventType, Project
from plans.queries.access import PLANNER
from plans.queries.history import events_of, newest_among
from plans.web.files import history_download
from plans.web.portal.requests import Request, cleaned, project_context, project_view

EVENTS_A_PAGE = 40
_OF_OTHER_CHAINS = {"account", "model", "token", "team", "member"}
KINDS = [
    kind for kind in dict.fromkeys(t.partition(".")[0] for t in EventType) if kind not in _OF_OTHER_CHAINS
]


class FilterForm(forms.Form):
    actor = forms.CharField(label="Person", required=False)
    task = forms.CharField(label="Task", required=False)
    kind = forms.CharField(label="Kind", required=False)
    before = forms.IntegerField(label="Before", required=False, min_value=1)


@project_view
def history(request: Request, project: Project) -> HttpResponse:
    """Pages by event number, so that an address keeps its events and the oldest page costs what the newest does."""
    wanted = cleaned(FilterForm(request.GET))
    events = _filtered(project, wanted)
    if wanted["before"]:
        events = events.filter(number__lt=wanted["before"])
    rows = newest_among(events, wanted["kind"], EVENTS_A_PAGE + 1)
    people = project.team.memberships.order_by("user__email").values_list("user__email", flat=True)
    context = {
        "events": rows[:EVENTS_A_PAGE],
        "has_older": len(rows) > EVENTS_A_PAGE,
        "wanted": wanted,
        "actors": dict.fromkeys(filter(None, [*people, PLANNER.name, wanted["actor"]])),
        "kinds": KINDS,
    }
    return render(request, "history.html", project_context(request, project, "history") | context)


@project_view
def export(request: Request, project: Project, format_name: str) -> HttpResponseBase:
    events = _filtered(project, cleaned(FilterForm(request.GET)))
    return history_download(events, format_name, name=project.slug)


def _filtered(project: Project, wanted: dict[str, Any]) -> QuerySet[Event]:
    return events_of(project, actor=wanted["actor"], task=wanted["task"], kind=wanted["kind"])
