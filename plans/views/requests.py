"""What every view shares: who is asking, for which project, and how a refusal is shown."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.middleware import HtmxDetails

from plans.domain.errors import BadInput, NotAllowed, NotFound, PlannerError
from plans.models import Project, Role, User
from plans.queries.access import Actor, get_project, role_in
from plans.statuses import status_of


class Request(HttpRequest):
    """A request as PortalMiddleware hands it to a view that needs a sign-in."""

    user: User
    actor: Actor
    htmx: HtmxDetails


def project_view(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Gives the view the project in place of its slug. To an outsider, it does not exist."""

    @wraps(view)
    def with_project(request: Request, slug: str, **parts: object) -> HttpResponse:
        return view(request, get_project(request.actor, slug), **parts)

    return with_project


def project_context(request: Request, project: Project, tab: str) -> dict[str, object]:
    """What templates/project.html needs."""
    may_edit = role_in(request.actor, project.team_id).includes(Role.MEMBER)
    return {"project": project, "tab": tab, "may_edit": may_edit}


def cleaned(form: BaseForm) -> dict[str, Any]:
    """The form's values. Its faults are raised, so that they are shown as an action's are."""
    if not form.is_valid():
        raise BadInput(" ".join(f"{field.label}: {fault}" for field in form for fault in field.errors))
    return form.cleaned_data


def refusal(
    request: Request, error: PlannerError, template: str, context: Mapping[str, object]
) -> HttpResponse:
    """The form's page again, with the message. Under HTMX the form is still there, so the message is enough."""
    if request.htmx or isinstance(error, NotFound | NotAllowed):
        raise error
    return render(request, template, {**context, "error": str(error)}, status=status_of(error))
