"""Middleware for every page: requires a sign-in, sets the content security policy, and renders errors."""

from collections.abc import Callable
from http import HTTPStatus
from typing import Any, cast

from django.contrib.auth.middleware import get_user
from django.contrib.auth.views import redirect_to_login
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils import timezone
from django.utils.cache import patch_vary_headers
from django_htmx.http import HttpResponseClientRedirect

from plans.domain.verdict import Refused
from plans.errors import PlannerError
from plans.models import User
from plans.queries.access import Actor
from plans.web.guards import status_of
from plans.web.portal.requests import Request

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
# Swagger UI writes styles inline, and draws its icons from data addresses.
API_DOCS_POLICY = POLICY.replace(
    "style-src 'self'; img-src 'self'", "style-src 'self' 'unsafe-inline'; img-src 'self' data:"
)
MOST_REASONS = 10
TITLES = {HTTPStatus.FORBIDDEN: "Not allowed", HTTPStatus.NOT_FOUND: "Not found"}


class PortalMiddleware:
    def __init__(self, get_response: Callable[[Request], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: Request) -> HttpResponse:
        request.by_script = bool(request.htmx) or "Planner-Seen" in request.headers
        with timezone.override(None):  # So that one reader's zone does not outlast their request.
            response = self.get_response(request)
        if request.htmx and isinstance(response, HttpResponseRedirect):
            response = HttpResponseClientRedirect(response.url)
        policy = API_DOCS_POLICY if request.path == "/api/v1/docs" else POLICY
        response.headers.setdefault("Content-Security-Policy", policy)
        patch_vary_headers(response, ["HX-Request"])
        return response

    def process_view(self, request: Request, view: Callable[..., Any], *_: object) -> HttpResponse | None:
        """A view of the portal needs a sign-in unless it is marked `login_not_required`."""
        if not view.__module__.startswith("plans.web.portal.") or not getattr(view, "login_required", True):
            return None
        if request.user.is_authenticated:
            request.user = cast(User, get_user(request))  # Actions get the row itself, not a lazy proxy.
            request.actor = Actor.person(request.user)
            if request.user.timezone:
                timezone.activate(request.user.timezone)
            return None
        if request.by_script:
            return _message(
                "Your sign-in has expired. Reload the page to sign in again.", HTTPStatus.UNAUTHORIZED
            )
        return redirect_to_login(request.get_full_path())

    def process_exception(self, request: Request, error: Exception) -> HttpResponse | None:
        if not isinstance(error, PlannerError):
            return None
        status = status_of(error)
        lines = _reasons(error) if isinstance(error, Refused) else [str(error)]
        if request.htmx:
            return _message("\n".join(lines), status)
        context = {"title": TITLES.get(status, "That cannot be done"), "message": "\n".join(lines)}
        return render(request, "failure.html", context, status=status)


def _reasons(error: Refused) -> list[str]:
    """What was refused, then a line for each reason."""
    reasons = [problem.message for problem in error.problems]
    more = [f"And {len(reasons) - MOST_REASONS:,} more."] if len(reasons) > MOST_REASONS else []
    return [error.what, *(f"• {r}" for r in reasons[:MOST_REASONS]), *more]


def _message(text: str, status: HTTPStatus) -> HttpResponse:
    """portal.js shows a plain-text failure beside the form that caused it, or else over the page."""
    return HttpResponse(text, content_type="text/plain; charset=utf-8", status=status)
