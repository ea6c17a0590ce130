"""A new project, from a design to plan or from a plan to import."""

from collections.abc import Callable, Mapping
from pathlib import PurePosixPath
from typing import Any

from django import forms
from django.conf import settings
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect

from plans.actions.documents import Upload, read_uploads, upload_documents
from plans.actions.imports import import_plan
from plans.actions.projects import ProjectSettings, create_project, plan_new_project
from plans.actions.sample import plan_sample
from plans.domain.errors import BadInput, NotAllowed
from plans.domain.phrases import excerpt
from plans.formats.plans import read_plan_files
from plans.models import Team
from plans.queries.access import get_team, teams_to_plan_in
from plans.queries.model_settings import configured_model
from plans.queries.sample import DEMO_TEAM
from plans.uploads import uploads_from
from plans.views.fields import TextField, blueprint_field, engine_in, standard_tasks_field
from plans.views.imports import ImportForm, after_import, plan_files
from plans.views.requests import Request, cleaned, form_of, form_page

PASTED_NAME = "pasted.md"
SETTINGS = ["name", "branch", "guidance", "standard_tasks", "blueprint"]

Values = Mapping[str, Any]


class NewProjectForm(ImportForm):
    text = TextField("Or paste the text", rows=4, strip=False)
    name = forms.CharField(
        label="Name", required=False, widget=forms.TextInput({"placeholder": "Its own title"})
    )
    team = forms.CharField(label="Team", required=False)
    branch = forms.CharField(label="Branch", required=False, help_text="Where the work will be committed.")
    guidance = TextField(
        "Guidance", help_text="Decisions already made, and anything else that the planner should know."
    )
    standard_tasks = standard_tasks_field()
    blueprint = blueprint_field()


def new_project(request: Request) -> HttpResponse:
    return _page(request, "new_project.html", _plan)


def import_project(request: Request) -> HttpResponse:
    return _page(request, "imports/project.html", _import)


def _page(
    request: Request, template: str, make: Callable[[Request, Team, Values], HttpResponse]
) -> HttpResponse:
    # The first is the one that is offered, and real work does not belong with the demo.
    teams = sorted(teams_to_plan_in(request.actor), key=lambda team: team.name == DEMO_TEAM)
    if not teams:
        raise NotAllowed("Starting a project takes a member or a lead of a team. Ask a lead.")
    form = form_of(request, NewProjectForm)

    def save() -> HttpResponse:
        values = cleaned(form)
        return make(request, get_team(request.actor, values["team"]) if values["team"] else teams[0], values)

    return form_page(request, template, {"form": form, "teams": teams, "model": configured_model()}, save)


def _plan(request: Request, team: Team, values: Values) -> HttpResponse:
    if "sample" in request.POST:
        return redirect(plan_sample(request.actor, team))
    chosen = ProjectSettings(**{name: values[name] for name in SETTINGS})
    uploads = _design_in(request, values["text"])
    if not uploads:
        raise BadInput("There is no design yet. Drop a file, or paste its text.")
    repository = next(iter(uploads_from(request.FILES.getlist("repository"))), None)
    return redirect(plan_new_project(request.actor, team, chosen, uploads, engine_in(request), repository))


def _import(request: Request, team: Team, values: Values) -> HttpResponse:
    files, design = plan_files(request), _design_in(request, "")
    reading = read_uploads(design) if design else None
    read = read_plan_files([(file.name, file.content) for file in files], settings.LIMITS, tag=values["tag"])
    title = read.plan.title or (reading.suggested_name if reading else PurePosixPath(files[0].name).stem)
    chosen = ProjectSettings(name=values["name"] or excerpt(title, 200), branch=values["branch"])
    with transaction.atomic():
        project = create_project(request.actor, team, chosen)
        if design:
            upload_documents(request.actor, project, design)
        imported = import_plan(request.actor, project, files, tag=values["tag"])
    return after_import(request, project, imported)


def _design_in(request: Request, text: str) -> list[Upload]:
    pasted = [Upload(PASTED_NAME, text.encode())] if text.strip() else []
    return [*uploads_from(request.FILES.getlist("files")), *pasted]
