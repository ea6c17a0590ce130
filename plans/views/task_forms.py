"""The forms that edit tasks."""

from typing import Any

from django import forms

from plans.domain.plan import Complexity, Task
from plans.models import Group, Project
from plans.models.choices import choices_of
from plans.queries.task_values import version_of
from plans.views.fields import EditForm, IdsField, LinesField, TextField


class TaskForm(EditForm):
    title = forms.CharField(label="Title")
    objective = TextField("Objective")
    acceptance = LinesField(
        "Done when", help_text="A criterion to a line, that a command or a look can settle."
    )
    files = LinesField("Files to write", help_text="A path to a line, from the repository's root.")  # type: ignore[assignment]
    depends_on = IdsField(label="Waits for", required=False, help_text="Task ids, such as P1.1.1, P1.2.3.")
    covers = LinesField(
        "Covers", rows=2, help_text="An element's id to a line. Or link from the Design page."
    )
    references = LinesField("Background", rows=2, help_text="Elements that the brief should also quote.")
    edge_cases = LinesField("Errors and edge cases", rows=2)
    tests = LinesField("Tests", rows=2)
    gates = LinesField("Commands that must exit 0", rows=2)
    owner_type = forms.CharField(label="Owner type", required=False, help_text="Such as backend, qa or ops.")
    complexity = forms.TypedChoiceField(
        label="Complexity", choices=choices_of(Complexity), coerce=Complexity, initial=Complexity.MEDIUM.value
    )
    manual = forms.BooleanField(label="Manual: for a person, and never handed to an agent", required=False)

    @classmethod
    def values_of(cls, task: Task) -> dict[str, Any]:
        return {name: getattr(task, name) for name in cls.base_fields}

    @classmethod
    def after_conflict(cls, theirs: Task, yours: Task) -> "TaskForm":
        """Your edits on top of their version, ready to be saved again."""
        data = {"version": version_of(theirs)}
        for name, field in cls.base_fields.items():
            data[name] = field.prepare_value(getattr(yours, name))
            data[f"initial-{name}"] = field.prepare_value(getattr(theirs, name))
        return cls(data)


class PartForm(forms.Form):
    title = forms.CharField(label="Title")
    files = LinesField("Files", rows=2)  # type: ignore[assignment]
    acceptance = LinesField("Done when", rows=2)


PartForms = forms.formset_factory(PartForm, extra=3, max_num=3, validate_max=True)


class HomeForm(forms.Form):
    home = forms.CharField(label="Group")


class MergeForm(forms.Form):
    others = IdsField(
        label="Tasks to take in", help_text="Their ids. They are removed, and this one holds all."
    )
    title = forms.CharField(label="New title", required=False)


class InstructionForm(forms.Form):
    instruction = TextField("Instruction", rows=4)


def groups_in(project: Project) -> list[Group]:
    groups = Group.objects.filter(phase__project=project).prefetch_related("phase")
    return list(groups.order_by("phase__number", "position"))
