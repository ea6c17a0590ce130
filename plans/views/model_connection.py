"""The site's model, which a superuser connects, tests and disconnects."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from plans.actions.model_connection import Connection, connect_model, disconnect_model, try_connection
from plans.domain.errors import NotAllowed
from plans.models import ModelConnection
from plans.queries.model_settings import configured_model, is_set_by_environment
from plans.views.requests import Request, cleaned, form_of, form_page


class ConnectionForm(forms.Form):
    model = forms.CharField(
        label="Model", help_text="anthropic:NAME, openai:NAME, google:NAME or ollama:NAME."
    )
    key = forms.CharField(
        label="Key",
        required=False,
        help_text="It is stored encrypted, and never shown. Leave it empty to keep the one that is stored.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    url = forms.CharField(
        label="Address",
        required=False,
        help_text="Of an Ollama server or, with openai:NAME, of any compatible one.",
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


@sensitive_post_parameters("key")
def model(request: Request) -> HttpResponse:
    if not request.user.is_superuser:
        raise NotAllowed("Only an administrator of this site can connect a model.")
    stored = ModelConnection.objects.values("model", "review_model", "url", "context").first()
    form = form_of(request, ConnectionForm, initial=stored)

    def save() -> HttpResponse:
        connect_model(request.actor, Connection(**cleaned(form)))
        messages.success(request, "Saved. Test the connection before you plan.")
        return redirect("model")

    context = {
        "form": form,
        "stored": stored,
        "model": configured_model(),
        "from_environment": is_set_by_environment(),
    }
    return form_page(request, "settings/model.html", context, save)


@require_POST
def test(request: Request) -> HttpResponse:
    messages.success(request, try_connection(request.actor))
    return redirect("model")


@require_POST
def disconnect(request: Request) -> HttpResponse:
    disconnect_model(request.actor)
    messages.success(request, "The model is disconnected, and its key forgotten.")
    return redirect("model")
