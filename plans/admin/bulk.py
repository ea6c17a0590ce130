"""Actions on the ticked rows of a list. Those that need a value, or a second thought, ask on a page between."""

from collections.abc import Callable, Sequence
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from plans.admin.forms import Line
from plans.admin.reading import actor_of
from plans.domain.errors import PlannerError
from plans.domain.phrases import count, excerpt, listing

Act = Callable[..., object]
_LISTED = 20


class ReasonForm(forms.Form):
    reason = Line(required=False, help_text="It is kept in the history.")


def bulk(
    label: str,
    *,
    asks: type[forms.Form] | None = None,
    together: bool = False,
    order: Sequence[Any] = (),
) -> Callable[[Act], Any]:
    """Makes a bulk action of a method that takes the actor, a row, and the values of `asks`.

    Each row stands by itself. With `together`, the method takes all of them, and they stand or fall as one.
    """

    def decorate(act: Act) -> Any:
        @admin.action(description=label, permissions=["bulk"])
        def action(table: admin.ModelAdmin[Any], request: HttpRequest, ticked: QuerySet[Any]) -> Any:
            rows = list(ticked.order_by(*order) if order else ticked)
            form = (asks or forms.Form)(request.POST if "confirmed" in request.POST or not asks else None)
            if not form.is_valid():
                return _ask(table, request, label, rows, form)
            done, refused = 0, dict[str, list[str]]()
            for batch in [rows] if together and rows else [[row] for row in rows]:
                try:
                    act(table, actor_of(request), batch if together else batch[0], **form.cleaned_data)
                    done += len(batch)
                except PlannerError as error:
                    refused.setdefault(str(error), []).extend(f"“{excerpt(str(row))}”" for row in batch)
            if asks and not done:
                form.add_error(None, forms.ValidationError(list(refused)))
                return _ask(table, request, label, rows, form)
            messages.add_message(
                request,
                messages.WARNING if refused else messages.SUCCESS,
                f"{label}: done for {done} of {len(rows)}.",
            )
            _tell_refusals(request, refused)
            return None

        return action

    return decorate


def _tell_refusals(request: HttpRequest, refused: dict[str, list[str]]) -> None:
    for reason, names in list(refused.items())[:_LISTED]:
        messages.error(request, f"{listing(names)}: {reason}")
    if rest := sum(map(len, list(refused.values())[_LISTED:])):
        messages.error(request, f"And {count(rest, 'more refusal')}. Tick fewer rows to read them.")


def _ask(
    table: admin.ModelAdmin[Any], request: HttpRequest, label: str, rows: Sequence[Model], form: forms.Form
) -> HttpResponse:
    carried = ["action", "select_across", ACTION_CHECKBOX_NAME]
    context = {
        "title": label,
        "opts": table.opts,
        "form": form,
        "rows": rows[:_LISTED],
        "more": len(rows[_LISTED:]),
        "carried": [(name, value) for name in carried for value in request.POST.getlist(name)],
    }
    return TemplateResponse(request, "admin/bulk.html", table.admin_site.each_context(request) | context)
