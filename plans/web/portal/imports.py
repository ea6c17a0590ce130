"""Plans and ticks that come as files."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from plans.actions.documents import Upload, remove_document
from plans.actions.drafts import Imported, import_plan
from plans.actions.tasks import complete_task, for_each_task
from plans.errors import BadInput, NotFound
from plans.models import Project
from plans.queries.documents import current_versions
from plans.queries.edits import Since
from plans.queries.tasks import offered_ticks
from plans.text.phrases import count, listing
from plans.web.files import uploads_from
from plans.web.portal.fields import seen_in
from plans.web.portal.requests import (
    Request,
    cleaned,
    form_of,
    form_page,
    project_context,
    project_form,
    warn,
)

MOST_TICKS = 500


class ImportForm(forms.Form):
    tag = forms.CharField(label="Tag", required=False, help_text="For a Task Master file with several tags.")


class DocumentForm(forms.Form):
    name = forms.CharField(label="Document", strip=False)


@project_form()
def plan(request: Request, project: Project) -> HttpResponse:
    form = form_of(request, ImportForm)

    def save() -> HttpResponse:
        imported = import_plan(
            request.actor, project, plan_files(request), **cleaned(form), version=seen_in(request).version
        )
        return after_import(request, project, imported)

    context = project_context(request, project, "plan") | {"form": form}
    return form_page(request, "imports/plan.html", context, save)


@project_form()
@require_POST
def document(request: Request, project: Project) -> HttpResponse:
    """Takes a task list out of the design, and makes it the plan."""
    name = cleaned(DocumentForm(request.POST))["name"]
    version = current_versions(project).filter(document__name=name).first()
    if version is None:
        raise NotFound(f"The design has no document called {name!r}.")
    seen = seen_in(request).version
    Since(project, seen).require_same_documents([name])
    imported = import_plan(request.actor, project, [Upload(name, version.text.encode())], version=seen)
    remove_document(request.actor, project, name, seen)
    return after_import(request, project, imported)


@project_form()
def ticks(request: Request, project: Project) -> HttpResponse:
    context = project_context(request, project, "plan") | {"most": MOST_TICKS}

    def offer() -> HttpResponse:
        found = offered_ticks(project, [(file.name, file.content) for file in plan_files(request)])
        return render(request, "imports/ticks.html", context | {"ticks": found})

    return form_page(request, "imports/ticks.html", context, offer)


@project_form()
@require_POST
def apply_ticks(request: Request, project: Project) -> HttpResponse:
    outcome = for_each_task(
        project,
        request.POST.getlist("task"),
        lambda key: complete_task(request.actor, project, key, note="Ticked in an uploaded checklist."),
    )
    messages.success(request, f"Ticked {listing(outcome.done) or 'no task'}.")
    warn(request, list(outcome.refused.values()))
    return redirect(project)


def plan_files(request: Request) -> list[Upload]:
    if uploads := uploads_from(request.FILES.getlist("plan")):
        return uploads
    raise BadInput("There is no plan to read. Choose its file, its files or a zip of them.")


def after_import(request: Request, project: Project, imported: Imported) -> HttpResponse:
    steps = f", with {count(imported.steps, 'step')}," if imported.steps else ""
    messages.success(
        request, f"Imported {count(imported.tasks, 'task')}{steps} in the {imported.format} format."
    )
    warn(request, imported.notices)
    return redirect("changes" if imported.is_pending else "plan", project.slug)
