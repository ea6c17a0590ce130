"""One passage of the design: the tasks that cite it, and its class."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from plans.actions.edits import reclass_element, set_link
from plans.domain.design import Kind
from plans.models import Element, Project
from plans.models.choices import choices_of
from plans.queries.margins import get_element
from plans.queries.starts import start_of
from plans.templatetags.portal import element_url
from plans.views.fields import EditForm, IdsField, reason_in
from plans.views.requests import Request, cleaned, project_context, project_form

MOST_TASKS = 50
MOST_SUGGESTED = 300


class PlaceForm(forms.Form):
    element = forms.CharField(label="Element", strip=False)


class ClassForm(EditForm):
    kind = forms.TypedChoiceField(label="Class", choices=choices_of(Kind), coerce=Kind)
    needs_work = forms.BooleanField(label="It needs work, so a task must cover it", required=False)
    applies_to = IdsField(
        label="Applies to",
        required=False,
        help_text="Only for a constraint: “all”, or group ids such as P1.2.",
    )


class LinkForm(forms.Form):
    task = forms.CharField(label="Task")


@project_form()
def element(request: Request, project: Project) -> HttpResponse:
    found = _element_in(request, project)
    open_tasks = project.tasks.filter(parent=None, finished_at=None)
    context = {
        "element": found,
        "form": ClassForm(initial={name: getattr(found, name) for name in ClassForm.base_fields}),
        "links": start_of(found.links.select_related("task").order_by("task__position"), MOST_TASKS),
        "suggested": open_tasks.values_list("key", "title")[:MOST_SUGGESTED],
    }
    return render(request, "edit/element.html", project_context(request, project, "design") | context)


@project_form()
@require_POST
def link(request: Request, project: Project) -> HttpResponse:
    key, task = _element_in(request, project).key, cleaned(LinkForm(request.POST))["task"]
    set_link(request.actor, project, task, key, linked="unlink" not in request.POST)
    return redirect(element_url(project, key))


@project_form()
@require_POST
def reclass(request: Request, project: Project) -> HttpResponse:
    key, edits = _element_in(request, project).key, ClassForm(request.POST).edits()
    if edits.get("applies_to") == ("all",):
        edits["applies_to"] = "all"
    reclass_element(request.actor, project, key, **edits, reason=reason_in(request))
    return redirect(element_url(project, key))


def _element_in(request: Request, project: Project) -> Element:
    return get_element(project, cleaned(PlaceForm(request.POST or request.GET))["element"])
