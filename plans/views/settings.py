"""A person's own settings: their account, and their API tokens."""

from functools import cache
from zoneinfo import available_timezones

from django import forms
from django.conf import settings as site
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from plans.actions.accounts import change_account
from plans.actions.tokens import create_token, revoke_token
from plans.domain.errors import WrongState
from plans.models.projects import bulk_of
from plans.queries.access import get_project, visible_projects
from plans.views.fields import LongSelect
from plans.views.requests import Request, cleaned, form_of, form_page


@cache
def _zones() -> list[tuple[str, str]]:
    return [("", "The browser's own"), *((zone, zone) for zone in sorted(available_timezones()))]


class AccountForm(forms.Form):
    name = forms.CharField(label="Name", required=False)
    timezone = forms.ChoiceField(label="Time zone", required=False, choices=_zones, widget=LongSelect)
    phase_emails = forms.BooleanField(label="Email me when a phase is complete", required=False)


class TokenForm(forms.Form):
    name = forms.CharField(label="Name", widget=forms.TextInput({"placeholder": "CI, laptop…"}))
    project = forms.CharField(label="Opens", required=False)


def account(request: Request) -> HttpResponse:
    current = {name: getattr(request.user, name) for name in AccountForm.base_fields}
    form = form_of(request, AccountForm, initial=current)

    def save() -> HttpResponse:
        change_account(request.actor, request.user, **cleaned(form))
        messages.success(request, "Saved your settings.")
        return redirect("settings")

    return form_page(request, "settings/account.html", {"form": form}, save)


@never_cache
def tokens(request: Request) -> HttpResponse:
    form = form_of(request, TokenForm)
    context = {
        "form": form,
        "tokens": request.user.tokens.select_related("project").defer(*bulk_of("project")),
        "projects": visible_projects(request.actor).filter(archived=False).only("name", "slug"),
        "base_url": site.BASE_URL,
    }

    def save() -> HttpResponse:
        name, slug = cleaned(form)["name"], cleaned(form)["project"]
        if request.user.tokens.filter(name=name).exists():  # As it is when a reload sends the form again.
            raise WrongState(f"You already have a token called {name}. Revoke it, or choose another name.")
        project = get_project(request.actor, slug) if slug else None
        secret = create_token(request.actor, request.user, name, project=project)
        # No redirect: to outlive this response, the secret would have to be stored.
        return render(request, "settings/tokens.html", context | {"form": TokenForm(), "secret": secret})

    return form_page(request, "settings/tokens.html", context, save)


@require_POST
def revoke(request: Request, token_id: int) -> HttpResponse:
    revoke_token(request.actor, request.user, token_id)
    messages.success(request, "The token is revoked.")
    return redirect("tokens")
