"""Adding, changing and reshaping tasks."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from plans.actions import edits
from plans.actions.runs import start_split
from plans.domain import task_fields
from plans.domain.edits import MENDABLE
from plans.domain.plan import Complexity, Status, Task
from plans.errors import BadInput
from plans.models import Group, Project
from plans.models.choices import choices_of
from plans.queries.documents import get_element, home_near
from plans.queries.runs import configured_model
from plans.store.loading import get_task, task_value
from plans.text.phrases import listing
from plans.web.forms import plain_task_form
from plans.web.portal.fields import EditForm, IdsField, LinesField, TextField, engine_in, reason_in, seen_in
from plans.web.portal.requests import Request, cleaned, form_of, form_page, project_context, project_form


@project_form()
def add(request: Request, project: Project) -> HttpResponse:
    """The address may give a `parent` task, or an `element` for the task to deliver."""
    parent = get_task(project, request.GET["parent"]) if "parent" in request.GET else None
    element = get_element(project, request.GET["element"]) if "element" in request.GET else None
    cites = {"covers" if element.needs_work else "references": (element.key,)} if element else {}
    form = form_of(request, TaskForm, initial=cites)

    def save() -> HttpResponse:
        home = parent.key if parent else cleaned(HomeForm(request.POST))["home"]
        key = edits.add_task(
            request.actor, project, home, cleaned(form), reason_in(request), seen_in(request)
        )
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
    mending = row.status == Status.DONE and not project.is_approved
    form = form_of(
        request, DoneTaskForm if mending else TaskForm, initial=TaskForm.values_of(task_value(row))
    )

    def save() -> HttpResponse:
        edits.change_task(
            request.actor, project, key, form.edits(), reason_in(request), seen_in(request, form)
        )
        return redirect(row)

    context = project_context(request, project, "plan") | {"task": row, "form": form, "mending": mending}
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
    home = cleaned(HomeForm(request.POST))["home"]
    moved = edits.move_task(request.actor, project, key, home, reason_in(request), seen_in(request))
    if moved != key:
        messages.success(request, f"{key} is now {moved}. Its old id still leads to it.")
    return redirect("task", project.slug, moved)


@project_form()
@require_POST
def split(request: Request, project: Project, key: str) -> HttpResponse:
    parts = PartForms(request.POST)
    if parts.non_form_errors():
        raise BadInput("The form did not arrive whole. Reload the page, and fill it in again.")
    given = [cleaned(part) for part in parts if part.has_changed()]
    keys = edits.split_task(request.actor, project, key, given, reason_in(request), seen_in(request))
    messages.success(request, f"Split into {listing(keys)}.")
    return redirect("task", project.slug, keys[0])


@project_form()
@require_POST
def propose_split(request: Request, project: Project, key: str) -> HttpResponse:
    instruction = cleaned(InstructionForm(request.POST))["instruction"]
    version = seen_in(request).version
    return redirect(start_split(request.actor, project, key, instruction, engine_in(request), version))


@project_form()
@require_POST
def merge(request: Request, project: Project, key: str) -> HttpResponse:
    values = cleaned(MergeForm(request.POST))
    keys = [key, *values["others"]]
    kept = edits.merge_tasks(
        request.actor, project, keys, values["title"], reason_in(request), seen_in(request)
    )
    messages.success(request, f"Merged {listing(values['others'])} into {kept}.")
    return redirect("task", project.slug, kept)


@project_form()
@require_POST
def remove(request: Request, project: Project, key: str) -> HttpResponse:
    edits.remove_task(request.actor, project, key, reason_in(request), seen_in(request))
    stays = project.tasks.filter(key=key).exists()
    messages.success(
        request, f"{key} had work on it, so it stays as skipped." if stays else f"Removed {key}."
    )
    return redirect(project)


class TaskForm(EditForm, plain_task_form(TextField, LinesField)):  # type: ignore[misc]
    field_order = [
        "title",
        "objective",
        "acceptance",
        "files",
        "depends_on",
        "covers",
        "references",
        *task_fields.EDITABLE,
    ]

    title = forms.CharField(label="Title")
    acceptance = LinesField(
        "Done when", help_text="A criterion to a line, that a command or a look can settle."
    )
    files = LinesField("Files to write", help_text="A path to a line, from the repository's root.")  # type: ignore[assignment]
    depends_on = IdsField(label="Waits for", required=False, help_text="Task ids, such as P1.1.1, P1.2.3.")
    covers = LinesField(
        "Covers", rows=2, help_text="An element's id to a line. Or link from the Design page."
    )
    references = LinesField("Background", rows=2, help_text="Elements that the brief should also quote.")
    uses = LinesField("Interfaces that it uses", rows=2, help_text="A name to a line.")
    edge_cases = LinesField("Errors and edge cases", rows=2)
    tests = LinesField("Tests", rows=2)
    gates = LinesField("Commands that must exit 0", rows=2)
    owner_type = forms.CharField(label="Owner type", required=False, help_text="Such as backend, qa or ops.")
    complexity = forms.TypedChoiceField(
        label="Complexity", choices=choices_of(Complexity), coerce=Complexity, initial=Complexity.MEDIUM.value
    )
    manual = forms.BooleanField(label="Manual: for a person, and never handed to an agent", required=False)

    @classmethod
    def values_of(cls, task: Task) -> dict[str, Any]:
        return {name: getattr(task, name) for name in cls.base_fields}


class DoneTaskForm(TaskForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields = {name: field for name, field in self.fields.items() if name in MENDABLE}


class PartForm(forms.Form):
    title = forms.CharField(label="Title")
    files = LinesField("Files", rows=2)  # type: ignore[assignment]
    acceptance = LinesField("Done when", rows=2)


PartForms = forms.formset_factory(PartForm, extra=3, max_num=3, validate_max=True)


class HomeForm(forms.Form):
    home = forms.CharField(label="Group")


class MergeForm(forms.Form):
    others = IdsField(
        label="Tasks to take in", help_text="Their ids. They are removed, and this one holds all."
    )
    title = forms.CharField(label="New title", required=False)


class InstructionForm(forms.Form):
    instruction = TextField("Instruction", rows=4)


def groups_in(project: Project) -> list[Group]:
    groups = Group.objects.filter(phase__project=project).prefetch_related("phase")
    return list(groups.order_by("phase__number", "position"))
