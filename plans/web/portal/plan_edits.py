"""Editing a plan's overview, phases and groups."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from plans.actions import edits
from plans.actions.runs import start_revision
from plans.errors import NotFound
from plans.models import Project
from plans.queries.runs import configured_model
from plans.web.portal.fields import EditForm, IdsField, LinesField, TextField, engine_in, reason_in, seen_in
from plans.web.portal.requests import Request, cleaned, form_of, form_page, project_context, project_form
from plans.web.portal.task_edits import InstructionForm


class OverviewForm(EditForm):
    title = forms.CharField(label="Title")
    goal = TextField("Goal")
    scope = LinesField("Scope", help_text="In each list, an item to a line.")
    non_goals = LinesField("Non-goals")
    architecture = TextField("Architecture", rows=5, help_text="In Markdown.")
    decisions = LinesField("Decisions")
    risks = LinesField("Risks")
    stack = LinesField("Stack")
    test_command = forms.CharField(label="Test command", required=False)


class PhaseForm(EditForm):
    title = forms.CharField(label="Title")
    reason = TextField("Why these tasks come here")
    exit_criteria = LinesField("Complete when", help_text="A criterion to a line.")
    number = forms.IntegerField(label="Number", min_value=1, help_text="Change it to move the phase.")


class NewPhaseForm(forms.Form):
    title = forms.CharField(label="Title")
    starts_with = IdsField(
        label="Starts with", help_text="The tasks or groups that move into it, such as P2.3, P2.1.4."
    )
    after = forms.IntegerField(
        label="After phase", required=False, min_value=0, help_text="Leave it empty to add the last phase."
    )


class GroupForm(forms.Form):
    group = forms.CharField(label="Group", required=False)
    title = forms.CharField(label="Title", required=False)


@project_form()
def overview(request: Request, project: Project) -> HttpResponse:
    head = {"title": project.title, "goal": project.goal, **project.overview}
    form = form_of(request, OverviewForm, initial=head)

    def save() -> HttpResponse:
        edits.change_overview(
            request.actor, project, form.edits(), reason_in(request), seen_in(request, form)
        )
        return redirect(project)

    context = {"form": form, "heading": "Edit the overview", "button": "Save"}
    return form_page(request, "edit/form.html", project_context(request, project, "plan") | context, save)


@project_form()
def revise(request: Request, project: Project) -> HttpResponse:
    form = form_of(request, InstructionForm)

    def save() -> HttpResponse:
        instruction = cleaned(form)["instruction"]
        return redirect(start_revision(request.actor, project, instruction, engine_in(request)))

    context = {"form": form, "model": configured_model()}
    return form_page(request, "edit/revise.html", project_context(request, project, "plan") | context, save)


@project_form()
def add_phase(request: Request, project: Project) -> HttpResponse:
    form = form_of(request, NewPhaseForm)

    def save() -> HttpResponse:
        number = edits.add_phase(
            request.actor, project, **cleaned(form), reason=reason_in(request), seen=seen_in(request)
        )
        messages.success(request, f"Added phase {number}.")
        return redirect("edit_phase", project.slug, number)

    context = {"form": form, "heading": "Add a phase", "button": "Add the phase"}
    return form_page(request, "edit/form.html", project_context(request, project, "plan") | context, save)


@project_form()
def phase(request: Request, project: Project, number: int) -> HttpResponse:
    row = project.phases.filter(number=number).first()
    if row is None:
        raise NotFound(f"{project} has no phase {number}.")
    form = form_of(request, PhaseForm, initial={name: getattr(row, name) for name in PhaseForm.base_fields})

    def save() -> HttpResponse:
        fields = form.edits()
        to = fields.pop("number", None)
        reason, seen = request.POST.get("change_reason", "").strip(), seen_in(request, form)
        edits.change_phase(request.actor, project, number, fields, to=to, reason=reason, seen=seen)
        return redirect(project)

    context = {"form": form, "phase": row, "heading": f"Edit phase {number}", "button": "Save"}
    return form_page(request, "edit/phase.html", project_context(request, project, "plan") | context, save)


@project_form()
@require_POST
def remove_phase(request: Request, project: Project, number: int) -> HttpResponse:
    edits.remove_phase(request.actor, project, number, reason_in(request), seen_in(request))
    messages.success(request, f"Removed phase {number}. Its tasks have joined its neighbour.")
    return redirect(project)


@project_form()
@require_POST
def groups(request: Request, project: Project, number: int) -> HttpResponse:
    """With no group named, adds one."""
    values, reason, seen = cleaned(GroupForm(request.POST)), reason_in(request), seen_in(request)
    if not values["group"]:
        said = f"Added {edits.add_group(request.actor, project, number, values['title'], reason, seen)}."
    elif "remove" in request.POST:
        edits.remove_group(request.actor, project, values["group"], reason, seen)
        said = f"Removed {values['group']}."
    else:
        edits.rename_group(request.actor, project, values["group"], values["title"], reason, seen)
        said = f"Renamed {values['group']}."
    messages.success(request, said)
    return redirect("edit_phase", project.slug, number)
