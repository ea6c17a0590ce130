from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import F
from django.db.models.functions import Coalesce
from django.http import HttpRequest

from plans.actions import progress
from plans.actions.claims import release_task
from plans.actions.discussion import assign_task
from plans.actions.editing import editing
from plans.actions.edits import merge_tasks, remove_task
from plans.admin.bulk import ReasonForm, bulk
from plans.admin.forms import Line
from plans.admin.reading import address, by, by_project
from plans.admin.task_forms import NewTaskForm, TaskForm, apply_forms, new_task
from plans.admin.writing import Adding, Changing, Removing
from plans.domain import edits
from plans.domain.edits.state import lineage
from plans.domain.errors import BadInput
from plans.domain.plan import Status
from plans.models import Dependency, Event, Project, Task
from plans.queries.access import Actor

_ORDER = ("depends_on", "files")
_LINKS = ("covers", "references")
_PROOF = ("acceptance", "edge_cases", "tests", "gates")
_WORK = ("owner_type", "complexity", "manual")
# So that ticking a task together with what it waits for works.
_AS_BUILT = [Coalesce("parent__wave", "wave"), F("parent").asc(nulls_last=True), "position"]


class AssignForm(forms.Form):
    email = forms.EmailField(required=False, help_text="A member or a lead of the team. Empty for nobody.")


class MoveForm(ReasonForm):
    group = Line(help_text="A group's id, such as P2.1.")
    field_order = ["group"]


class MergeForm(ReasonForm):
    title = Line(required=False, help_text="The first task keeps its id and, unless you give one, its title.")
    field_order = ["title"]


class TaskAdmin(Adding[Task], Changing[Task], Removing[Task]):
    list_display = ("key", "title", "project", "status", "complexity", "origin", "assignee")
    list_display_links = ["key", "title"]
    list_filter = [
        by_project(),
        by("phase", "phase__number"),
        "status",
        by("assignee", "assignee__email"),
        "origin",
        "complexity",
        "manual",
    ]
    list_select_related = ["project", "assignee"]
    lookups = ["group"]
    search_fields = ["key", "title", "objective", "files__path", "project__name"]
    search_help_text = "By id, title, objective, file or project."
    ordering = ["-project_id", "position"]
    actions = [
        "complete",
        "skip",
        "block",
        "retry",
        "release",
        "reopen",
        "assign",
        "move",
        "merge",
        "discard",
    ]

    form, add_form = TaskForm, NewTaskForm
    autocomplete_fields = ["project"]
    add_fields = ["project", "home", "title", "objective", *_ORDER, *_LINKS, *_PROOF, *_WORK]
    readonly_fields = ["project", "status"]
    fieldsets = [
        (None, {"fields": ["project", "status", "title", "objective", "home", "task", "version"]}),
        ("Order and files", {"fields": _ORDER}),
        ("Design", {"fields": _LINKS}),
        ("Proof", {"fields": _PROOF}),
        ("Work", {"fields": ["assignee", *_WORK]}),
    ]
    removal = (
        "What waited for it waits for its dependencies instead. If there was work on it, it stays as skipped."
    )

    def has_change_permission(self, request: HttpRequest, obj: Task | None = None) -> bool:
        """A done task is shown locked. One that was finished during an edit gets the action's refusal."""
        finished = obj is not None and obj.status == Status.DONE and request.method != "POST"
        return not finished and super().has_change_permission(request, obj)

    def links(self, row: Task) -> Iterator[tuple[str, str]]:
        yield "Add a dependency", address(Dependency, "add", task=row.pk)

    def history_of(self, row: Task) -> str:
        return address(Event, task=row.pk)

    def add(self, actor: Actor, **values: Any) -> Task:
        with editing(actor, values["project"]) as edit:
            edit.plan, key = edits.add_task(edit.plan, values["home"], new_task(values), edit.state)
        return edit.project.tasks.get(key=key)

    def change(self, actor: Actor, row: Task, form: TaskForm) -> None:
        if "assignee" in form.changes:
            assign_task(actor, row.project, row.key, form.changes["assignee"])
        with editing(actor, row.project) as edit:
            apply_forms(edit, [(row.key, form)])

    def remove(self, actor: Actor, row: Task) -> None:
        remove_task(actor, row.project, row.key)

    @bulk("Complete", order=_AS_BUILT)
    def complete(self, actor: Actor, row: Task) -> None:
        progress.complete_task(actor, row.project, row.key)

    @bulk("Skip", asks=ReasonForm, order=_AS_BUILT)
    def skip(self, actor: Actor, row: Task, reason: str) -> None:
        progress.skip_task(actor, row.project, row.key, reason)

    @bulk("Put on hold", asks=ReasonForm)
    def block(self, actor: Actor, row: Task, reason: str) -> None:
        progress.block_task(actor, row.project, row.key, reason)

    @bulk("Retry, or lift the hold")
    def retry(self, actor: Actor, row: Task) -> None:
        progress.retry_task(actor, row.project, row.key)

    @bulk("Release the claim")
    def release(self, actor: Actor, row: Task) -> None:
        release_task(actor, row.project, row.key)

    @bulk("Reopen", asks=ReasonForm, order=[Coalesce("parent__wave", "wave").desc(), "position"])
    def reopen(self, actor: Actor, row: Task, reason: str) -> None:
        progress.reopen_task(actor, row.project, row.key, reason)

    @bulk("Assign", asks=AssignForm)
    def assign(self, actor: Actor, row: Task, email: str) -> None:
        assign_task(actor, row.project, row.key, email)

    @bulk("Move to a group", asks=MoveForm, together=True, order=["position"])
    def move(self, actor: Actor, rows: Sequence[Task], group: str, reason: str) -> None:
        with editing(actor, _project_of(rows), reason) as edit:
            for key in _outermost(rows):
                edit.plan, _ = edits.move_task(edit.plan, key, group, edit.state)

    @bulk("Merge into one", asks=MergeForm, together=True, order=["position"])
    def merge(self, actor: Actor, rows: Sequence[Task], title: str, reason: str) -> None:
        merge_tasks(actor, _project_of(rows), _outermost(rows), title, reason)

    @bulk("Remove from the plan", asks=ReasonForm, together=True)
    def discard(self, actor: Actor, rows: Sequence[Task], reason: str) -> None:
        with editing(actor, _project_of(rows), reason) as edit:
            for key in _outermost(rows):
                edit.plan = edits.remove_task(edit.plan, key, edit.state)


class DependencyAdmin(Adding[Dependency], Removing[Dependency]):
    team_path, chain_path = "task__project__team", "task__project__chain"
    list_display = ("task", "waits_for", "project")
    list_filter = [by_project("task__project"), by("phase", "task__phase__number")]
    list_select_related = ["task__project", "on"]
    search_fields = ["task__key", "task__title", "on__key", "on__title"]
    ordering = ["-task__project_id", "task__position", "id"]
    actions = ["discard"]
    autocomplete_fields = add_fields = ("task", "on")
    fields = readonly_fields = ("project", "task", "waits_for")

    @admin.display(ordering="on__position")
    def waits_for(self, row: Dependency) -> str:
        return str(row.on or f"{row.unknown} (no such task)")

    def project(self, row: Dependency) -> Project:
        return row.task.project

    def get_form(self, *args: Any, **kwargs: Any) -> Any:
        form = super().get_form(*args, **kwargs)
        if "on" in form.base_fields:
            form.base_fields["on"].label = "Waits for"
        return form

    def add(self, actor: Actor, **values: Any) -> Dependency:
        row, on = values["task"], values["on"]
        with editing(actor, _project_of([row, on])) as edit:
            task = edit.task(row.key)
            edit.plan = edits.change_task(edit.plan, replace(task, depends_on=(*task.depends_on, on.key)))
        return Dependency.objects.get(task=row, on=on)

    def remove(self, actor: Actor, row: Dependency) -> None:
        _remove_dependencies(actor, [row])

    @bulk("Remove", asks=ReasonForm, together=True)
    def discard(self, actor: Actor, rows: Sequence[Dependency], reason: str) -> None:
        _remove_dependencies(actor, rows, reason)


def _remove_dependencies(actor: Actor, rows: Sequence[Dependency], reason: str = "") -> None:
    gone = {(row.task.key, row.on.key if row.on else row.unknown) for row in rows}
    with editing(actor, _project_of([row.task for row in rows]), reason) as edit:
        for task in map(edit.task, {key for key, _ in gone}):
            kept = tuple(key for key in task.depends_on if (task.id, key) not in gone)
            edit.plan = edits.change_task(edit.plan, replace(task, depends_on=kept))


def _project_of(rows: Sequence[Task]) -> Project:
    if len({row.project_id for row in rows}) > 1:
        raise BadInput("These tasks are in different projects. Choose tasks of one project.")
    return rows[0].project


def _outermost(rows: Sequence[Task]) -> list[str]:
    """A sub-task goes with its parent, where both are ticked."""
    keys = {row.key for row in rows}
    return [row.key for row in rows if keys.isdisjoint(lineage(row.key)[1:])]
