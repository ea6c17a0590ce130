"""The list of projects, a new project, and a project's settings."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import PurePosixPath
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from plans.actions.documents import Upload, read_uploads, upload_documents
from plans.actions.drafts import import_plan, require_importable
from plans.actions.projects import (
    ProjectSettings,
    change_project,
    create_project,
    delete_project,
    plan_new_project,
    plan_sample,
    set_archived,
)
from plans.agents import installed_models
from plans.errors import BadInput, NotAllowed
from plans.imports import read_plan_files
from plans.models import Project, Role, Snapshot, Team
from plans.queries.access import get_team, teams_to_plan_in, visible_projects
from plans.queries.estimates import estimate_of_documents
from plans.queries.projects import DEMO_TEAM, project_summaries
from plans.queries.runs import configured_model
from plans.queries.waiting import errands_of, tasks_of
from plans.text.phrases import excerpt
from plans.web.files import uploads_from
from plans.web.portal.fields import (
    EditForm,
    LinesField,
    TextField,
    blueprint_field,
    engine_in,
    reason_in,
    seen_in,
    standard_tasks_field,
)
from plans.web.portal.imports import ImportForm, after_import, plan_files
from plans.web.portal.requests import (
    Request,
    answer_in_place,
    cleaned,
    form_of,
    form_page,
    project_context,
    project_form,
)

PROJECTS_A_PAGE = 30
ROWS_A_PAGE = 10

PASTED_NAME = "pasted.md"
SETTINGS = ["name", "branch", "guidance", "standard_tasks", "blueprint"]
Values = Mapping[str, Any]


def home(request: Request) -> HttpResponse:
    asked, visible = request.GET, visible_projects(request.actor)
    projects = visible.filter(archived="archived" in asked).select_related("team", "assessment")
    page = Paginator(projects.defer("overview", "guidance", "challenge"), PROJECTS_A_PAGE).get_page(
        asked.get("page")
    )
    context = {
        "page": page,
        "standings": project_summaries(list(page)),
        "may_plan": teams_to_plan_in(request.actor).exists(),
        "shows_archive": "archived" in asked,
        "archived": visible.filter(archived=True).count(),
        "errands": Paginator(errands_of(request.user), ROWS_A_PAGE).get_page(asked.get("waiting")),
        "tasks": Paginator(tasks_of(request.user), ROWS_A_PAGE).get_page(asked.get("tasks")),
    }
    return render(request, "home.html", context)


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

    context = {"form": form, "teams": teams, "model": configured_model(), "agents": installed_models()}
    return form_page(request, template, context, save)


def _plan(request: Request, team: Team, values: Values) -> HttpResponse:
    if "sample" in request.POST:
        return redirect(plan_sample(request.actor, team))
    chosen = ProjectSettings(**{name: values[name] for name in SETTINGS})
    uploads = _design_in(request, values["text"])
    if not uploads:
        raise BadInput("There is no design yet. Drop a file, or paste its text.")
    if "estimate" in request.POST:
        documents = [document for _, document in read_uploads(uploads).files]
        return answer_in_place(
            request, str(estimate_of_documents(documents, engine_in(request))), request.path
        )
    repository = next(iter(uploads_from(request.FILES.getlist("repository"))), None)
    return redirect(plan_new_project(request.actor, team, chosen, uploads, engine_in(request), repository))


def _import(request: Request, team: Team, values: Values) -> HttpResponse:
    files, design = plan_files(request), _design_in(request, "")
    reading = read_uploads(design) if design else None
    read = read_plan_files([(file.name, file.content) for file in files], settings.LIMITS, tag=values["tag"])
    title = read.plan.title or (reading.suggested_name if reading else PurePosixPath(files[0].name).stem)
    chosen = ProjectSettings(name=values["name"] or excerpt(title, 200), branch=values["branch"])
    require_importable(read.plan)  # So that a refusal leaves no project behind.
    with transaction.atomic():
        project = create_project(request.actor, team, chosen)
        if design:
            upload_documents(request.actor, project, design)
    imported = import_plan(request.actor, project, files, tag=values["tag"])
    return after_import(request, project, imported)


def _design_in(request: Request, text: str) -> list[Upload]:
    pasted = [Upload(PASTED_NAME, text.encode())] if text.strip() else []
    return [*uploads_from(request.FILES.getlist("files")), *pasted]


class GuidanceForm(EditForm):
    guidance = TextField("Guidance", help_text="Decisions already made, and context for the next run.")


class SettingsForm(GuidanceForm):
    field_order = ["name", "branch"]

    name = forms.CharField(label="Name")
    branch = forms.CharField(
        label="Branch", required=False, help_text="A report about any other branch makes no fix task."
    )
    require_review = forms.BooleanField(label="A finished phase waits for a report", required=False)
    require_proof = forms.BooleanField(
        label="Agents must prove that a task is done",
        required=False,
        help_text="A token can then complete a task only with its commit and its passing gates.",
    )
    standard_tasks = standard_tasks_field()
    blueprint = blueprint_field()
    timeout_seconds = forms.IntegerField(label="Seconds that an agent has for one try", min_value=1)
    claim_seconds = forms.IntegerField(label="Seconds that a silent agent keeps a task", min_value=1)
    retries = forms.IntegerField(label="Times that a failed task is handed out again", min_value=0)
    exempt_files = LinesField("Files that any task may write", rows=5, help_text="A pattern to a line.")


@project_form()
def project_settings(request: Request, project: Project) -> HttpResponse:
    context, current = project_context(request, project, "project_settings"), ProjectSettings.of(project)
    form = form_of(request, SettingsForm if context["is_lead"] else GuidanceForm, initial=asdict(current))

    def save() -> HttpResponse:
        change_project(request.actor, project, form.edits(), reason_in(request), seen_in(request, form))
        messages.success(request, "Saved the project's settings.")
        return redirect("project_settings", project.slug)

    context |= {"form": form, "snapshot": Snapshot.objects.filter(project=project).defer("content").first()}
    return form_page(request, "project_settings.html", context, save)


@project_form(Role.LEAD)
@require_POST
def archive(request: Request, project: Project) -> HttpResponse:
    set_archived(request.actor, project, "undo" not in request.POST)
    return redirect("project_settings", project.slug)


@project_form(Role.LEAD)
@require_POST
def delete(request: Request, project: Project) -> HttpResponse:
    delete_project(request.actor, project, request.POST.get("confirmation", ""))
    messages.success(request, f"Deleted {project.name}.")
    return redirect("home")
