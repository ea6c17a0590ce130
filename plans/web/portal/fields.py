"""Form fields, and the small forms that many views share."""

from typing import Any

from django import forms
from django.forms.utils import flatatt
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from plans.domain.merge.editing import Seen, on_one_line
from plans.domain.plan import Engine
from plans.models.choices import choices_of
from plans.web.forms import Tracking
from plans.web.portal.requests import Request, cleaned


class TextField(forms.CharField):
    """Several lines of optional text. Browsers end them with CRLF, and the plan with LF."""

    def __init__(self, label: str, *, rows: int = 3, required: bool = False, **options: Any) -> None:
        super().__init__(label=label, required=required, widget=forms.Textarea({"rows": rows}), **options)

    def to_python(self, value: Any) -> Any:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class LinesField(TextField):
    """A list, an item to a line."""

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return "\n".join(map(on_one_line, value))
        return value

    def to_python(self, value: Any) -> Any:
        return tuple(line.strip() for line in super().to_python(value).split("\n") if line.strip())

    def has_changed(self, initial: Any, data: Any) -> bool:
        return bool(tuple(initial or ()) != self.to_python(data))


class IdsField(forms.CharField):
    """The ids of tasks or groups, with spaces or commas between them."""

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list | tuple) else value

    def to_python(self, value: Any) -> Any:
        return tuple((super().to_python(value) or "").replace(",", " ").split())


class LongSelect(forms.Select):
    """For hundreds of options, where Django's own would render a template for each."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        rows = ((key, " selected" * (key == value), label) for key, label in self.choices)
        options = format_html_join("", '<option value="{}"{}>{}</option>', rows)
        return format_html('<select name="{}"{}>{}</select>', name, flatatt(attrs or {}), options)


class EditForm(Tracking, forms.Form):
    """Saves only the fields that were edited, merged with what others have saved since the page was made."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.track()

    def edits(self) -> dict[str, Any]:
        cleaned(self)
        return self.changes


class ReasonForm(forms.Form):
    reason = TextField("Reason")


class EngineForm(forms.Form):
    engine = forms.ChoiceField(label="Engine", required=False, choices=choices_of(Engine))


def standard_tasks_field() -> forms.BooleanField:
    return forms.BooleanField(
        label="Add the standard tasks: CI, deployment, a security scan and the like",
        required=False,
    )


def blueprint_field() -> forms.BooleanField:
    return forms.BooleanField(label="The plan must also pass the blueprint's checks", required=False)


def seen_in(request: Request, form: EditForm | None = None) -> Seen:
    """The `form` tag gives every form its page's version."""
    version = request.POST.get("version", "")
    return form.seen(version) if form else Seen(version)


def reason_in(request: Request) -> str:
    """The reason that a form gives. It may be empty, since the action decides whether one is needed."""
    return str(cleaned(ReasonForm(request.POST))["reason"])


def engine_in(request: Request) -> Engine | None:
    name = cleaned(EngineForm(request.POST))["engine"]
    return Engine(name) if name else None
