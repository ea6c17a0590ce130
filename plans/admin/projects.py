from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django import forms
from django.http import HttpRequest

from plans.actions.approval import approve_plan
from plans.actions.edits import change_overview
from plans.actions.projects import ProjectSettings, change_project, delete_project, set_archived
from plans.admin.bulk import bulk
from plans.admin.forms import Line, Lines, RowForm, Text
from plans.admin.reading import address, by
from plans.admin.writing import Changing
from plans.domain.diff import OVERVIEW_FIELDS
from plans.models import Dependency, Element, Finding, Phase, Project, Task
from plans.queries.access import Actor

_SETTINGS = list(ProjectSettings.__dataclass_fields__)
_OVERVIEW = ["title", "goal", *OVERVIEW_FIELDS]


class ProjectForm(RowForm):
    guidance = Text(help_text="Decisions already made, and context for the planner.")
    exempt_files = Lines("Patterns of files that any task may write, one a line.")
    title = Line(required=False)
    goal = Text()
    scope = Lines()
    non_goals = Lines()
    architecture = Text()
    decisions = Lines()
    risks = Lines()
    stack = Lines()
    test_command = Line(required=False)

    def stored(self) -> dict[str, Any]:
        return dict(self.instance.overview)


class DeleteForm(forms.Form):
    confirmation = Line(label="Its name", help_text="Its design, its plan and its history go for good.")


class ProjectAdmin(Changing[Project]):
    team_path, chain_path = "team", "chain"
    list_display = ["name", "team", "state", "branch", "archived", "created_at"]
    list_filter = [by("team", "team__slug", "team__name"), "state", "archived"]
    list_select_related = ["team"]
    search_fields = ["name", "slug", "branch"]
    actions = ["approve", "archive", "unarchive", "delete"]
    form = ProjectForm
    readonly_fields = ["team", "state", "verdict"]

    def verdict(self, row: Project) -> str:
        return row.assessment.headline if row.has_plan else "There is no plan to check."

    def get_fieldsets(self, request: HttpRequest, obj: Project | None = None) -> Any:
        sections = [(None, {"fields": self.readonly_fields}), ("Settings", {"fields": _SETTINGS})]
        return [*sections, ("Overview", {"fields": _OVERVIEW})] if obj and obj.has_plan else sections

    def links(self, row: Project) -> Iterator[tuple[str, str]]:
        for model in (Phase, Task, Dependency, Element, Finding):
            yield str(model._meta.verbose_name_plural).capitalize(), address(model, project=row.slug)

    def change(self, actor: Actor, row: Project, form: ProjectForm) -> None:
        if settings := {name: value for name, value in form.changes.items() if name in _SETTINGS}:
            change_project(actor, row, replace(ProjectSettings.of(row), **settings))
        if overview := {name: value for name, value in form.changes.items() if name in _OVERVIEW}:
            change_overview(actor, row, overview)

    @bulk("Approve the plan, or its draft", asks=forms.Form)
    def approve(self, actor: Actor, row: Project) -> None:
        approve_plan(actor, row)

    @bulk("Archive")
    def archive(self, actor: Actor, row: Project) -> None:
        set_archived(actor, row, True)

    @bulk("Take out of the archive")
    def unarchive(self, actor: Actor, row: Project) -> None:
        set_archived(actor, row, False)

    @bulk("Delete for good", asks=DeleteForm)
    def delete(self, actor: Actor, row: Project, confirmation: str) -> None:
        delete_project(actor, row, confirmation)
