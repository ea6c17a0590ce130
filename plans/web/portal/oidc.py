"""Hooks into django-allauth, which speaks OpenID Connect. They decide who gets in.

An identity opens only the account that it is linked to. It is linked by someone who is signed in to that account, or
who holds its invitation. A matching email address is never enough, and the provider alone makes no account.
"""

import logging
from functools import cached_property
from typing import Any, NoReturn

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp, SocialLogin
from allauth.socialaccount.providers.base import AuthError, AuthProcess
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import reverse

from plans.actions.sign_in import Identity, accept_invitation_as, link_identity
from plans.errors import BadInput, NotAllowed, ProviderUnavailable
from plans.queries.accounts import absolute
from plans.text.addresses import is_confidential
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

    def finish(self, request: HttpRequest) -> Any:
        """Answers the request with which the browser comes back."""
        return OAuth2CallbackView.adapter_view(self.get_oauth2_adapter(request))(request)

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
