"""Admin pages for a plan's interfaces."""

from typing import Any

from django import forms
from django.contrib import admin

from plans.actions import interfaces as actions
from plans.domain.diff import INTERFACE_FIELDS
from plans.domain.merge.editing import UNSEEN, Seen
from plans.models import Interface, Project
from plans.queries.access import Actor
from plans.queries.interfaces import get_interface, with_tasks
from plans.web.admin.forms import EditForm, Line, Text
from plans.web.admin.reading import by_project
from plans.web.admin.writing import Adding, Changing, RemovingAsSeen


class InterfaceForm(EditForm):
    definition = Text(rows=10, required=True)
    made_by = Line(help_text="The id of one task.")
    assumed = forms.BooleanField(required=False, help_text="The design leaves this shape open.")


class NewInterfaceForm(InterfaceForm):
    name = Line()


class InterfaceAdmin(Adding[Interface], Changing[Interface], RemovingAsSeen[Interface]):
    list_display = ["name", "project", "made_by", "assumed"]
    list_filter = [by_project(), "assumed"]
    list_select_related = ["project"]
    search_fields = ["name", "definition"]
    ordering = ["-project_id", "position"]

    form, add_form = InterfaceForm, NewInterfaceForm
    autocomplete_fields = ["project"]
    add_fields = ["project", "name", *INTERFACE_FIELDS, "change_reason"]
    readonly_fields = ["project", "affects"]
    fields = [*readonly_fields, *INTERFACE_FIELDS, "change_reason"]
    removal = "Open tasks no longer use it."

    @admin.display(description="A change affects")
    def affects(self, row: Interface) -> str:
        [use] = with_tasks(row.project, [row])
        return ", ".join(f"{task.key} ({task.get_status_display().lower()})" for task in use.tasks)

    def add(self, actor: Actor, **values: Any) -> Interface:
        form: NewInterfaceForm = values["form"]
        project: Project = form.cleaned_data["project"]
        fields = {name: form.cleaned_data[name] for name in ("name", *INTERFACE_FIELDS)}
        actions.add_interface(actor, project, fields, form.history_reason, form.seen_of(project))
        return get_interface(project, fields["name"])

    def change(self, actor: Actor, row: Interface, form: InterfaceForm) -> None:
        seen = form.seen_of(row.project)
        actions.change_interface(actor, row.project, row.name, form.changes, form.history_reason, seen)

    def remove(self, actor: Actor, row: Interface, reason: str = "", seen: Seen = UNSEEN) -> None:
        actions.remove_interface(actor, row.project, row.name, reason, seen)
