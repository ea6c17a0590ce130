"""The admin's form fields and base forms. They only parse input, and the actions validate it."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.http import HttpRequest

from plans.domain.merge.editing import EditConflict, Seen, Stale, on_one_line
from plans.errors import PlannerError
from plans.models import Project, Team
from plans.web.admin.versions import version_of
from plans.web.forms import Tracking
from plans.web.portal.markup import code_spans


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
        return "\n".join(map(on_one_line, value)) if isinstance(value, list | tuple) else value

    def to_python(self, value: Any) -> Any:
        return tuple(filter(None, map(str.strip, super().to_python(value).split("\n"))))


class RowForm(Tracking, forms.ModelForm[Any]):
    """It shows a row, but never changes it: see `get_form` in `writing.py`."""

    request: HttpRequest
    locked: bool

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.refusal: PlannerError | None = getattr(self.request, "refusal", None)
        self.initial = {**forms.model_to_dict(self.instance, list(self.fields)), **self.initial}
        if self.instance.pk:
            self.initial = {**self.initial, **self.stored()}
            self.track()
        for field in self.fields.values():
            field.disabled = self.locked
        if isinstance(self.refusal, EditConflict) and self.is_subject_of(self.refusal):
            self.catch_up(self.refusal)

    def is_subject_of(self, conflict: EditConflict) -> bool:
        return True

    def values_to_add(self) -> dict[str, Any]:
        return self.cleaned_data

    def stored(self) -> dict[str, Any]:
        """The values of the fields that are no column of the row."""
        return {}

    def clean(self) -> None:
        if self.refusal:
            raise forms.ValidationError([code_spans(self.refusal), *_their_side(self.refusal)])


class EditForm(RowForm):
    """For a part of a plan, a project's settings or a pattern."""

    change_reason = Line(
        label="Reason for the change", required=False, help_text="It is kept in the history."
    )

    @property
    def changes(self) -> dict[str, Any]:
        return {name: value for name, value in super().changes.items() if name != "change_reason"}

    @property
    def history_reason(self) -> str:
        return str(self.cleaned_data["change_reason"])

    def seen_of(self, owner: Project | Team) -> Seen:
        return self.seen(version_of(owner, self.request))

    def values_to_add(self) -> dict[str, Any]:
        return {"form": self}


def _their_side(refusal: PlannerError) -> Iterable[str]:
    for difference in refusal.differences if isinstance(refusal, Stale) else ():
        theirs, yours = _shown(difference.before), _shown(difference.after)
        yield f"{difference.field.replace('_', ' ').capitalize()}: theirs is “{theirs}”, and yours is “{yours}”."


def _shown(value: object) -> str:
    return "; ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
