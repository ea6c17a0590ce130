"""The first account, and Planner's side of allauth, which does the signing in."""

from allauth.account.adapter import DefaultAccountAdapter
from django import forms
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from plans.actions.accounts import create_first_account, set_password
from plans.domain.errors import NotFound, PlannerError
from plans.models import User
from plans.queries.access import Actor
from plans.queries.links import opens_first_start
from plans.views.requests import Request, cleaned, refusal

# Arriving on the next page says as much.
UNSAID = {"account/messages/logged_in.txt", "account/messages/logged_out.txt"}


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def set_password(self, user: User, password: str) -> None:
        set_password(Actor.person(user), user, password)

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


class FirstStartForm(forms.Form):
    name = forms.CharField(
        label="Your name", widget=forms.TextInput({"autocomplete": "name", "autofocus": True})
    )
    email = forms.EmailField(label="Email", widget=forms.EmailInput({"autocomplete": "username"}))
    password = forms.CharField(
        label="Password",
        strip=False,
        help_text="At least 8 characters, and not a common one.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    team = forms.CharField(label="Team", help_text="Projects belong to a team. You will lead this one.")


@login_not_required
def first_start(request: Request, key: str) -> HttpResponse:
    if not opens_first_start(key):
        raise NotFound("This link is used up, or was not copied whole. If you have an account, sign in.")
    if request.method != "POST":
        return render(request, "account/first_start.html", {"form": FirstStartForm()})
    form = FirstStartForm(request.POST)
    try:
        user = create_first_account(**cleaned(form))
    except PlannerError as error:
        return refusal(request, error, "account/first_start.html", {"form": form})
    login(request, user)
    return redirect("new_project")
