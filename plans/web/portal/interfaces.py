"""Lists a plan's interfaces, and edits them. A name may hold any character, so it travels in the query."""

from dataclasses import asdict

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from plans.actions import interfaces as actions
from plans.models import Project
from plans.queries.interfaces import get_interface, with_tasks
from plans.text.phrases import listing
from plans.web.portal.fields import EditForm, TextField, reason_in, seen_in
from plans.web.portal.requests import (
    Request,
    cleaned,
    form_of,
    form_page,
    project_context,
    project_form,
    project_view,
)

INTERFACES_A_PAGE = 30


class InterfaceForm(EditForm):
    definition = TextField(
        "Definition", rows=10, required=True, help_text="Its exact shape, with every field and signature."
    )
    made_by = forms.CharField(label="Made by", help_text="The id of one task.")
    assumed = forms.BooleanField(label="The design leaves this shape open", required=False)


class NewInterfaceForm(InterfaceForm):
    name = forms.CharField(label="Name", help_text="Tasks use it by this name, which cannot change later.")
    field_order = ["name"]


@project_view
def interfaces(request: Request, project: Project) -> HttpResponse:
    page = Paginator(project.interfaces.all(), INTERFACES_A_PAGE).get_page(request.GET.get("page"))
    context = {"page": page, "uses": with_tasks(project, page)}
    return render(request, "plan/interfaces.html", project_context(request, project, "interfaces") | context)


@project_form()
def add(request: Request, project: Project) -> HttpResponse:
    form = form_of(request, NewInterfaceForm)

    def save() -> HttpResponse:
        actions.add_interface(request.actor, project, cleaned(form), reason_in(request), seen_in(request))
        return redirect("interfaces", project.slug)

    context = {"form": form, "heading": "Add an interface", "button": "Add the interface"}
    return form_page(
        request, "edit/form.html", project_context(request, project, "interfaces") | context, save
    )


@project_form()
def edit(request: Request, project: Project) -> HttpResponse:
    row = get_interface(project, request.GET.get("name", ""))
    form = form_of(request, InterfaceForm, initial=asdict(row.as_value()))

    def save() -> HttpResponse:
        actions.change_interface(
            request.actor, project, row.name, form.edits(), reason_in(request), seen_in(request, form)
        )
        [use] = with_tasks(project, [get_interface(project, row.name)])
        affected = listing([task.key for task in use.tasks]) or "no task"
        messages.success(request, f"Saved {row.name}. It is in the briefs of {affected}.")
        return redirect("interfaces", project.slug)

    context = {
        "form": form,
        "use": with_tasks(project, [row])[0],
        "heading": f"Edit {row.name}",
        "button": "Save",
    }
    return form_page(
        request, "edit/interface.html", project_context(request, project, "interfaces") | context, save
    )


@project_form()
@require_POST
def remove(request: Request, project: Project) -> HttpResponse:
    name = request.POST.get("name", "")
    actions.remove_interface(request.actor, project, name, reason_in(request), seen_in(request))
    messages.success(request, f"Removed {name}.")
    return redirect("interfaces", project.slug)
