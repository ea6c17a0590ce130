"""Adding, changing and reshaping tasks."""

from http import HTTPStatus

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from plans.actions import edits
from plans.actions.runs import start_split
from plans.domain.errors import BadInput
from plans.domain.phrases import listing
from plans.models import Project
from plans.queries.margins import get_element, home_near
from plans.queries.model_settings import configured_model
from plans.queries.plan_values import get_task
from plans.queries.task_values import task_value, version_of
from plans.views.fields import engine_in, reason_in
from plans.views.requests import Request, cleaned, form_of, form_page, project_context, project_form
from plans.views.task_forms import HomeForm, InstructionForm, MergeForm, PartForms, TaskForm, groups_in


@project_form()
def add(request: Request, project: Project) -> HttpResponse:
    """The address may give a `parent` task, or an `element` for the task to deliver."""
    parent = get_task(project, request.GET["parent"]) if "parent" in request.GET else None
    element = get_element(project, request.GET["element"]) if "element" in request.GET else None
    cites = {"covers" if element.needs_work else "references": (element.key,)} if element else {}
    form = form_of(request, TaskForm, initial=cites)

    def save() -> HttpResponse:
        home = parent.key if parent else cleaned(HomeForm(request.POST))["home"]
        key = edits.add_task(request.actor, project, home, cleaned(form), reason_in(request))
        return redirect("task", project.slug, key)

    groups = groups_in(project)
    under_way = next((group.key for group in groups if group.phase.is_current), None)
    context = {
        "form": form,
        "parent": parent,
        "element": element,
        "groups": groups,
        "home": request.POST.get("home")
        or request.GET.get("home")
        or (home_near(element) if element else under_way),
    }
    return form_page(request, "edit/add_task.html", project_context(request, project, "plan") | context, save)


@project_form()
def edit(request: Request, project: Project, key: str) -> HttpResponse:
    row = get_task(project, key)
    task = task_value(row)
    form = form_of(request, TaskForm, initial=TaskForm.values_of(task))
    version = request.POST.get("version") or version_of(task)
    context = project_context(request, project, "plan") | {"task": row, "form": form, "version": version}

    def save() -> HttpResponse:
        try:
            edits.change_task(
                request.actor, project, key, form.edits(), version=version, reason=reason_in(request)
            )
        except edits.EditConflict as conflict:
            again = {
                "conflict": conflict,
                "form": TaskForm.after_conflict(conflict.theirs, conflict.yours),
                "version": version_of(conflict.theirs),
            }
            status = HTTPStatus.OK if request.htmx else HTTPStatus.CONFLICT  # htmx swaps in no failure.
            return render(request, "edit/task.html", context | again, status=status)
        return redirect(row)

    return form_page(request, "edit/task.html", context, save)


@project_form()
def reshape(request: Request, project: Project, key: str) -> HttpResponse:
    task = get_task(project, key)
    context = {
        "task": task,
        "groups": groups_in(project),
        "home": task.place.group_id,
        "parts": PartForms(),
        "merge": MergeForm(),
        "model": configured_model(),
    }
    return render(request, "edit/reshape.html", project_context(request, project, "plan") | context)


@project_form()
@require_POST
def move(request: Request, project: Project, key: str) -> HttpResponse:
    moved = edits.move_task(request.actor, project, key, cleaned(HomeForm(request.POST))["home"])
    if moved != key:
        messages.success(request, f"{key} is now {moved}. Its old id still leads to it.")
    return redirect("task", project.slug, moved)


@project_form()
@require_POST
def split(request: Request, project: Project, key: str) -> HttpResponse:
    parts = PartForms(request.POST)
    if parts.non_form_errors():
        raise BadInput("The form did not arrive whole. Reload the page, and fill it in again.")
    keys = edits.split_task(request.actor, project, key, [cleaned(p) for p in parts if p.has_changed()])
    messages.success(request, f"Split into {listing(keys)}.")
    return redirect("task", project.slug, keys[0])


@project_form()
@require_POST
def propose_split(request: Request, project: Project, key: str) -> HttpResponse:
    instruction = cleaned(InstructionForm(request.POST))["instruction"]
    return redirect(start_split(request.actor, project, key, instruction, engine_in(request)))


@project_form()
@require_POST
def merge(request: Request, project: Project, key: str) -> HttpResponse:
    values = cleaned(MergeForm(request.POST))
    kept = edits.merge_tasks(request.actor, project, [key, *values["others"]], values["title"])
    messages.success(request, f"Merged {listing(values['others'])} into {kept}.")
    return redirect("task", project.slug, kept)


@project_form()
@require_POST
def remove(request: Request, project: Project, key: str) -> HttpResponse:
    edits.remove_task(request.actor, project, key, reason_in(request))
    stays = project.tasks.filter(key=key).exists()
    messages.success(
        request, f"{key} had work on it, so it stays as skipped." if stays else f"Removed {key}."
    )
    return redirect(project)
