"""The Review page: all that stands between a plan and its approval."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from plans.actions.drafts import approve_plan
from plans.actions.review import (
    Seen,
    accept_assumptions,
    answer_question,
    mark_answer_handled,
    rule_on_objection,
    waive_check,
    withdraw_waiver,
    work_in_answer,
)
from plans.actions.runs import start_challenge
from plans.actions.standard_tasks import add_standard_tasks
from plans.domain.plan import Engine, Question
from plans.domain.review import Ruling
from plans.models import Project, Role, Run
from plans.queries.cache import cached
from plans.queries.review import calls_of, digest_shown, live_keys, pending_in, review_of_live, touched_tasks
from plans.queries.runs import configured_model, engine_for
from plans.queries.standard_tasks import has_standard_tasks, offered_tasks
from plans.text.phrases import count, listing
from plans.web.portal.fields import TextField, engine_in, reason_in, seen_in
from plans.web.portal.requests import (
    Request,
    changed,
    cleaned,
    form_page,
    project_context,
    project_form,
    project_view,
)

ROWS_A_PAGE = 15
MOST_CHIPS = 8
MOST_CHANGES = 20


class ItemForm(forms.Form):
    id = forms.CharField(label="Id", strip=False)
    answer = TextField("Answer")


class CheckForm(forms.Form):
    code = forms.CharField(label="Check")
    subject = forms.CharField(label="Subject", required=False, strip=False)


@project_view
def review(request: Request, project: Project) -> HttpResponse:
    if not project.has_plan:
        return redirect(project)
    frame, asked = project_context(request, project, "review"), request.GET
    digest = digest_shown(project)
    found = cached(pending_in, project).review if frame["has_draft"] else review_of_live(project)
    open_first = sorted(found.objections, key=lambda objection: objection.verdict is not Ruling.OPEN)
    problems: Page[Any] = Paginator(found.problems, ROWS_A_PAGE).get_page(asked.get("checks"))
    questions = Paginator(found.questions, ROWS_A_PAGE).get_page(asked.get("questions"))
    objections = Paginator(open_first, ROWS_A_PAGE).get_page(asked.get("objections"))
    touched = touched_tasks(project, found, list(questions))
    named = [*(each.tasks for each in problems), *(each.tasks for each in objections), *touched.values()]
    patched = {change.id for each in objections for change in each.patch[:MOST_CHANGES]}
    context = {
        "review": found,
        "digest": digest,
        **answers_context(project, questions),
        "problems": problems,
        "waivers": Paginator(found.waivers, ROWS_A_PAGE).get_page(asked.get("waivers")),
        "questions": questions,
        "assumed": [
            question for question in questions if question.assumption.strip() and not question.answer
        ],
        "objections": objections,
        "touched": touched,
        "calls": calls_of(project, found.challenge),
        "live_keys": live_keys(project, patched | {key for keys in named for key in keys[:MOST_CHIPS]}),
        "most_changes": MOST_CHANGES,
        "running": project.runs.filter(status__in=Run.UNFINISHED).first(),
        "model": configured_model(),
        "has_standard_tasks": has_standard_tasks(project),
    }
    return render(request, "review/page.html", frame | context)


@project_form()
def standard_tasks(request: Request, project: Project) -> HttpResponse:
    def save() -> HttpResponse:
        added = add_standard_tasks(request.actor, project, reason_in(request), seen_in(request))
        messages.success(request, f"Added {listing(added)}.")
        return redirect("review", project.slug)

    context = project_context(request, project, "review") | {"offered": offered_tasks(project)}
    return form_page(request, "review/standard_tasks.html", context, save)


@project_form()
@require_POST
def answer(request: Request, project: Project) -> HttpResponse:
    values = cleaned(ItemForm(request.POST))
    answer_question(request.actor, project, values["id"], values["answer"], seen=_seen(request))
    return changed(request, "review", project.slug)


@project_form()
@require_POST
def accept(request: Request, project: Project) -> HttpResponse:
    rows = zip(*map(request.POST.getlist, ["id", "seen_text", "seen_assumption"]), strict=False)
    seen = {key: {"text": text, "assumption": assumption} for key, text, assumption in rows}
    accepted = {question.id for question in accept_assumptions(request.actor, project, seen)}
    if accepted:
        messages.success(request, f"Accepted {count(len(accepted), 'assumption')}.")
    if kept := [key for key in seen if key not in accepted]:
        messages.warning(request, f"Someone had already answered {listing(kept)}, and that stands.")
    return changed(request, "review", project.slug)


@project_form()
@require_POST
def work_in(request: Request, project: Project) -> HttpResponse:
    key = cleaned(ItemForm(request.POST))["id"]
    return redirect(work_in_answer(request.actor, project, key, seen=_seen(request)))


@project_form()
@require_POST
def mark_handled(request: Request, project: Project) -> HttpResponse:
    key = cleaned(ItemForm(request.POST))["id"]
    mark_answer_handled(request.actor, project, key, reason_in(request), seen=_seen(request))
    return changed(request, "review", project.slug)


@project_form(Role.LEAD)
@require_POST
def rule(request: Request, project: Project) -> HttpResponse:
    key = cleaned(ItemForm(request.POST))["id"]
    rule_on_objection(
        request.actor, project, key, reason_in(request), mended="mended" in request.POST, seen=_seen(request)
    )
    return changed(request, "review", project.slug)


@project_form(Role.LEAD)
@require_POST
def waive(request: Request, project: Project) -> HttpResponse:
    check = cleaned(CheckForm(request.POST))
    waive_check(request.actor, project, **check, reason=reason_in(request), digest=request.POST.get("digest"))
    return changed(request, "review", project.slug)


@project_form(Role.LEAD)
@require_POST
def withdraw(request: Request, project: Project) -> HttpResponse:
    withdraw_waiver(request.actor, project, **cleaned(CheckForm(request.POST)))
    return changed(request, "review", project.slug)


@project_form()
@require_POST
def challenge(request: Request, project: Project) -> HttpResponse:
    return redirect(start_challenge(request.actor, project, engine_in(request)))


@project_form(Role.LEAD)
@require_POST
def approve(request: Request, project: Project) -> HttpResponse:
    revision = approve_plan(request.actor, project, request.POST.get("digest"))
    messages.success(request, f"Approved as revision {revision.number}. The Board shows what is ready.")
    return redirect(project)


def answers_context(project: Project, questions: Iterable[Question]) -> dict[str, object]:
    """What templates/parts/answer_state.html needs."""
    if not any(question.awaits_work for question in questions):
        return {}
    return {
        "answering": project.runs.filter(kind=Run.Kind.ANSWERS, status__in=Run.UNFINISHED).first(),
        "has_model": engine_for(project) != Engine.BUILTIN,
    }


def _seen(request: Request) -> Seen:
    sent = {name: request.POST.get(f"seen_{name}") for name in ("text", "assumption", "answer")}
    return {name: value for name, value in sent.items() if value is not None}
