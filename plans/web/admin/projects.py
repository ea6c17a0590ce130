"""Projects, their elements and findings, and a team's patterns."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import groupby
from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import urlencode

from plans.actions.drafts import approve_plan
from plans.actions.edits import change_overview, editing, reclass_element
from plans.actions.findings import dismiss_finding, promote_finding
from plans.actions.projects import ProjectSettings, change_project, delete_project, set_archived
from plans.actions.teams import add_pattern, change_pattern, remove_pattern
from plans.domain import edits
from plans.domain.design import Kind
from plans.domain.diff import OVERVIEW_FIELDS
from plans.domain.merge.editing import UNSEEN, Seen
from plans.models import Dependency, Element, Finding, Pattern, Phase, Project, Task, Team
from plans.models.choices import choices_of
from plans.queries.access import Actor
from plans.queries.drafts import digest_of
from plans.queries.findings import at_location
from plans.text.phrases import excerpt
from plans.web.admin.bulk import ReasonForm, VersionOf, bulk
from plans.web.admin.forms import EditForm, Line, Lines, Text
from plans.web.admin.reading import ReadOnlyAdmin, address, by, by_project
from plans.web.admin.writing import Adding, Changing, RemovingAsSeen

_SETTINGS = list(ProjectSettings.__dataclass_fields__)
_OVERVIEW = ["title", "goal", *OVERVIEW_FIELDS]


class ProjectForm(EditForm):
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
        overview = [("Overview", {"fields": _OVERVIEW})] if obj and obj.has_plan else []
        return [*sections, *overview, (None, {"fields": ["change_reason"]})]

    def links(self, row: Project) -> Iterator[tuple[str, str]]:
        for model in (Phase, Task, Dependency, Element, Finding):
            yield str(model._meta.verbose_name_plural).capitalize(), address(model, project=row.slug)

    def change(self, actor: Actor, row: Project, form: ProjectForm) -> None:
        reason, seen = form.history_reason, form.seen_of(row)
        settings = {name: value for name, value in form.changes.items() if name in _SETTINGS}
        with transaction.atomic() if settings else nullcontext():
            if settings:
                change_project(actor, row, settings, reason, seen)
            if overview := {name: value for name, value in form.changes.items() if name in _OVERVIEW}:
                change_overview(actor, row, overview, reason, seen)

    @bulk("Approve the plan, or its draft", asks=forms.Form, digest=digest_of)
    def approve(self, actor: Actor, row: Project, digest: str) -> None:
        approve_plan(actor, row, digest)

    @bulk("Archive")
    def archive(self, actor: Actor, row: Project) -> None:
        set_archived(actor, row, True)

    @bulk("Take out of the archive")
    def unarchive(self, actor: Actor, row: Project) -> None:
        set_archived(actor, row, False)

    @bulk("Delete for good", asks=DeleteForm)
    def delete(self, actor: Actor, row: Project, confirmation: str) -> None:
        delete_project(actor, row, confirmation)


class ElementForm(EditForm):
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
    fields = [*readonly_fields, "kind", "needs_work", "applies_to", "change_reason"]

    @admin.display(description="Text")
    def passage(self, row: Element) -> str:
        return excerpt(row.text, 160)

    def portal_page(self, row: Element) -> str:
        design = reverse("design", args=[row.project.slug])
        return f"{design}?{urlencode({'element': row.key})}"

    def change(self, actor: Actor, row: Element, form: ElementForm) -> None:
        seen = form.seen_of(row.project)
        reclass_element(actor, row.project, row.key, **form.changes, reason=form.history_reason, seen=seen)

    @bulk("Change the class", asks=ClassForm, together=True, versioned=True, order=["project_id", "position"])
    def reclass(
        self, actor: Actor, rows: Sequence[Element], kind: Kind, reason: str, version: VersionOf
    ) -> None:
        with transaction.atomic() if rows[0].project_id != rows[-1].project_id else nullcontext():
            for project, elements in groupby(rows, lambda row: row.project):
                with editing(actor, project, reason, version(project)) as edit:
                    for row in elements:
                        edit.since.require_same_elements([row.key])
                        edit.plan = edits.reclass_element(edit.plan, row.key, kind=kind)


class FindingAdmin(ReadOnlyAdmin[Finding]):
    """A finding is what a report said, so its words are not edited."""

    list_display = ("title", "project", "severity", "kind", "state", "location", "fix")
    list_filter = [by_project(), "state", "severity", "kind"]
    list_select_related = ["project", "task"]
    search_fields = ["title", "detail", "file", "test"]
    ordering = ["-id"]
    actions = ["promote", "dismiss"]
    fields = readonly_fields = (*list_display, "detail", "test", "owner", "report", "reason", "closed_at")

    @admin.display(description="Task", ordering="task__position")
    def fix(self, row: Finding) -> str | None:
        return row.task.key if row.task else None

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Finding], search_term: str
    ) -> tuple[QuerySet[Finding], bool]:
        found, has_duplicates = super().get_search_results(request, queryset, search_term)
        place = at_location(search_term.strip())
        return (found | queryset.filter(place) if place else found), has_duplicates

    @bulk("Promote to a task", order=["id"])
    def promote(self, actor: Actor, row: Finding) -> None:
        promote_finding(actor, row.project, row.pk)

    @bulk("Dismiss", asks=ReasonForm)
    def dismiss(self, actor: Actor, row: Finding, reason: str) -> None:
        dismiss_finding(actor, row.project, row.pk, reason)


class PatternForm(EditForm):
    keywords = Lines("One a line. It applies to a plan whose stack names one of these.", required=True)
    text = Text(rows=8, required=True)


class PatternAdmin(Adding[Pattern], Changing[Pattern], RemovingAsSeen[Pattern]):
    team_path, chain_path = "team", "team__chain"
    form = add_form = PatternForm
    list_display = ("name", "team", "applies_to")
    list_filter = [by("team", "team__slug", "team__name")]
    list_select_related = autocomplete_fields = readonly_fields = ("team",)
    search_fields = ["name", "keywords", "text"]
    fields = add_fields = ("team", "name", "keywords", "text", "change_reason")
    removal = "Plans that took it keep it."

    def applies_to(self, row: Pattern) -> str:
        return ", ".join(row.keywords)

    def add(self, actor: Actor, **values: Any) -> Pattern:
        form: PatternForm = values["form"]
        fields = {name: form.cleaned_data[name] for name in ("team", "name", "keywords", "text")}
        return add_pattern(actor, **fields, reason=form.history_reason)

    def change(self, actor: Actor, row: Pattern, form: PatternForm) -> None:
        change_pattern(actor, row.team, row.pk, form.changes, form.history_reason, form.seen_of(row.team))

    def owner_of(self, row: Pattern) -> Team:
        return row.team

    def remove(self, actor: Actor, row: Pattern, reason: str = "", seen: Seen = UNSEEN) -> None:
        remove_pattern(actor, row.team, row.pk, reason, seen)
