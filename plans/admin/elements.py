from collections.abc import Sequence
from itertools import groupby
from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.urls import reverse
from django.utils.http import urlencode

from plans.actions.editing import editing
from plans.actions.edits import reclass_element
from plans.admin.bulk import ReasonForm, bulk
from plans.admin.forms import Lines, RowForm
from plans.admin.reading import by_project
from plans.admin.writing import Changing
from plans.domain import edits
from plans.domain.design import Kind
from plans.domain.phrases import excerpt
from plans.models import Element
from plans.models.choices import choices_of
from plans.queries.access import Actor


class ElementForm(RowForm):
    kind = forms.TypedChoiceField(
        choices=choices_of(Kind), coerce=Kind, help_text="A new kind brings its usual need of work."
    )
    applies_to = Lines("For a constraint: “all”, or the ids of the groups that it binds, one a line.")

    def stored(self) -> dict[str, Any]:
        return {"applies_to": ["all"]} if self.instance.applies_to == "all" else {}


class ClassForm(ReasonForm):
    kind = ElementForm.declared_fields["kind"]
    field_order = ["kind"]


class ElementAdmin(Changing[Element]):
    list_display = ["key", "passage", "project", "kind", "needs_work"]
    list_filter = [by_project(), "kind", "needs_work"]
    list_select_related = ["project"]
    search_fields = ["key", "text", "document"]
    ordering = ["-project_id", "position"]
    actions = ["reclass"]
    form = ElementForm
    readonly_fields = ["project", "document", "text"]
    fields = [*readonly_fields, "kind", "needs_work", "applies_to"]

    @admin.display(description="Text")
    def passage(self, row: Element) -> str:
        return excerpt(row.text, 160)

    def portal_page(self, row: Element) -> str:
        design = reverse("design", args=[row.project.slug])
        return f"{design}?{urlencode({'element': row.key})}"

    def change(self, actor: Actor, row: Element, form: ElementForm) -> None:
        everywhere: dict[str, Any] = (
            {"applies_to": "all"} if form.changes.get("applies_to") == ("all",) else {}
        )
        reclass_element(actor, row.project, row.key, **form.changes | everywhere)

    @bulk("Change the class", asks=ClassForm, together=True, order=["project_id", "position"])
    @transaction.atomic
    def reclass(self, actor: Actor, rows: Sequence[Element], kind: Kind, reason: str) -> None:
        for project, elements in groupby(rows, lambda row: row.project):
            with editing(actor, project, reason) as edit:
                for row in elements:
                    edit.plan = edits.reclass_element(edit.plan, row.key, kind=kind)
