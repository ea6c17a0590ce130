import json

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from plans.actions.runs import answer_call, cancel_run, resume_run, start_run
from plans.errors import NotFound
from plans.models import Call, Project, Run
from plans.queries.documents import task_lists_in
from plans.queries.estimates import estimate_of
from plans.queries.runs import configured_model, get_run, usage_of, waiting_calls
from plans.web.files import attachment
from plans.web.portal.fields import TextField, engine_in, seen_in
from plans.web.portal.requests import (
    Request,
    answer_in_place,
    changed,
    cleaned,
    project_context,
    project_form,
    project_view,
)

ROWS_A_PAGE = 50
LONGEST_TEXT = 30_000


class AnswerForm(forms.Form):
    answer = TextField("Answer", required=True)


@project_view
def runs(request: Request, project: Project) -> HttpResponse:
    rows = project.runs.select_related("started_by")
    page = Paginator(rows, ROWS_A_PAGE).get_page(request.GET.get("page"))
    context = {"page": page, "model": configured_model()}
    return render(request, "runs.html", project_context(request, project, "runs") | context)


@project_view
def run(request: Request, project: Project, run_id: int) -> HttpResponse:
    found = get_run(project, run_id)
    calls = found.calls.defer("system", "prompt", "schema", "answer")
    context = {
        "run": found,
        "usage": usage_of(found),
        "page": Paginator(calls, ROWS_A_PAGE).get_page(request.GET.get("page")),
        "is_latest": not project.runs.filter(pk__gt=found.pk).exists(),
        "waiting": waiting_calls(found).only("name", "rejection", "run")[:ROWS_A_PAGE],
        "task_lists": task_lists_in(project) if found.is_finished and found.kind == Run.Kind.PLAN else [],
    }
    return render(request, "run.html", project_context(request, project, "runs") | context)


@project_view
def call(request: Request, project: Project, run_id: int, call_id: int) -> HttpResponse:
    found = _get_call(project, run_id, call_id)
    context = {"call": found, "texts": _texts(found), "longest": LONGEST_TEXT}
    return render(request, "call.html", project_context(request, project, "runs") | context)


@project_view
def call_text(request: Request, project: Project, run_id: int, call_id: int) -> HttpResponse:
    texts = _texts(_get_call(project, run_id, call_id))
    whole = "\n\n".join(f"===== {title} =====\n\n{text}" for title, text in texts)
    return attachment(f"call-{call_id}.txt", whole.encode(), "text/plain; charset=utf-8")


@project_form()
@require_POST
def plan_again(request: Request, project: Project) -> HttpResponse:
    if "estimate" in request.POST:
        return answer_in_place(
            request, str(estimate_of(project, engine_in(request))), project.get_absolute_url()
        )
    afresh, version = "afresh" in request.POST, seen_in(request).version
    return redirect(start_run(request.actor, project, engine_in(request), afresh=afresh, version=version))


@project_form()
@require_POST
def answer(request: Request, project: Project, run_id: int, call_id: int) -> HttpResponse:
    asked = _get_call(project, run_id, call_id)
    run = get_run(project, run_id)
    answer_call(request.actor, run, asked.name, cleaned(AnswerForm(request.POST))["answer"])
    return changed(request, run)


@project_form()
@require_POST
def cancel(request: Request, project: Project, run_id: int) -> HttpResponse:
    return redirect(cancel_run(request.actor, get_run(project, run_id)))


@project_form()
@require_POST
def resume(request: Request, project: Project, run_id: int) -> HttpResponse:
    return redirect(resume_run(request.actor, get_run(project, run_id)))


def _get_call(project: Project, run_id: int, call_id: int) -> Call:
    found = get_run(project, run_id).calls.filter(pk=call_id).first()
    if found is None:
        raise NotFound(f"Run {run_id} has no call {call_id}.")
    return found


def _texts(found: Call) -> list[tuple[str, str]]:
    schema = json.dumps(found.schema, ensure_ascii=False)
    return [
        ("Instructions", found.system),
        ("Prompt", found.prompt),
        ("Schema", schema),
        ("Answer", found.answer),
    ]
