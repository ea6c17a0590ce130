"""Forms that only read what was typed. Judging it is for the actions."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.http import HttpRequest

from plans.actions.edits import EditConflict
from plans.domain.errors import PlannerError


class Line(forms.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(widget=forms.TextInput({"class": "vTextField"}), **options)


class Text(forms.CharField):
    def __init__(self, *, rows: int = 3, required: bool = False, **options: Any) -> None:
        widget = forms.Textarea({"class": "vLargeTextField", "rows": rows})
        super().__init__(widget=widget, required=required, **options)

    def to_python(self, value: Any) -> Any:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class Lines(Text):
    """A list, as one item a line."""

    def __init__(self, what: str = "One a line.", **options: Any) -> None:
        super().__init__(help_text=what, **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map(_on_one_line, value)) if isinstance(value, list | tuple) else value

    def to_python(self, value: Any) -> Any:
        return tuple(filter(None, map(str.strip, super().to_python(value).split("\n"))))


class Tracking(forms.BaseForm):
    """Sends back what the page showed, so that a field which was left alone never undoes someone else's edit."""

    def track(self) -> None:
        for field in self.fields.values():
            field.show_hidden_initial = not field.widget.is_hidden

    @property
    def changes(self) -> dict[str, Any]:
        return {name: self._value(name) for name in self.changed_data if not self[name].is_hidden}

    def _value(self, name: str) -> Any:
        if not isinstance(self.fields[name], Lines):
            return self.cleaned_data[name]
        # An item of several lines is shown on one. It keeps its breaks unless that line was edited.
        stored = {_on_one_line(item): item for item in self.initial.get(name, ())}
        return tuple(stored.get(line, line) for line in self.cleaned_data[name])


class RowForm(Tracking, forms.ModelForm[Any]):
    request: HttpRequest
    locked: bool

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.refusal: PlannerError | None = getattr(self.request, "refusal", None)
        if self.instance.pk:
            self.initial = {**self.initial, **self.stored()}
            self.track()
        for field in self.fields.values():
            field.disabled = self.locked

    def stored(self) -> dict[str, Any]:
        """The values of the fields that are no column of the row."""
        return {}

    def clean(self) -> None:
        if self.refusal:
            raise forms.ValidationError([str(self.refusal), *_their_side(self.refusal)])

    def _post_clean(self) -> None:
        """Django would copy the values into the row here, where an action could take them for stored ones."""


def _their_side(refusal: PlannerError) -> Iterable[str]:
    for difference in refusal.differences if isinstance(refusal, EditConflict) else ():
        theirs, yours = _shown(difference.before), _shown(difference.after)
        yield f"{difference.field.replace('_', ' ').capitalize()}: theirs is “{theirs}”, and yours is “{yours}”."


def _shown(value: object) -> str:
    return "; ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def _on_one_line(item: str) -> str:
    return " ".join(item.splitlines()).strip()
