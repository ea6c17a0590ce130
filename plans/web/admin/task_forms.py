"""A task's fields, on its own page and as a row of its phase, and the edits that they stand for."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from django import forms

from plans.actions.edits import Editing
from plans.domain import edits
from plans.domain.edits.relabelling import home_of
from plans.domain.merge.editing import EditConflict, merged_edit
from plans.domain.plan import Complexity, Task
from plans.domain.task_fields import TASK_FIELDS
from plans.errors import PlannerError
from plans.models.choices import choices_of
from plans.store.loading import task_value
from plans.web.admin.forms import EditForm, Line, Lines, Text
from plans.web.forms import Tracking, plain_task_form

TASK_IDS = "Task ids, one a line."


def complexity_field() -> forms.Field:
    return forms.TypedChoiceField(
        choices=choices_of(Complexity), coerce=Complexity, initial=Complexity.MEDIUM
    )


def shown(task: Task) -> dict[str, Any]:
    return asdict(task) | {"task": task.id, "home": home_of(task.id)}


class NewTaskForm(EditForm, plain_task_form(Text, Lines)):  # type: ignore[misc]
    home = Line(label="Group", help_text="A group's id, such as P1.2. For a sub-task, its parent's.")
    title = Line()
    depends_on = Lines(TASK_IDS)
    files = Lines("The files that it writes, one a line, from the repository's root.")  # type: ignore[assignment]
    covers = Lines("The ids of the elements that it delivers, one a line.")
    references = Lines("The ids of elements that its brief should quote, one a line.")
    acceptance = Lines("Criteria that a command or an observation can settle, one a line.")
    tests = Lines("The behaviours that its tests must show, one a line.")
    gates = Lines("Commands that must exit 0, one a line.")
    owner_type = Line(required=False, help_text="Such as backend, frontend, data, qa, ops or docs.")
    complexity = complexity_field()


class TaskForm(NewTaskForm):
    home = Line(label="Group", help_text="Another group's id moves it there. Its old id still leads to it.")
    assignee = forms.EmailField(required=False, help_text="The address of a member or a lead of the team.")

    def stored(self) -> dict[str, Any]:
        assignee = self.instance.assignee
        return shown(task_value(self.instance)) | {"assignee": assignee.email if assignee else ""}


class TaskRow(Tracking, forms.Form):
    task = forms.CharField(widget=forms.HiddenInput, required=False)
    title = Text(rows=2, required=True)
    home = forms.CharField(label="Group")
    depends_on = Lines(rows=2)
    files = Lines(rows=2)  # type: ignore[assignment]
    complexity = complexity_field()
    remove = forms.BooleanField(required=False)

    def __init__(self, *args: Any, refusal: PlannerError | None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.track()
        if isinstance(refusal, EditConflict) and self["task"].data in task_ids_in(refusal):
            self.catch_up(refusal)
        for field in self.visible_fields():
            field.field.widget.attrs["aria-label"] = (
                f"{field.label} of {self['task'].value() or 'a new task'}"
            )


def task_ids_in(conflict: EditConflict) -> tuple[str, ...]:
    """Empty unless the conflict is about a task."""
    theirs = conflict.theirs
    return (theirs["id"], *theirs["former_ids"]) if "former_ids" in theirs else ()


def apply_forms(edit: Editing, by_id: Sequence[tuple[str, Tracking]]) -> None:
    """Fields go first, while every id still means what it did on the page."""
    changed = [(key, form) for key, form in by_id if form.changes]
    whole = {key: edit.unchanged_task(key).id for key, form in changed if form.changes.get("remove")}
    homes = {}
    for key, form in changed:
        seen = form.seen(edit.version).fields
        if fields := task_fields(form.changes):
            edit.change_task(key, fields, seen)
        if home := form.changes.get("home"):
            task = edit.task(key)
            edit.since.require_same([home])
            theirs = {"id": task.id, "former_ids": task.former_ids, "home": home_of(task.id)}
            homes[task.id] = merged_edit(task.id, theirs, {"home": home}, seen, edited=False)["home"]
    for key, home in homes.items():
        edit.plan, _ = edits.move_task(edit.plan, key, home, edit.state)
    for key in reversed(whole.values()):  # A sub-task before its parent.
        edit.plan = edits.remove_task(edit.plan, key, edit.state)


def task_fields(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in TASK_FIELDS}
