"""A task's fields, on its own page and as a row of its phase, and the edits that they stand for."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from django import forms

from plans.actions.editing import Editing
from plans.actions.edits import EditConflict
from plans.admin.forms import Line, Lines, RowForm, Text, Tracking
from plans.domain import edits
from plans.domain.diff import TASK_FIELDS
from plans.domain.edits.numbering import home_of
from plans.domain.errors import PlannerError
from plans.domain.plan import Complexity, Origin, Task
from plans.models.choices import choices_of
from plans.queries.task_values import task_value, version_of

TASK_IDS = "Task ids, one a line."


def complexity_field() -> forms.Field:
    return forms.TypedChoiceField(
        choices=choices_of(Complexity), coerce=Complexity, initial=Complexity.MEDIUM
    )


def shown(task: Task) -> dict[str, Any]:
    return asdict(task) | {"task": task.id, "version": version_of(task), "home": home_of(task.id)}


class Versioned(Tracking, forms.Form):
    task = forms.CharField(widget=forms.HiddenInput, required=False)
    version = forms.CharField(widget=forms.HiddenInput, required=False)

    def catch_up(self, refusal: PlannerError | None) -> None:
        """Once both versions have been shown, saving again is a choice."""
        if isinstance(refusal, EditConflict) and self["task"].data in {
            refusal.theirs.id,
            *refusal.theirs.former_ids,
        }:
            data = self.data.copy()  # type: ignore[attr-defined]
            data[self.add_prefix("version")] = version_of(refusal.theirs)
            self.data = data


class NewTaskForm(RowForm):
    home = Line(label="Group", help_text="A group's id, such as P1.2. For a sub-task, its parent's.")
    title = Line()
    objective = Text()
    depends_on = Lines(TASK_IDS)
    files = Lines("The files that it writes, one a line, from the repository's root.")  # type: ignore[assignment]
    covers = Lines("The ids of the elements that it delivers, one a line.")
    references = Lines("The ids of elements that its brief should quote, one a line.")
    acceptance = Lines("Criteria that a command or an observation can settle, one a line.")
    edge_cases = Lines()
    tests = Lines("The behaviours that its tests must show, one a line.")
    gates = Lines("Commands that must exit 0, one a line.")
    owner_type = Line(required=False, help_text="Such as backend, frontend, data, qa, ops or docs.")
    complexity = complexity_field()


class TaskForm(NewTaskForm, Versioned):
    home = Line(label="Group", help_text="Another group's id moves it there. Its old id still leads to it.")
    assignee = forms.EmailField(required=False, help_text="The address of a member or a lead of the team.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.catch_up(self.refusal)

    def stored(self) -> dict[str, Any]:
        assignee = self.instance.assignee
        return shown(task_value(self.instance)) | {"assignee": assignee.email if assignee else ""}


class TaskRow(Versioned):
    title = Text(rows=2, required=True)
    home = forms.CharField(label="Group")
    depends_on = Lines(rows=2)
    files = Lines(rows=2)  # type: ignore[assignment]
    complexity = complexity_field()
    remove = forms.BooleanField(required=False)

    def __init__(self, *args: Any, refusal: PlannerError | None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.track()
        self.catch_up(refusal)
        for field in self.visible_fields():
            field.field.widget.attrs["aria-label"] = (
                f"{field.label} of {self['task'].value() or 'a new task'}"
            )


def new_task(values: Mapping[str, Any]) -> Task:
    return Task(id="", origin=Origin.PERSON, **_task_fields(values))


def apply_forms(edit: Editing, by_id: Sequence[tuple[str, Versioned]]) -> None:
    """Fields go first, while every id still means what it did on the page."""
    changed = [(edit.task(key), form) for key, form in by_id if form.changes]
    for task, form in changed:
        wanted = replace(task, **_task_fields(form.changes))
        if wanted != task or form.changes.get("remove"):
            if form.cleaned_data["version"] != version_of(task):
                raise EditConflict(task, wanted)
            edit.plan = edits.change_task(edit.plan, wanted)
    for task, form in changed:
        if "home" in form.changes:
            edit.plan, _ = edits.move_task(edit.plan, task.id, form.changes["home"], edit.state)
    for task, form in reversed(changed):  # A sub-task before its parent.
        if form.changes.get("remove"):
            edit.plan = edits.remove_task(edit.plan, task.id, edit.state)


def _task_fields(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in TASK_FIELDS}
