"""Sign-in through an OpenID Connect provider. django-allauth speaks the protocol, and this decides who gets in.

An identity opens only the account that it is linked to. It is linked by someone who is signed in to that account, or
who holds its invitation. A matching email address is never enough, and the provider alone makes no account.
"""

import logging
from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, NoReturn

from allauth.account.decorators import reauthentication_required
from allauth.account.utils import get_next_redirect_url
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.decorators import rate_limit
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from allauth.socialaccount.models import SocialApp, SocialLogin
from allauth.socialaccount.providers.base import AuthError, AuthProcess
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from plans.actions.sign_in import Identity, accept_invitation_as, link_identity, unlink_identity
from plans.errors import BadInput, NotAllowed, NotFound, PlannerError, ProviderUnavailable
from plans.queries.accounts import absolute, invitation_with_key
from plans.text.addresses import is_confidential
from plans.web.guards import status_of
from plans.web.portal.requests import Request

logger = logging.getLogger(__name__)

ENDPOINTS = ["authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri"]


def _unavailable(cause: object) -> ProviderUnavailable:
    logger.warning("Sign-in through the identity provider failed: %.500r", cause)
    return ProviderUnavailable(
        "The provider does not answer, or its answer cannot be used. Try again shortly. If that fails too, tell "
        "this site's administrator: Planner's log has the cause."
    )


class Protocol(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    @cached_property
    def openid_config(self) -> dict[str, Any]:
        """django-allauth trusts an ID token because it came over TLS, so no endpoint may do without."""
        try:
            config: dict[str, Any] = super().openid_config
            if config["issuer"].rstrip("/") != self.provider_id:
                raise ValueError(f"Its issuer is {config['issuer']}. Set PLANNER_OIDC_ISSUER to that.")
            if plain := [name for name in ENDPOINTS if not is_confidential(config[name])]:
                raise ValueError(f"Its {plain[0]} does not use HTTPS.")
        except (OSError, ValueError, LookupError, AttributeError) as error:
            raise _unavailable(error) from error
        return config

    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        """From the base URL like every other link, and not from the request's Host."""
        return absolute(reverse("provider_callback"))

    def complete_login(self, *args: Any, **kwargs: Any) -> SocialLogin:
        try:
            return super().complete_login(*args, **kwargs)
        except (ValueError, LookupError, AttributeError) as error:
            raise OAuth2Error(f"Its claims cannot be read: {error!r}") from error


class Provider(OpenIDConnectProvider):  # type: ignore[misc]
    oauth2_adapter_class = Protocol

    def extract_email_addresses(self, data: dict[str, Any]) -> list[Any]:
        """Some providers say that an address is verified only in the ID token, and some only in the user's info."""
        extract = super().extract_email_addresses
        return [address for claims in data.values() for address in extract(claims)]

    def extract_extra_data(self, data: dict[str, Any]) -> dict[str, Any]:
        """Planner has no use for the claims once it has read them, so they are not stored."""
        return {}


class ProviderAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def get_provider(
        self, request: HttpRequest, provider: str = "", client_id: str | None = None
    ) -> Provider:
        """There is one, and it comes from the settings. No row in the database can add another."""
        return Provider(request, SocialApp(**settings.IDENTITY_PROVIDER or {}))

    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: dict[str, Any]) -> None:
        name = " ".join(str(data.get("name") or "").split())[:150]
        sociallogin.user.name = name if name.isprintable() else ""

    def pre_social_login(self, request: Request, sociallogin: SocialLogin) -> None:
        """When this returns, django-allauth signs in `sociallogin.user`, after any second factor."""
        if sociallogin.state["process"] == AuthProcess.CONNECT and request.user.is_authenticated:
            link_identity(request.user, _identity(sociallogin))
            messages.success(request, f"You can now sign in with {sociallogin.provider.name}.")
            raise ImmediateHttpResponse(redirect("mfa_index"))
        if sociallogin.is_existing:
            return
        if not (invitation_key := sociallogin.state["data"]):
            # The same words whether or not the address has an account, so that they tell a stranger nothing.
            raise NotAllowed(
                f"Your identity at {sociallogin.provider.name} is linked to no account here. If you have an "
                "account, sign in with its password and link it in Settings. If you were invited, open the link "
                "in your invitation. Otherwise, ask a lead of your team to invite you."
            )
        sociallogin.account = accept_invitation_as(_identity(sociallogin), invitation_key)
        sociallogin.user = sociallogin.account.user
        sociallogin.state["next"] = reverse("home")
        messages.success(request, f"Welcome to {sociallogin.user.memberships.last().team}.")

    def on_authentication_error(
        self,
        request: HttpRequest,
        provider: Provider,
        error: str | None = None,
        exception: Exception | None = None,
        extra_context: dict[str, Any] | None = None,
    ) -> NoReturn:
        if exception:
            raise _unavailable(exception) from exception
        if "state" not in (extra_context or {}):
            raise BadInput(
                "This sign-in is too old, was used already, or began in another browser. Start again."
            )
        if error == AuthError.CANCELLED:
            raise NotAllowed(f"{provider.name} refused the sign-in, or you cancelled it there.")
        raise _unavailable([request.GET.get("error"), request.GET.get("error_description")])


def _identity(sociallogin: SocialLogin) -> Identity:
    best = max(sociallogin.email_addresses, key=lambda address: address.verified, default=None)
    return Identity(
        issuer=sociallogin.account.provider,
        subject=sociallogin.account.uid,
        email=best.email.lower() if best else "",
        verified=bool(best and best.verified),
        name=sociallogin.user.name,
    )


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
@rate_limit(action="login")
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
@reauthentication_required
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
    protocol = get_adapter().get_provider(request).get_oauth2_adapter(request)
    response: HttpResponse = OAuth2CallbackView.adapter_view(protocol)(request)
    return response


@require_POST
@reauthentication_required
def unlink(request: Request) -> HttpResponse:
    unlink_identity(request.user)
    messages.success(request, "The identity is unlinked. Sign in with your password from now on.")
    return redirect("mfa_index")
