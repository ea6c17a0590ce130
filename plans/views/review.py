"""The Review page: all that stands between a plan and its approval."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from plans.actions.approval import approve_plan
from plans.actions.review import answer_question, rule_on_objection, waive_check, withdraw_waiver
from plans.actions.runs import start_challenge
from plans.domain.review import Ruling
from plans.models import Project, Role, Run
from plans.queries.model_settings import configured_model
from plans.queries.pending import pending_in
from plans.queries.review import calls_of, live_keys, review_of_live, touched_tasks
from plans.views.fields import TextField, engine_in, reason_in
from plans.views.requests import Request, changed, cleaned, project_context, project_form, project_view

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
    found = pending_in(project).review if frame["has_draft"] else review_of_live(project)
    open_first = sorted(found.objections, key=lambda objection: objection.verdict is not Ruling.OPEN)
    problems: Page[Any] = Paginator(found.problems, ROWS_A_PAGE).get_page(asked.get("checks"))
    questions = Paginator(found.questions, ROWS_A_PAGE).get_page(asked.get("questions"))
    objections = Paginator(open_first, ROWS_A_PAGE).get_page(asked.get("objections"))
    touched = touched_tasks(project, found, list(questions))
    named = [*(each.tasks for each in problems), *(each.tasks for each in objections), *touched.values()]
    patched = {change.id for each in objections for change in each.patch[:MOST_CHANGES]}
    context = {
        "review": found,
        "problems": problems,
        "waivers": Paginator(found.waivers, ROWS_A_PAGE).get_page(asked.get("waivers")),
        "questions": questions,
        "objections": objections,
        "touched": touched,
        "calls": calls_of(project, found.challenge),
        "live_keys": live_keys(project, patched | {key for keys in named for key in keys[:MOST_CHIPS]}),
        "most_changes": MOST_CHANGES,
        "running": project.runs.filter(status__in=Run.UNFINISHED).first(),
        "model": configured_model(),
    }
    return render(request, "review/page.html", frame | context)


@project_form()
@require_POST
def answer(request: Request, project: Project) -> HttpResponse:
    values = cleaned(ItemForm(request.POST))
    answer_question(request.actor, project, values["id"], values["answer"])
    return changed(request, "review", project.slug)


@project_form(Role.LEAD)
@require_POST
def rule(request: Request, project: Project) -> HttpResponse:
    key = cleaned(ItemForm(request.POST))["id"]
    rule_on_objection(request.actor, project, key, reason_in(request), mended="mended" in request.POST)
    return changed(request, "review", project.slug)


@project_form(Role.LEAD)
@require_POST
def waive(request: Request, project: Project) -> HttpResponse:
    waive_check(request.actor, project, **cleaned(CheckForm(request.POST)), reason=reason_in(request))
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
    revision = approve_plan(request.actor, project)
    messages.success(request, f"Approved as revision {revision.number}. The Board shows what is ready.")
    return redirect(project)
