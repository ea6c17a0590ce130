"""The Plan page, a task opened beside its list, and the search."""

from django import forms
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRedirect

from plans.domain.plan import Status
from plans.domain.terms import terms_of
from plans.domain.test_contract import profile_of
from plans.errors import NotFound
from plans.exports import EXPORTS
from plans.models import Event, Project, Role, Task, User
from plans.models.choices import choices_of
from plans.queries import search as found
from plans.queries.briefs import brief_of, brief_without_handover
from plans.queries.documents import has_newer_design
from plans.queries.findings import findings_of
from plans.queries.history import events_of, last_import, removal_of
from plans.queries.pull_requests import under_review
from plans.queries.review import digest_shown, live_obstacles
from plans.queries.runs import configured_model
from plans.queries.tasks import (
    TaskFilter,
    awaited_by,
    digests_to_tick,
    file_holders,
    find_tasks,
    first_rows,
    outline_of,
    shown_to,
    tasks_among,
)
from plans.store.loading import get_task, load_plan, plan_around
from plans.web.files import plan_download
from plans.web.portal.requests import Request, cleaned, project_context, project_view
from plans.web.portal.review import answers_context

TASKS_A_PAGE = 40
PROBLEMS_A_PAGE = 40
MOST_PROBLEMS = 8
MOST_LINKS = 15
MOST_ROWS = 10

ROWS_A_PAGE = 10


class FilterForm(forms.Form):
    q = forms.CharField(label="Search", required=False, max_length=200)
    status = forms.ChoiceField(
        label="Status", required=False, choices=[("", "Any status"), *choices_of(Status)]
    )
    phase = forms.IntegerField(label="Phase", required=False)
    wave = forms.IntegerField(label="Wave", required=False)
    assignee = forms.CharField(label="Assignee", required=False)
    covers = forms.CharField(label="Covers", required=False)


@project_view
def plan(request: Request, project: Project) -> HttpResponse:
    if not project.has_plan:
        latest = project.runs.first()
        return redirect(latest) if latest else redirect("documents", project.slug)
    return _plan_page(request, project)


@project_view
def task(request: Request, project: Project, key: str) -> HttpResponse:
    try:
        opened = get_task(project, key)
    except NotFound:
        if removal := removal_of(project, key):
            return _removed_task(request, project, removal)
        raise
    if opened.key != key:
        return redirect(opened)
    if request.htmx.target == "task-log":  # A log makes no event, so the live page would not notice it.
        return render(request, "plan/work.html#log", {"task": opened})
    if request.htmx.target == "pane":
        return render(
            request,
            "plan/task.html",
            project_context(request, project, "plan") | _task_context(request, opened),
        )
    return _plan_page(request, project, opened)


@project_view
def brief(request: Request, project: Project, key: str) -> HttpResponse:
    return HttpResponse(brief_of(get_task(project, key)).markdown(), content_type="text/plain; charset=utf-8")


@project_view
def problems(request: Request, project: Project) -> HttpResponse:
    page = Paginator(project.problems.all(), PROBLEMS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "problems.html", project_context(request, project, "plan") | {"page": page})


@project_view
def export(request: Request, project: Project, format_name: str) -> HttpResponse:
    if format_name not in EXPORTS:
        raise NotFound(f"There is no export called {format_name!r}.")
    return plan_download(load_plan(project), format_name, name=project.slug)


def _removed_task(request: Request, project: Project, removal: Event) -> HttpResponse:
    if request.htmx.target == "pane":
        return HttpResponseClientRedirect(request.path)
    context = {"removal": removal, "events": first_rows(events_of(project, task=removal.target), MOST_ROWS)}
    return render(request, "plan/removed.html", project_context(request, project, "plan") | context)


def _plan_page(request: Request, project: Project, opened: Task | None = None) -> HttpResponse:
    context: dict[str, object] = {"digest": None if project.is_approved else digest_shown(project)}
    context |= project_context(request, project, "plan") | _list_context(request, project, opened)
    if request.htmx.target == "task-list":
        return render(request, "plan/list.html", context)
    context |= _overview_context(project) | (_task_context(request, opened) if opened else {})
    return render(request, "plan/page.html", context)


def _overview_context(project: Project) -> dict[str, object]:
    chain = project.assessment.longest_chain[:MOST_LINKS]
    chained = project.tasks.filter(key__in=chain).only("project", "key", "title", "status").order_by()
    links = {each.key: each for each in chained}
    return {
        "assessment": project.assessment,
        "chain": [links[key] for key in chain if key in links],
        "problems": first_rows(project.problems.all(), MOST_PROBLEMS),
        "questions": first_rows(project.questions.all(), MOST_ROWS),
        "task_count": project.tasks.filter(parent=None).count(),
        "phases": list(project.phases.only("project", "number", "title")),
        "last_import": last_import(project),
        "latest_run": project.runs.first(),
        "has_newer_design": has_newer_design(project),
        "obstacles": None if project.is_approved else live_obstacles(project),
        "workers": _workers(project.team_id),
        "exports": EXPORTS,
        "model": configured_model(),
    }


def _list_context(request: Request, project: Project, opened: Task | None) -> dict[str, object]:
    form = FilterForm(request.GET)
    wanted = TaskFilter(**cleaned(form))
    tasks = find_tasks(project, wanted)
    number: str | int | None = request.GET.get("page")
    # A search reads every task, so it runs once, and gives the count, the page and the open task's place.
    pks = list(tasks.values_list("pk", flat=True))
    if opened and not number and (top := opened.parent_id or opened.pk) in pks:
        number = pks.index(top) // TASKS_A_PAGE + 1
    page = Paginator(pks, TASKS_A_PAGE).get_page(number)
    return {
        "form": form,
        "wanted": wanted,
        "page": page,
        "outline": outline_of(tasks_among(list(page))),
        "digests": digests_to_tick(request.user, project, list(page)),
    }


def _task_context(request: Request, opened: Task) -> dict[str, object]:
    findings = findings_of(opened.project).filter(Q(task=opened) | Q(owner=opened))
    plan = plan_around(opened)
    value, brief = plan.tasks_by_id[opened.key], brief_without_handover(opened, plan)
    repository = brief.repository
    return {
        "task": opened,
        "is_open": not Status(opened.status).settled,
        "under_review": under_review(opened),
        "awaited": awaited_by(opened),
        "holders": file_holders(opened) if opened.status == Status.TODO else [],
        "findings": first_rows(findings, MOST_ROWS),
        "workers": _workers(opened.project.team_id),
        "brief": brief,
        "shown": shown_to(request.user, opened, terms_of(brief)),
        "follow_ups": opened.follow_ups.values_list("key", flat=True) if opened.status == Status.DONE else [],
        **answers_context(opened.project, brief.questions),
        "profile": profile_of(plan, value),
        "files": [(path, repository.state_of(path) if repository else "") for path in brief.files],
        "unblocks": first_rows(Task.objects.filter(dependencies__on=opened), MOST_LINKS),
        "events": first_rows(opened.events.all(), MOST_ROWS),
    }


def _workers(team: int) -> QuerySet[User]:
    roles = [Role.MEMBER, Role.LEAD]
    return User.objects.filter(memberships__team=team, memberships__role__in=roles).order_by("email")


class SearchForm(forms.Form):
    q = forms.CharField(label="Search", required=False, max_length=200)


@project_view
def search(request: Request, project: Project) -> HttpResponse:
    words = cleaned(SearchForm(request.GET))["q"]
    context = project_context(request, project, "search") | {"q": words}
    if words:
        matches = found.search(project, words)
        tasks, elements, findings = (
            Paginator(getattr(matches, name), ROWS_A_PAGE).get_page(request.GET.get(name))
            for name in ["tasks", "elements", "findings"]
        )
        context |= {
            "named": found.task_named(project, words),
            "pages": {"tasks": tasks, "elements": elements, "findings": findings},
            "tasks": tasks_among(list(tasks)),
            "elements": found.elements_among(list(elements)),
            "findings": found.findings_among(project, list(findings)),
        }
    return render(request, "search.html", context)
