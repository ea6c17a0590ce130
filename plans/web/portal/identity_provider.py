"""The pages that lead to the identity provider and back.

The rules are in oidc.py. django-allauth imports it on first use, so a site with no provider never loads its libraries.
"""

from collections.abc import Callable
from functools import wraps

from allauth.account.decorators import reauthentication_required
from allauth.account.utils import get_next_redirect_url
from allauth.decorators import rate_limit
from allauth.socialaccount.adapter import get_adapter
from allauth.socialaccount.providers.base import AuthProcess
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from plans.actions.sign_in import unlink_identity
from plans.errors import NotFound, PlannerError
from plans.queries.accounts import invitation_with_key
from plans.web.guards import status_of
from plans.web.portal.requests import Request


def provider_view(view: Callable[[Request], HttpResponse]) -> Callable[[Request], HttpResponse]:
    """Answers 404 while no provider is set, and shows a failure on a page that leads back to signing in."""

    @wraps(view)
    @never_cache
    def with_provider(request: Request) -> HttpResponse:
        if not settings.IDENTITY_PROVIDER:
            raise NotFound("This site has no identity provider. Sign in with your password.")
        try:
            return view(request)
        except PlannerError as error:
            return render(request, "account/provider_failure.html", {"error": error}, status=status_of(error))

    return with_provider


@login_not_required
@provider_view
@rate_limit(action="login")  # type: ignore[untyped-decorator]
def sign_in(request: Request) -> HttpResponse:
    if request.method != "POST":
        return render(request, "account/provider.html")
    if key := request.POST.get("invitation"):
        invitation_with_key(key)
        # Someone whose identity has an account already comes back to the invitation, which says what to do.
        return _leave(request, AuthProcess.LOGIN, next_url=reverse("invitation", args=[key]), data=key)
    return _leave(request, AuthProcess.LOGIN, next_url=get_next_redirect_url(request))


@provider_view
@require_POST
@reauthentication_required  # type: ignore[untyped-decorator]
def link(request: Request) -> HttpResponse:
    return _leave(request, AuthProcess.CONNECT)


def _leave(request: Request, process: str, **state: str | None) -> HttpResponse:
    """Sends the browser to the provider from a page of its own, and not by a redirect.

    Browsers apply the policy's `form-action` to every redirect that follows a form. A provider may redirect through
    any number of hosts, so no list of them would be both complete and safe.
    """
    address = get_adapter().get_provider(request).redirect(request, process, **state).url
    response = render(request, "account/to_provider.html", {"address": address})
    response["Refresh"] = f"0; url={address}"
    return response


@login_not_required
@provider_view
def callback(request: Request) -> HttpResponse:
    response: HttpResponse = get_adapter().get_provider(request).finish(request)
    return response


@require_POST
@reauthentication_required  # type: ignore[untyped-decorator]
def unlink(request: Request) -> HttpResponse:
    unlink_identity(request.user)
    messages.success(request, "The identity is unlinked. Sign in with your password from now on.")
    return redirect("mfa_index")
