from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.http import HttpRequest

from plans.actions import tasks
from plans.actions.edits import add_task, editing, merge_tasks, remove_task
from plans.actions.tasks import assign_task, release_task
from plans.domain import edits
from plans.domain.edits.state import lineage
from plans.domain.merge.editing import UNSEEN, Seen, merged_edit
from plans.domain.plan import Status
from plans.domain.task_fields import EDITABLE, SENTENCES, without
from plans.domain.terms import digest_of
from plans.errors import BadInput
from plans.models import Dependency, Event, Project, Task
from plans.queries.access import Actor
from plans.queries.tasks import current_terms
from plans.store.loading import get_task
from plans.web.admin.bulk import ReasonForm, VersionOf, bulk
from plans.web.admin.forms import EditForm, Line
from plans.web.admin.reading import address, by, by_project
from plans.web.admin.task_forms import NewTaskForm, TaskForm, apply_forms, task_fields
from plans.web.admin.writing import Adding, Changing, RemovingAsSeen

_ORDER = ("depends_on", "uses", "files")
_LINKS = ("covers", "references")
_PROOF = (*SENTENCES, "gates")
_WORK = without(EDITABLE, "title", "objective", *_ORDER, *_LINKS, *_PROOF)


def _brief_digest(row: Task) -> str:
    return digest_of(current_terms(row.project, [row])[row.pk])


class AssignForm(forms.Form):
    email = forms.EmailField(required=False, help_text="A member or a lead of the team. Empty for nobody.")


class MoveForm(ReasonForm):
    group = Line(help_text="A group's id, such as P2.1.")
    field_order = ["group"]


class MergeForm(ReasonForm):
    title = Line(required=False, help_text="The first task keeps its id and, unless you give one, its title.")
    field_order = ["title"]


class TaskAdmin(Adding[Task], Changing[Task], RemovingAsSeen[Task]):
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
    add_fields = ["project", "home", "title", "objective", *_ORDER, *_LINKS, *_PROOF, *_WORK, "change_reason"]
    readonly_fields = ["project", "status"]
    fieldsets = [
        (None, {"fields": ["project", "status", "title", "objective", "home"]}),
        ("Order and files", {"fields": _ORDER}),
        ("Design", {"fields": _LINKS}),
        ("Proof", {"fields": _PROOF}),
        ("Work", {"fields": ["assignee", *_WORK]}),
        (None, {"fields": ["change_reason"]}),
    ]
    removal = (
        "What waited for it waits for its dependencies instead. If there was work on it, it stays as skipped."
    )

    def has_change_permission(self, request: HttpRequest, obj: Task | None = None) -> bool:
        """A done task of an approved plan is shown locked. Saving it gets the action's refusal."""
        finished = obj is not None and obj.status == Status.DONE and obj.project.is_approved
        return (not finished or request.method == "POST") and super().has_change_permission(request, obj)

    def links(self, row: Task) -> Iterator[tuple[str, str]]:
        yield "Add a dependency", address(Dependency, "add", task=row.pk)

    def history_of(self, row: Task) -> str:
        return address(Event, task=row.pk)

    def add(self, actor: Actor, **values: Any) -> Task:
        form: NewTaskForm = values["form"]
        project: Project = form.cleaned_data["project"]
        home, fields = form.cleaned_data["home"], task_fields(form.cleaned_data)
        key = add_task(actor, project, home, fields, form.history_reason, form.seen_of(project))
        return get_task(project, key)

    def change(self, actor: Actor, row: Task, form: TaskForm) -> None:
        seen, assigns = form.seen_of(row.project), "assignee" in form.changes
        with transaction.atomic() if assigns else nullcontext():
            with editing(actor, row.project, form.history_reason, seen.version) as edit:
                apply_forms(edit, [(row.key, form)])
            if assigns:  # The transaction still holds the project's lock.
                now = get_task(row.project, row.key).assignee
                theirs, mine = {"assignee": now.email if now else ""}, {"assignee": form.changes["assignee"]}
                merged = merged_edit(row.key, theirs, mine, seen.fields, edited=False)
                assign_task(actor, row.project, row.key, merged["assignee"])

    def remove(self, actor: Actor, row: Task, reason: str = "", seen: Seen = UNSEEN) -> None:
        remove_task(actor, row.project, row.key, reason, seen)

    @bulk("Complete", asks=ReasonForm, work="forwards", digest=_brief_digest)
    def complete(self, actor: Actor, row: Task, reason: str, digest: str) -> None:
        tasks.complete_task(actor, row.project, row.key, brief_digest=digest, note=reason)

    @bulk("Skip", asks=ReasonForm, work="forwards", changes_coverage=True)
    def skip(self, actor: Actor, row: Task, reason: str) -> None:
        tasks.skip_task(actor, row.project, row.key, reason)

    @bulk("Put on hold", asks=ReasonForm, work="forwards")
    def block(self, actor: Actor, row: Task, reason: str) -> None:
        tasks.block_task(actor, row.project, row.key, reason)

    @bulk("Retry, or lift the hold", work="forwards")
    def retry(self, actor: Actor, row: Task) -> None:
        tasks.retry_task(actor, row.project, row.key)

    @bulk("Release the claim", work="forwards")
    def release(self, actor: Actor, row: Task) -> None:
        release_task(actor, row.project, row.key)

    @bulk("Reopen", asks=ReasonForm, work="backwards", changes_coverage=True)
    def reopen(self, actor: Actor, row: Task, reason: str) -> None:
        tasks.reopen_task(actor, row.project, row.key, reason)

    @bulk("Assign", asks=AssignForm, work="forwards")
    def assign(self, actor: Actor, row: Task, email: str) -> None:
        assign_task(actor, row.project, row.key, email)

    @bulk("Move to a group", asks=MoveForm, together=True, versioned=True, order=["position"])
    def move(self, actor: Actor, rows: Sequence[Task], group: str, reason: str, version: VersionOf) -> None:
        project = _project_of(rows)
        with editing(actor, project, reason, version(project)) as edit:
            edit.since.require_unchanged(rows, removing=True)
            edit.since.require_same([group])
            for key in _outermost(rows):
                edit.plan, _ = edits.move_task(edit.plan, key, group, edit.state)

    @bulk("Merge into one", asks=MergeForm, together=True, versioned=True, order=["position"])
    def merge(self, actor: Actor, rows: Sequence[Task], title: str, reason: str, version: VersionOf) -> None:
        project = _project_of(rows)
        merge_tasks(actor, project, _outermost(rows), title, reason, Seen(version(project)))

    @bulk("Remove from the plan", asks=ReasonForm, together=True, versioned=True)
    def discard(self, actor: Actor, rows: Sequence[Task], reason: str, version: VersionOf) -> None:
        project = _project_of(rows)
        with editing(actor, project, reason, version(project)) as edit:
            edit.since.require_unchanged(rows, removing=True)
            for key in _outermost(rows):
                edit.plan = edits.remove_task(edit.plan, key, edit.state)


class DependencyAdmin(Adding[Dependency], RemovingAsSeen[Dependency]):
    team_path, chain_path = "task__project__team", "task__project__chain"
    list_display = ("task", "waits_for", "project")
    list_filter = [by_project("task__project"), by("phase", "task__phase__number")]
    list_select_related = ["task__project", "on"]
    search_fields = ["task__key", "task__title", "on__key", "on__title"]
    ordering = ["-task__project_id", "task__position", "id"]
    actions = ["discard"]
    add_form = EditForm
    autocomplete_fields = ("task", "on")
    add_fields = (*autocomplete_fields, "change_reason")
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
        form: EditForm = values["form"]
        row, on = form.cleaned_data["task"], form.cleaned_data["on"]
        with editing(actor, _project_of([row, on]), form.history_reason) as edit:
            edit.change_task(row.key, {"depends_on": (*edit.task(row.key).depends_on, on.key)}, {})
        return Dependency.objects.get(task=row, on=on)

    def owner_of(self, row: Dependency) -> Project:
        return self.project(row)

    def remove(self, actor: Actor, row: Dependency, reason: str = "", seen: Seen = UNSEEN) -> None:
        _remove_dependencies(actor, [row], reason)

    @bulk("Remove", asks=ReasonForm, together=True)
    def discard(self, actor: Actor, rows: Sequence[Dependency], reason: str) -> None:
        _remove_dependencies(actor, rows, reason)


def _remove_dependencies(actor: Actor, rows: Sequence[Dependency], reason: str = "") -> None:
    gone = {(row.task.key, row.on.key if row.on else row.unknown) for row in rows}
    with editing(actor, _project_of([row.task for row in rows]), reason) as edit:
        for task in map(edit.task, {key for key, _ in gone}):
            kept = tuple(key for key in task.depends_on if (task.id, key) not in gone)
            edit.change_task(task.id, {"depends_on": kept}, {})


def _project_of(rows: Sequence[Task]) -> Project:
    if len({row.project_id for row in rows}) > 1:
        raise BadInput("These tasks are in different projects. Choose tasks of one project.")
    return rows[0].project


def _outermost(rows: Sequence[Task]) -> list[str]:
    """A sub-task goes with its parent, where both are ticked."""
    keys = {row.key for row in rows}
    return [row.key for row in rows if keys.isdisjoint(lineage(row.key)[1:])]
