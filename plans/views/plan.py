"""The Plan page, and a task opened beside its list."""

from django import forms
from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render

from plans.domain.brief import brief_for
from plans.domain.errors import NotFound
from plans.domain.plan import Status
from plans.domain.test_contract import profile_of
from plans.downloads import plan_download
from plans.formats.plans import EXPORTS
from plans.models import Project, Role, Task, User
from plans.models.choices import choices_of
from plans.queries.findings import findings_of
from plans.queries.margins import has_newer_design
from plans.queries.model_settings import configured_model
from plans.queries.plan_values import get_task, load_brief, load_plan, plan_around
from plans.queries.prepared import first, prepared
from plans.queries.ready import awaited_by, file_holders
from plans.queries.review import live_obstacles
from plans.queries.starts import start_of
from plans.queries.task_list import TaskFilter, find_tasks, outline_of, tasks_among
from plans.views.requests import Request, cleaned, project_context, project_view

TASKS_A_PAGE = 40
PROBLEMS_A_PAGE = 40
MOST_PROBLEMS = 8
MOST_LINKS = 15
MOST_ROWS = 10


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
    opened = get_task(project, key)
    if opened.key != key:
        return redirect(opened)
    if request.htmx.target == "pane":
        return render(
            request, "plan/task.html", project_context(request, project, "plan") | _task_context(opened)
        )
    return _plan_page(request, project, opened)


@project_view
def brief(request: Request, project: Project, key: str) -> HttpResponse:
    return HttpResponse(
        load_brief(get_task(project, key)).markdown(), content_type="text/plain; charset=utf-8"
    )


@project_view
def problems(request: Request, project: Project) -> HttpResponse:
    page = Paginator(project.problems.all(), PROBLEMS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "problems.html", project_context(request, project, "plan") | {"page": page})


@project_view
def export(request: Request, project: Project, format_name: str) -> HttpResponse:
    if format_name not in EXPORTS:
        raise NotFound(f"There is no export called {format_name!r}.")
    return plan_download(load_plan(project), format_name, name=project.slug)


def _plan_page(request: Request, project: Project, opened: Task | None = None) -> HttpResponse:
    context = project_context(request, project, "plan") | _list_context(request, project, opened)
    if request.htmx.target == "task-list":
        return render(request, "plan/list.html", context)
    context |= _overview_context(project) | (_task_context(opened) if opened else {})
    return render(request, "plan/page.html", context)


def _overview_context(project: Project) -> dict[str, object]:
    chain = project.assessment.longest_chain[:MOST_LINKS]
    chained = project.tasks.filter(key__in=chain).only("project", "key", "title", "status").order_by()
    links = {each.key: each for each in chained}
    return {
        "assessment": project.assessment,
        "chain": [links[key] for key in chain if key in links],
        "problems": start_of(project.problems.all(), MOST_PROBLEMS),
        "questions": start_of(project.questions.all(), MOST_ROWS),
        "task_count": first(_task_count(project.pk)) or 0,
        "phases": list(project.phases.only("project", "number", "title")),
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
    return {"form": form, "wanted": wanted, "page": page, "outline": outline_of(tasks_among(list(page)))}


def _task_context(opened: Task) -> dict[str, object]:
    findings = findings_of(opened.project).filter(Q(task=opened) | Q(owner=opened))
    plan = plan_around(opened)
    value, repository = plan.tasks_by_id[opened.key], plan.repository
    brief = brief_for(plan, value)
    return {
        "task": opened,
        "is_open": not Status(opened.status).settled,
        "awaited": awaited_by(opened),
        "holders": file_holders(opened) if opened.status == Status.TODO else [],
        "findings": start_of(findings, MOST_ROWS),
        "workers": _workers(opened.project.team_id),
        "brief": brief,
        "profile": profile_of(plan, value),
        "files": [(path, repository.state_of(path) if repository else "") for path in brief.files],
        "unblocks": start_of(Task.objects.filter(dependencies__on=opened), MOST_LINKS),
        "events": start_of(opened.events.all(), MOST_ROWS),
    }


@prepared
def _workers(team: int) -> QuerySet[User]:
    roles = [Role.MEMBER, Role.LEAD]
    return User.objects.filter(memberships__team=team, memberships__role__in=roles).order_by("email")


@prepared
def _task_count(project: int) -> QuerySet[Task, int]:
    tasks = Task.objects.filter(project=project, parent=None).order_by().values("project")
    return tasks.annotate(count=Count("pk")).values_list("count", flat=True)
