"""What every view shares: who is asking, for which project, and how a change or a refusal is shown."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, wraps
from http import HTTPStatus
from typing import Any, NamedTuple, TypeVar

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django_htmx.http import reselect, reswap, retarget, trigger_client_event
from django_htmx.middleware import HtmxDetails

from plans.domain.merge.editing import EditConflict, Stale
from plans.errors import BadInput, NotFound, PlannerError
from plans.models import Project, Role, User
from plans.queries.access import Actor, get_project, require_role, role_in
from plans.queries.drafts import draft_name
from plans.queries.projects import count_open_findings, has_draft, pending_schema_report
from plans.text.phrases import count
from plans.web.forms import Tracking
from plans.web.guards import status_of

View = Callable[..., HttpResponseBase]
Form = TypeVar("Form", bound=BaseForm)
MOST_NOTICES = 10


class Request(HttpRequest):
    """A request as PortalMiddleware hands it to a view that needs a sign-in."""

    user: User
    actor: Actor
    htmx: HtmxDetails
    by_script: bool


def project_view(view: View) -> View:
    """Gives the view the project in place of its slug. To an outsider, it does not exist."""

    @wraps(view)
    def with_project(request: Request, slug: str, **parts: object) -> HttpResponseBase:
        project = get_project(request.actor, slug)
        # Every change has an event, so their number tells live.js whether its page still stands.
        if request.headers.get("Planner-Seen") == str(project.chain.length):
            return HttpResponse(status=HTTPStatus.NO_CONTENT)
        return view(request, project, **parts)

    return with_project


def project_form(role: Role = Role.MEMBER) -> Callable[[View], View]:
    """As `project_view`, for a form or its target. Someone who could not send it is told so before they type."""

    def decorate(view: View) -> View:
        @wraps(view)
        def with_role(request: Request, project: Project, **parts: object) -> HttpResponseBase:
            require_role(request.actor, project.team_id, role)
            return view(request, project, **parts)

        return project_view(with_role)

    return decorate


def project_context(request: Request, project: Project, tab: str) -> dict[str, object]:
    """What templates/project.html needs."""
    role = role_in(request.actor, project.team_id)
    may_edit = role.includes(Role.MEMBER) and not project.archived
    tabs = tabs_of(project, with_settings=may_edit or role is Role.LEAD)
    return {
        "project": project,
        "page_version": project.chain.length,
        "plan_url": project.get_absolute_url(),
        "tab": tab,
        "tabs": tabs,
        "open_tab": next((each for each in tabs if each.holds(tab)), None),
        "is_lead": role is Role.LEAD,
        "may_edit": may_edit,
        "may_lead": role is Role.LEAD and not project.archived,
        "has_draft": has_draft(project),
        "draft_name": partial(draft_name, project),
        "pending_schema": pending_schema_report(project),
        "open_findings": count_open_findings(project),
    }


def form_of(request: HttpRequest, kind: type[Form], **options: Any) -> Form:
    return kind(request.POST if request.method == "POST" else None, **options)


def cleaned(form: BaseForm) -> dict[str, Any]:
    """The form's values. Its faults are raised, so that they are shown as an action's are."""
    if not form.is_valid():
        raise BadInput(" ".join(f"{field.label}: {fault}" for field in form for fault in field.errors))
    return form.cleaned_data


def form_page(
    request: Request, template: str, context: Mapping[str, object], save: Callable[[], HttpResponse]
) -> HttpResponse:
    """Shows the page or, for a POST, saves its form. A refusal leaves what was typed in place."""
    if request.method != "POST":
        return render(request, template, context)
    try:
        return save()
    except PlannerError as error:
        # What was typed still comes from the version that was read, however often it is sent.
        context = {**context, "page_version": request.POST.get("version", "")}
        form = context.get("form")
        if isinstance(error, Stale) and error.differences and isinstance(form, Tracking):
            return _both_versions(request, template, context, form, error)
        # Under HTMX the form is still there, so the message is enough.
        if request.htmx or isinstance(error, NotFound):
            raise
        return render(request, template, {**context, "error": str(error)}, status=status_of(error))


def _both_versions(
    request: Request, template: str, context: Mapping[str, object], form: Tracking, refusal: Stale
) -> HttpResponse:
    if isinstance(refusal, EditConflict):
        form.catch_up(refusal)
    context = {**context, "stale": refusal, "caught_up": isinstance(refusal, EditConflict)}
    if not request.htmx:
        return render(request, template, context, status=HTTPStatus.CONFLICT)
    page = render(request, template, context)  # With 200, because htmx swaps in no failure.
    page["HX-Reswap"] = "innerHTML show:window:top"
    return reselect(retarget(page, "#main"), "#main > *")


def changed(request: Request, to: Any, *parts: object) -> HttpResponse:
    """Has live.js bring the form's page up to date in place. A browser without scripts goes to `to`."""
    if not request.htmx:
        return redirect(to, *parts)
    if messages.get_messages(request):  # They travel with the answer, so that no other request can take them.
        response = reswap(retarget(render(request, "parts/messages.html"), "#messages"), "innerHTML")
    else:
        response = HttpResponse(status=HTTPStatus.NO_CONTENT)
    return trigger_client_event(response, "planner:changed")


def answer_in_place(request: Request, text: str, to: str) -> HttpResponse:
    """Shows the text and leaves the form as it is. A browser without scripts goes to `to`."""
    messages.info(request, text)
    if not request.htmx:
        return redirect(to)
    return reswap(retarget(render(request, "parts/messages.html"), "#messages"), "innerHTML")


def warn(request: Request, notices: Sequence[str]) -> None:
    for notice in notices[:MOST_NOTICES]:
        messages.warning(request, notice)
    if rest := notices[MOST_NOTICES:]:
        messages.warning(request, f"And {count(len(rest), 'more notice')}.")


class Tab(NamedTuple):
    route: str
    label: str
    keys: str = ""
    pages: Sequence[tuple[str, str]] = ()
    """The route and the label of each."""

    def holds(self, route: str) -> bool:
        return route == self.route or route in dict(self.pages)


def tabs_of(project: Project, *, with_settings: bool) -> list[Tab]:
    planned = project.has_plan
    plan = [
        ("plan", "Tasks"),
        ("graph", "Graph"),
        ("interfaces", "Interfaces"),
        ("files", "Files"),
        ("blueprint", "Blueprint"),
    ]
    design = [("design", "Text"), *[("trace", "Traceability")] * planned, ("documents", "Documents")]
    changes = [("changes", "Drafts and revisions"), ("schema_reports", "Schema reports")]
    settings = [("project_settings", "General"), ("pull_requests", "Pull requests")]
    tabs = [
        (Tab("plan", "Plan", "g p", plan), planned),
        (Tab("design", "Design", "g d", design), True),
        (Tab("review", "Review", "g r"), planned),
        (Tab("board", "Board", "g b"), project.is_approved),
        (Tab("findings", "Findings", "g f"), project.is_approved),
        (Tab("changes", "Changes", "g c", changes), planned),
        (Tab("runs", "Runs"), True),
        (Tab("history", "History", "g h"), True),
        (Tab("project_settings", "Settings", pages=settings), with_settings),
    ]
    return [tab for tab, is_shown in tabs if is_shown]
