"""Setting up the first account, and the adapter for django-allauth, which handles sign-in."""

import time

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.authentication import get_authentication_records
from allauth.account.forms import ResetPasswordForm
from allauth.account.views import PasswordResetView
from django import forms
from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.generic import RedirectView

from plans.actions.accounts import create_first_account, request_password_reset, set_password
from plans.errors import NotAllowed, NotFound
from plans.models import User
from plans.queries.access import Actor
from plans.queries.accounts import opens_first_start
from plans.queries.sign_in import identity_of
from plans.web.portal.requests import Request, cleaned, form_of, form_page

# Arriving on the next page says as much.
UNSAID = {
    "account/messages/logged_in.txt",
    "account/messages/logged_out.txt",
    "mfa/messages/recovery_codes_generated.txt",
}


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def set_password(self, user: User, password: str) -> None:
        set_password(Actor.person(user), user, password)

    def respond_user_inactive(self, request: HttpRequest, user: User) -> HttpResponse:
        """Reached only with the right password, so it tells a stranger nothing."""
        raise NotAllowed("This account is switched off. Ask the site's administrator to switch it on.")

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("mfa_index")

    def is_reauthentication_required(self, **options: object) -> bool:
        """A sign-in of a moment ago counts too. That is how someone with no password confirms who they are."""
        records = get_authentication_records(self.request, self.request.user)
        return all(
            time.time() - record["at"] >= settings.ACCOUNT_REAUTHENTICATION_TIMEOUT for record in records
        )

    def get_reauthentication_methods(self, user: User) -> list[dict[str, str]]:
        methods: list[dict[str, str]] = super().get_reauthentication_methods(user)
        if not methods and identity_of(user):
            methods.append(
                {"id": "provider", "description": "Sign in again", "url": reverse("provider_sign_in")}
            )
        return methods

    def add_message(
        self,
        request: HttpRequest,
        level: int,
        message_template: str | None = None,
        *args: object,
        **kwargs: object,
    ) -> None:
        if message_template not in UNSAID:
            super().add_message(request, level, message_template, *args, **kwargs)


def provider_name(request: HttpRequest) -> dict[str, str]:
    """A context processor. Pages offer the identity provider only if it has a name."""
    return {"provider_name": settings.IDENTITY_PROVIDER["name"] if settings.IDENTITY_PROVIDER else ""}


class ResetForm(ResetPasswordForm):  # type: ignore[misc]
    def save(self, request: HttpRequest, **options: object) -> None:
        """Queues the email in the outbox. An address with no account gets the same page, and no email."""
        for user in self.users:
            request_password_reset(user)


class NewAccountForm(forms.Form):
    name = forms.CharField(
        label="Your name", widget=forms.TextInput({"autocomplete": "name", "autofocus": True})
    )
    password = forms.CharField(
        label="Password",
        strip=False,
        help_text="At least 8 characters, and not a common one.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class FirstStartForm(NewAccountForm):
    field_order = ["name", "email"]

    email = forms.EmailField(label="Email", widget=forms.EmailInput({"autocomplete": "username"}))
    team = forms.CharField(label="Team", help_text="Projects belong to a team. You will lead this one.")


password_reset = PasswordResetView.as_view(form_class=ResetForm)
# A first password is set through an emailed link, so that a session alone cannot add a way in.
password_set = RedirectView.as_view(pattern_name="account_reset_password")


@login_not_required
def first_start(request: Request, key: str) -> HttpResponse:
    if not opens_first_start(key):
        raise NotFound("This link is used up, or was not copied whole. If you have an account, sign in.")
    form = form_of(request, FirstStartForm)

    def save() -> HttpResponse:
        login(request, create_first_account(**cleaned(form)))
        return redirect("new_project")

    return form_page(request, "account/first_start.html", {"form": form}, save)
