"""The Settings pages: a person's account and tokens, the outbox, and the site's model."""

from datetime import timedelta
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.conf import settings
from django.conf import settings as site
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_sameorigin
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from plans.actions.accounts import (
    Connection,
    change_account,
    connect_model,
    create_token,
    disconnect_model,
    revoke_token,
    try_connection,
)
from plans.agents import installed_models
from plans.emails.letters import letter_of
from plans.errors import NotAllowed, NotFound, WrongState
from plans.models import Email, ModelConnection, Notice
from plans.models.projects import bulk_of
from plans.planning.llm.model_settings import EFFORTS, PROVIDERS
from plans.queries.access import get_project, visible_projects
from plans.queries.accounts import readable_emails
from plans.queries.runs import configured_model, is_set_by_environment
from plans.web.portal.fields import LongSelect
from plans.web.portal.requests import Request, cleaned, form_of, form_page

ROWS_A_PAGE = 50
# An email's styles are inline. The sandbox gives it no script, no form and no origin.
EMAIL_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'"


@cache
def _zones() -> list[tuple[str, str]]:
    return [("", "The browser's own"), *((zone, zone) for zone in sorted(available_timezones()))]


class AccountForm(forms.Form):
    name = forms.CharField(label="Name", required=False)
    timezone = forms.ChoiceField(label="Time zone", required=False, choices=_zones, widget=LongSelect)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for kind in Notice.Kind:
            self.fields[kind.setting] = forms.BooleanField(label=kind.label, required=False)


class TokenForm(forms.Form):
    name = forms.CharField(label="Name", widget=forms.TextInput({"placeholder": "CI, laptop…"}))
    project = forms.CharField(label="Opens", required=False)
    days = forms.TypedChoiceField(
        label="Expires",
        required=False,
        coerce=int,
        choices=[("", "Never"), *((days, f"In {days} days") for days in (7, 30, 90, 365))],
    )


def account(request: Request) -> HttpResponse:
    form = form_of(request, AccountForm)
    form.initial = {name: getattr(request.user, name) for name in form.fields}

    def save() -> HttpResponse:
        change_account(request.actor, request.user, **cleaned(form))
        messages.success(request, "Saved your settings.")
        return redirect("settings")

    return form_page(
        request, "settings/account.html", {"sends_email": settings.SENDS_EMAIL, "form": form}, save
    )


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
        name, slug, days = (cleaned(form)[field] for field in ("name", "project", "days"))
        if request.user.tokens.filter(name=name).exists():  # As it is when a reload sends the form again.
            raise WrongState(f"You already have a token called {name}. Revoke it, or choose another name.")
        project = get_project(request.actor, slug) if slug else None
        expires_at = timezone.now() + timedelta(days=days) if days else None
        secret = create_token(request.actor, request.user, name, project=project, expires_at=expires_at)
        # No redirect: to outlive this response, the secret would have to be stored.
        return render(request, "settings/tokens.html", context | {"form": TokenForm(), "secret": secret})

    return form_page(request, "settings/tokens.html", context, save)


@require_POST
def revoke(request: Request, token_id: int) -> HttpResponse:
    revoke_token(request.actor, request.user, token_id)
    messages.success(request, "The token is revoked.")
    return redirect("tokens")


def outbox(request: Request) -> HttpResponse:
    page = Paginator(readable_emails(request.actor).defer("facts"), ROWS_A_PAGE).get_page(
        request.GET.get("page")
    )
    return render(request, "settings/outbox.html", {"page": page, "sends_email": settings.SENDS_EMAIL})


@never_cache
def email(request: Request, email_id: int) -> HttpResponse:
    found = _get_email(request, email_id)
    return render(request, "settings/email.html", {"email": found, "text": letter_of(found).text})


@never_cache
@xframe_options_sameorigin
def email_html(request: Request, email_id: int) -> HttpResponse:
    html = letter_of(_get_email(request, email_id)).html
    return HttpResponse(html, headers={"Content-Security-Policy": EMAIL_POLICY})


def _get_email(request: Request, email_id: int) -> Email:
    found = readable_emails(request.actor).filter(pk=email_id).first()
    if found is None:
        raise NotFound(f"Your outbox has no email {email_id}.")
    return found


@sensitive_post_parameters("key")
def model(request: Request) -> HttpResponse:
    if not request.user.is_superuser:
        raise NotAllowed("Only an administrator of this site can connect a model.")
    stored = ModelConnection.objects.values("model", "review_model", "url", "context", "effort").first()
    form = form_of(request, ConnectionForm, initial=stored)

    def save() -> HttpResponse:
        connect_model(request.actor, Connection(**cleaned(form)))
        messages.success(request, "Saved. Test the connection before you plan.")
        return redirect("model")

    context = {
        "form": form,
        "stored": stored,
        "agents": installed_models(),
        "model": configured_model(),
        "from_environment": is_set_by_environment(),
    }
    return form_page(request, "settings/model.html", context, save)


class ConnectionForm(forms.Form):
    model = forms.CharField(
        label="Model",
        help_text=f"PROVIDER:NAME, such as ollama:qwen3:32b. The providers are {', '.join(PROVIDERS)}.",
    )
    key = forms.CharField(
        label="Key",
        required=False,
        help_text="It is stored encrypted, and never shown. Leave it empty to keep the stored one. "
        "Another provider or server needs it again.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    url = forms.CharField(
        label="Address",
        required=False,
        help_text="Of an Ollama server, an Azure resource or, with openai:NAME, of any compatible one.",
    )
    review_model = forms.CharField(
        label="Review model", required=False, help_text="A second model of that provider, for the challenge."
    )
    context = forms.IntegerField(
        label="Context",
        required=False,
        min_value=1,
        max_value=10**8,
        help_text="How many tokens the model can read at once.",
    )
    effort = forms.ChoiceField(
        label="Effort",
        required=False,
        choices=[("", "The provider's default"), *((effort, effort.capitalize()) for effort in EFFORTS)],
        help_text="How much the model reasons before it answers.",
    )


@require_POST
def test(request: Request) -> HttpResponse:
    messages.success(request, try_connection(request.actor))
    return redirect("model")


@require_POST
def disconnect(request: Request) -> HttpResponse:
    disconnect_model(request.actor)
    messages.success(request, "The model is disconnected, and its key forgotten.")
    return redirect("model")
