from dataclasses import asdict, replace

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from plans.actions.projects import ProjectSettings, change_project, delete_project, set_archived
from plans.models import Project, Role, Snapshot
from plans.views.fields import EditForm, LinesField, TextField, blueprint_field, standard_tasks_field
from plans.views.requests import Request, form_of, form_page, project_context, project_form


class GuidanceForm(EditForm):
    guidance = TextField("Guidance", help_text="Decisions already made, and context for the next run.")


class SettingsForm(GuidanceForm):
    field_order = ["name", "branch"]

    name = forms.CharField(label="Name")
    branch = forms.CharField(
        label="Branch", required=False, help_text="A report about any other branch makes no fix task."
    )
    require_review = forms.BooleanField(label="A finished phase waits for a report", required=False)
    standard_tasks = standard_tasks_field()
    blueprint = blueprint_field()
    claim_seconds = forms.IntegerField(label="Seconds that a silent agent keeps a task", min_value=1)
    retries = forms.IntegerField(label="Times that a failed task is handed out again", min_value=0)
    exempt_files = LinesField("Files that any task may write", rows=5, help_text="A pattern to a line.")


@project_form()
def settings(request: Request, project: Project) -> HttpResponse:
    context, current = project_context(request, project, "project_settings"), ProjectSettings.of(project)
    form = form_of(request, SettingsForm if context["is_lead"] else GuidanceForm, initial=asdict(current))

    def save() -> HttpResponse:
        change_project(request.actor, project, replace(current, **form.edits()))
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
