"""A person's API tokens, and the members of their teams."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from plans.actions.teams import set_role
from plans.actions.tokens import create_token, revoke_token
from plans.domain.errors import NotFound, PlannerError
from plans.models import Role
from plans.queries.access import get_team
from plans.queries.model_settings import configured_model
from plans.views.requests import Request, cleaned, refusal


class TokenForm(forms.Form):
    name = forms.CharField(
        label="Name of a new token", widget=forms.TextInput({"placeholder": "CI, laptop…"})
    )


class RoleForm(forms.Form):
    role = forms.ChoiceField(label="Role", choices=Role.choices)


@never_cache
def settings(request: Request) -> HttpResponse:
    form = TokenForm(request.POST if request.method == "POST" else None)
    mine = request.user.memberships.select_related("team").order_by("team__name")
    context = {
        "form": form,
        "tokens": request.user.tokens.select_related("project"),
        "memberships": mine.prefetch_related("team__memberships__user"),
        "roles": Role.choices,
        "model": configured_model(),
    }
    if not form.is_bound:
        return render(request, "settings.html", context)
    try:
        secret = create_token(request.actor, request.user, cleaned(form)["name"])
    except PlannerError as error:
        return refusal(request, error, "settings.html", context)
    # No redirect: to outlive this response, the secret would have to be stored.
    return render(request, "settings.html", context | {"form": TokenForm(), "secret": secret})


@require_POST
def revoke(request: Request, token_id: int) -> HttpResponse:
    revoke_token(request.actor, request.user, token_id)
    messages.success(request, "The token is revoked.")
    return redirect("settings")


@require_POST
def change_role(request: Request, team_slug: str, user_id: int) -> HttpResponse:
    team = get_team(request.actor, team_slug)
    membership = team.memberships.filter(user__pk=user_id).first()
    if membership is None:
        raise NotFound(f"That person is not in {team}.")
    role = Role(cleaned(RoleForm(request.POST))["role"])
    set_role(request.actor, team, membership.user, role)
    messages.success(request, f"{membership.user} is now a {role} of {team}.")
    return redirect("settings")
