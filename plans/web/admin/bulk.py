"""Actions on the ticked rows of a list. Those that need a value, or a second thought, ask on a page between."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Literal

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from plans.actions.changes import retried
from plans.actions.edits import as_seen
from plans.actions.task_states import reassessed
from plans.actions.tasks import BulkResult, for_each_task
from plans.errors import PlannerError
from plans.models import Project, Task
from plans.text.phrases import count, excerpt, listing
from plans.web.admin.forms import Line
from plans.web.admin.reading import actor_of
from plans.web.admin.versions import version_of
from plans.web.portal.markup import code_spans

Act = Callable[..., object]
VersionOf = Callable[[Project], str]
Refusals = dict[str, list[str]]
"""The names of the rows, by the reason."""
_LISTED = 20


class ReasonForm(forms.Form):
    reason = Line(required=False, help_text="It is kept in the history.")


def bulk(
    label: str,
    *,
    asks: type[forms.Form] | None = None,
    together: bool = False,
    versioned: bool = False,
    work: Literal["forwards", "backwards", ""] = "",
    changes_coverage: bool = False,
    order: Sequence[Any] = (),
    digest: Callable[[Any], str | None] | None = None,
) -> Callable[[Act], Any]:
    """Makes a bulk action of a method that takes the actor, a row, and the values of `asks`.

    Each row stands by itself. With `together`, the method takes all of them, and they stand or fall as one.
    With `work`, the rows are tasks, taken in that direction of the build and counted by what became of them.
    With `changes_coverage` as well, the plan is checked once for all of them.
    With `versioned`, it is also given `version`, which tells the version that the list showed of a project.
    With `digest`, it is also given what that said of its row when the page between was shown.
    """

    def decorate(act: Act) -> Any:
        @admin.action(description=label, permissions=["bulk"])
        def action(table: admin.ModelAdmin[Any], request: HttpRequest, ticked: QuerySet[Any]) -> Any:
            rows = list(ticked.order_by(*order) if order else ticked)
            form = (asks or forms.Form)(request.POST if "confirmed" in request.POST or not asks else None)
            if not form.is_valid():
                return _ask(table, request, label, rows, form, digest)

            def apply(batch: Sequence[Any]) -> None:
                seen: dict[str, object] = (
                    {"version": partial(version_of, request=request)} if versioned else {}
                )
                if digest:
                    seen["digest"] = request.POST.get(f"digest-{batch[0].pk}", "")
                act(table, actor_of(request), batch if together else batch[0], **form.cleaned_data, **seen)

            if work:
                done, refused = _work(
                    request, rows, apply, backwards=work == "backwards", reassess=changes_coverage
                )
            else:
                done, refused = _edit([rows] if together and rows else [[row] for row in rows], apply)
            needless = len(rows) - done - sum(map(len, refused.values()))
            if asks and not done and not needless:
                form.add_error(None, forms.ValidationError(list(map(code_spans, refused))))
                return _ask(table, request, label, rows, form, digest)
            messages.add_message(
                request,
                messages.WARNING if refused else messages.SUCCESS,
                f"{label}: done for {done} of {len(rows)}."
                + (f" {needless} needed no change." if needless else ""),
            )
            _tell_refusals(request, refused)
            return None

        return action

    return decorate


def _edit(batches: Sequence[Sequence[Model]], apply: Act) -> tuple[int, Refusals]:
    done, refused = 0, Refusals()
    for batch in batches:
        try:
            retried(apply)(batch)
            done += len(batch)
        except PlannerError as error:
            refused.setdefault(str(error), []).extend(map(_name, batch))
    return done, refused


def _work(
    request: HttpRequest, rows: Sequence[Task], apply: Act, *, backwards: bool, reassess: bool
) -> tuple[int, Refusals]:
    done, refused = 0, Refusals()
    for project in dict.fromkeys(row.project for row in rows):
        tasks = {row.key: row for row in rows if row.project_id == project.pk}
        work = partial(_work_in, request, project, tasks, apply, backwards=backwards)
        try:
            outcome = reassessed(actor_of(request), project, tasks, work) if reassess else work()
        except PlannerError as error:
            outcome = BulkResult(refused=dict.fromkeys(tasks, str(error)))
        done += len(outcome.done)
        for key, reason in outcome.refused.items():
            refused.setdefault(reason, []).append(_name(tasks[key]))
    return done, refused


def _work_in(
    request: HttpRequest, project: Project, tasks: Mapping[str, Task], apply: Act, *, backwards: bool
) -> BulkResult:
    """The history is read once, so that what is done to a step does not make its task look out of date."""
    with as_seen(actor_of(request), project, version_of(project, request)) as since:

        def apply_as_seen(key: str) -> None:
            since.require_task(key)
            apply([tasks[key]])

        return for_each_task(project, tasks, apply_as_seen, backwards=backwards)


def _name(row: Model) -> str:
    return f"“{excerpt(str(row))}”"


def _tell_refusals(request: HttpRequest, refused: Refusals) -> None:
    for reason, names in list(refused.items())[:_LISTED]:
        messages.error(request, f"{listing(names)}: {reason}")
    if rest := sum(map(len, list(refused.values())[_LISTED:])):
        messages.error(request, f"And {count(rest, 'more refusal')}. Tick fewer rows to read them.")


def _ask(
    table: admin.ModelAdmin[Any],
    request: HttpRequest,
    label: str,
    rows: Sequence[Model],
    form: forms.Form,
    digest: Callable[[Any], str | None] | None,
) -> HttpResponse:
    names = ["action", "select_across", "version", ACTION_CHECKBOX_NAME]
    carried = [(name, value) for name in names for value in request.POST.getlist(name)]
    if digest:
        carried += [(f"digest-{row.pk}", digest(row) or "") for row in rows]
    context = {
        "title": label,
        "opts": table.opts,
        "form": form,
        "rows": rows[:_LISTED],
        "more": len(rows[_LISTED:]),
        "carried": carried,
    }
    return TemplateResponse(request, "admin/bulk.html", table.admin_site.each_context(request) | context)
