"""What the portal's and the admin's edit forms share: they send back what they showed."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.forms.utils import pretty_name

from plans.domain import task_fields
from plans.domain.merge.editing import EditConflict, Seen


class Tracking(forms.BaseForm):
    """Carries what each field said when the page was made, which is the base of the three-way merge."""

    def track(self) -> None:
        for field in self.fields.values():
            field.show_hidden_initial = not field.widget.is_hidden

    @property
    def changes(self) -> dict[str, Any]:
        """The fields that were edited. Call it on a valid form."""
        return {name: self.cleaned_data[name] for name in self.changed_data if not self[name].is_hidden}

    def seen(self, version: str) -> Seen:
        shown = {}
        for name in self.changed_data:
            field = self[name]
            if field.html_initial_name in self.data:
                try:
                    shown[name] = field.field.to_python(self.data[field.html_initial_name])
                except ValidationError:
                    continue  # With no base, the version decides.
        return Seen(version, shown)

    def catch_up(self, conflict: EditConflict) -> None:
        """Puts the edit on top of their version, so that saving again replaces only what was shown."""
        data = self.data.copy()  # type: ignore[attr-defined]
        for name in self.fields.keys() & conflict.theirs.keys():
            field = self[name]
            data[field.html_name] = field.field.prepare_value(conflict.yours[name])
            data[field.html_initial_name] = field.field.prepare_value(conflict.theirs[name])
        self.data = data


def plain_task_form(text: Callable[..., forms.Field], lines: Callable[..., forms.Field]) -> Any:
    """A base class with an input for each text, list and flag of a task. A subclass may declare its own."""
    kinds = {task_fields.TEXTS: text, task_fields.LISTS: lines, task_fields.FLAGS: forms.BooleanField}
    inputs = {
        name: kind(label=pretty_name(name), required=False) for names, kind in kinds.items() for name in names
    }
    return type("PlainTaskForm", (forms.Form,), inputs)
