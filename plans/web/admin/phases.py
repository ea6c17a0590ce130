"""Admin pages for phases and their groups."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest

from plans.actions import edits as actions
from plans.actions.edits import as_seen, editing
from plans.actions.phases import close_phase
from plans.domain import edits
from plans.domain.diff import PHASE_FIELDS
from plans.domain.merge.editing import UNSEEN, EditConflict, Seen
from plans.domain.plan import Status
from plans.models import EventType, Group, Phase, Project, Task
from plans.queries.access import Actor
from plans.store.loading import values_of
from plans.web.admin.bulk import ReasonForm, VersionOf, bulk
from plans.web.admin.forms import EditForm, Line, Lines, Text
from plans.web.admin.reading import address, by_project
from plans.web.admin.task_forms import TaskRow, apply_forms, shown, task_fields, task_ids_in
from plans.web.admin.writing import Adding, Changing, RemovingAsSeen

TASKS_A_PAGE = 50  # Each sends 12 values, and Django takes 1,000 in a request.
TaskRows = forms.formset_factory(TaskRow, extra=1, max_num=TASKS_A_PAGE + 1, absolute_max=TASKS_A_PAGE + 1)


class NewPhaseForm(EditForm):
    title = Line()
    starts_with = Lines("The ids of the tasks or groups that move into it, one a line.", required=True)
    after = forms.IntegerField(required=False, help_text="The number of the phase that it follows.")


class PhaseForm(EditForm):
    """A phase with one page of its tasks. Each row names its task, so a page that has shifted still saves."""

    title = Line(required=False)
    reason = Text(rows=2)
    exit_criteria = Lines()
    number = forms.IntegerField(help_text="Another number moves it, and renumbers those between.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        paginator = Paginator(self.instance.tasks.all(), TASKS_A_PAGE)
        self.page = paginator.get_page(self.request.GET.get("page"))
        self.pages = paginator.get_elided_page_range(self.page.number)
        self.tasks = dict(zip(self.page, values_of(list(self.page)), strict=True))
        editable = [
            task for task in self.tasks.values() if task.status is not Status.DONE and not self.locked
        ]
        self.rows = TaskRows(
            self.data if self.is_bound else None,
            initial=None if self.is_bound else [shown(task) for task in editable],
            prefix="tasks",
            form_kwargs={"refusal": self.refusal},
        )

    def is_subject_of(self, conflict: EditConflict) -> bool:
        return not task_ids_in(conflict)

    def clean(self) -> None:
        super().clean()
        if not self.rows.is_valid():
            raise forms.ValidationError(
                [*self.rows.non_form_errors(), "Nothing was saved. See the tasks below."]
            )

    def lines(self) -> Iterator[tuple[Any, Any, TaskRow | None]]:
        """Each task's row, value and form. A done task has no form, and a new one has nothing else."""
        by_id = {form["task"].value(): form for form in self.rows.initial_forms}
        for row, task in self.tasks.items():
            yield row, task, by_id.pop(task.id, None)
        for form in [*by_id.values(), *([] if self.locked else self.rows.extra_forms)]:
            yield None, None, form


class PhaseAdmin(Adding[Phase], Changing[Phase], RemovingAsSeen[Phase]):
    list_display = ["__str__", "project", "status", "size"]
    list_filter = [by_project(), "status"]
    list_select_related = ["project"]
    search_fields = ["title", "project__name"]
    ordering = ["-project_id", "number"]
    actions = ["close"]

    form, add_form = PhaseForm, NewPhaseForm
    autocomplete_fields = ["project"]
    add_fields = ["project", "title", "starts_with", "after", "change_reason"]
    readonly_fields = ["project", "status"]
    fieldsets = [
        (None, {"fields": ["project", "status", "title", "change_reason"]}),
        (
            "Reason, exit criteria and place",
            {"fields": ["reason", "exit_criteria", "number"], "classes": ["collapse"]},
        ),
    ]
    removal = "Its tasks join the phase before it or, where that is complete or there is none, the next."

    def get_queryset(self, request: HttpRequest) -> QuerySet[Phase]:
        return (
            super()
            .get_queryset(request)
            .annotate(size=Count("tasks", filter=Q(tasks__parent=None), distinct=True))
        )

    @admin.display(description="Tasks", ordering="size")
    def size(self, row: Any) -> int:
        return int(row.size)

    def links(self, row: Phase) -> Iterator[tuple[str, str]]:
        yield "Tasks as a list", address(Task, project=row.project.slug, phase=row.number)
        yield "Add a group", address(Group, "add", phase=row.pk)

    def add(self, actor: Actor, **values: Any) -> Phase:
        form: NewPhaseForm = values["form"]
        project: Project = form.cleaned_data["project"]
        title, starts_with, after = (form.cleaned_data[name] for name in ("title", "starts_with", "after"))
        number = actions.add_phase(
            actor, project, title, starts_with, after, form.history_reason, form.seen_of(project)
        )
        return project.phases.get(number=number)

    def change(self, actor: Actor, row: Phase, form: PhaseForm) -> None:
        seen = form.seen_of(row.project)
        with editing(actor, row.project, form.history_reason, seen.version) as edit:
            fields = {name: value for name, value in form.changes.items() if name in PHASE_FIELDS}
            edit.change_phase(row.number, fields, seen.fields)
            apply_forms(edit, [(each.cleaned_data["task"], each) for each in form.rows.initial_forms])
            for values in (each.cleaned_data for each in form.rows.extra_forms if each.changes):
                edit.since.require_same([values["home"]])
                task = actions.new_task(edit, task_fields(values))
                edit.plan, _ = edits.add_task(edit.plan, values["home"], task, edit.state)
            if "number" in form.changes:
                edit.since.require_same([f"P{form.changes['number']}"])
                edit.plan = edits.reorder_phase(edit.plan, row.number, form.changes["number"], edit.state)

    def remove(self, actor: Actor, row: Phase, reason: str = "", seen: Seen = UNSEEN) -> None:
        actions.remove_phase(actor, row.project, row.number, reason, seen)

    @bulk("Close the review without a report", asks=ReasonForm, versioned=True)
    def close(self, actor: Actor, row: Phase, reason: str, version: VersionOf) -> None:
        with as_seen(actor, row.project, version(row.project)) as since:
            since.require_unedited(EventType.PHASE_EDITED, f"P{row.number}")
            close_phase(actor, row.project, row.number, reason)


class GroupForm(EditForm):
    title = Line()


class GroupAdmin(Adding[Group], Changing[Group], RemovingAsSeen[Group]):
    team_path, chain_path = "phase__project__team", "phase__project__chain"
    list_display = ["__str__", "phase", "project"]
    list_filter = [by_project("phase__project")]
    list_select_related = ["phase__project"]
    search_fields = ["key", "title"]
    ordering = ["-phase__project_id", "phase__number", "position"]

    form = add_form = GroupForm
    autocomplete_fields = ["phase"]
    add_fields = ["phase", "title", "change_reason"]
    readonly_fields = ["project", "phase"]
    fields = [*readonly_fields, "title", "change_reason"]

    def project(self, row: Group) -> Project:
        return row.phase.project

    def links(self, row: Group) -> Iterator[tuple[str, str]]:
        yield "Tasks", address(Task, group=row.pk)
        yield "Add a task", address(Task, "add", project=row.phase.project_id, home=row.key)

    def add(self, actor: Actor, **values: Any) -> Group:
        form: GroupForm = values["form"]
        phase, title = form.cleaned_data["phase"], form.cleaned_data["title"]
        project = phase.project
        key = actions.add_group(
            actor, project, phase.number, title, form.history_reason, form.seen_of(project)
        )
        return Group.objects.get(phase__project=project, key=key)

    def change(self, actor: Actor, row: Group, form: GroupForm) -> None:
        if title := form.changes.get("title"):
            project = row.phase.project
            actions.rename_group(actor, project, row.key, title, form.history_reason, form.seen_of(project))

    def owner_of(self, row: Group) -> Project:
        return self.project(row)

    def remove(self, actor: Actor, row: Group, reason: str = "", seen: Seen = UNSEEN) -> None:
        actions.remove_group(actor, row.phase.project, row.key, reason, seen)
