"""Setting up the first account, and the adapter for django-allauth, which handles sign-in."""

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.forms import ResetPasswordForm
from allauth.account.views import PasswordResetView
from django import forms
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from plans.actions.accounts import create_first_account, request_password_reset, set_password
from plans.errors import NotAllowed, NotFound
from plans.models import User
from plans.queries.access import Actor
from plans.queries.accounts import opens_first_start
from plans.web.portal.requests import Request, cleaned, form_of, form_page

# Arriving on the next page says as much.
UNSAID = {"account/messages/logged_in.txt", "account/messages/logged_out.txt"}


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def set_password(self, user: User, password: str) -> None:
        set_password(Actor.person(user), user, password)

    def respond_user_inactive(self, request: HttpRequest, user: User) -> HttpResponse:
        """Reached only with the right password, so it tells a stranger nothing."""
        raise NotAllowed("This account is switched off. Ask the site's administrator to switch it on.")

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("settings")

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


@login_not_required
def first_start(request: Request, key: str) -> HttpResponse:
    if not opens_first_start(key):
        raise NotFound("This link is used up, or was not copied whole. If you have an account, sign in.")
    form = form_of(request, FirstStartForm)

    def save() -> HttpResponse:
        login(request, create_first_account(**cleaned(form)))
        return redirect("new_project")

    return form_page(request, "account/first_start.html", {"form": form}, save)
