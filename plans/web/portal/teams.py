"""Teams, their members, and the invitations that bring in more."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from plans.actions import accounts
from plans.actions.teams import create_team, remove_member, set_role
from plans.errors import NotFound
from plans.models import Role, Team, User
from plans.queries.access import get_team, require_role
from plans.queries.accounts import invitation_with_key, invited_to
from plans.web.portal.accounts import NewAccountForm
from plans.web.portal.requests import Request, cleaned, form_of, form_page


class TeamForm(forms.Form):
    name = forms.CharField(label="Name of a new team")


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(label="Role", choices=Role.choices, coerce=Role)


class InvitationForm(RoleForm):
    email = forms.CharField(label="Email")


def teams(request: Request) -> HttpResponse:
    form = form_of(request, TeamForm)

    def save() -> HttpResponse:
        messages.success(request, f"You lead {create_team(request.actor, cleaned(form)['name'])}.")
        return redirect("teams")

    mine = request.user.memberships.select_related("team").order_by("team__name")
    context = {
        "form": form,
        "memberships": [
            (each, invited_to(request.actor, each.team) if each.role == Role.LEAD else [])
            for each in mine.prefetch_related("team__memberships__user")
        ],
        "roles": Role.choices,
    }
    return form_page(request, "settings/teams.html", context, save)


@require_POST
def change_role(request: Request, team_slug: str, user_id: int) -> HttpResponse:
    team = _led_team(request, team_slug)
    user, role = _member(team, user_id), cleaned(RoleForm(request.POST))["role"]
    set_role(request.actor, team, user, role)
    messages.success(request, f"{user} is now a {role} of {team}.")
    return redirect("teams")


@require_POST
def remove(request: Request, team_slug: str, user_id: int) -> HttpResponse:
    team = get_team(request.actor, team_slug)
    user = _member(team, user_id)
    remove_member(request.actor, team, user)
    messages.success(
        request, f"You have left {team}." if user == request.user else f"{user} is out of {team}."
    )
    return redirect("teams")


@require_POST
def invite(request: Request, team_slug: str) -> HttpResponse:
    team = _led_team(request, team_slug)
    made = accounts.invite(request.actor, team, **cleaned(InvitationForm(request.POST)))
    how = (
        "The email is on its way" if settings.SENDS_EMAIL else "No mail server is set, so copy them the link"
    )
    messages.success(request, f"Invited {made.email}. {how}.")
    return redirect("teams")


@require_POST
def withdraw(request: Request, team_slug: str, invitation_id: int) -> HttpResponse:
    accounts.withdraw_invitation(request.actor, get_team(request.actor, team_slug), invitation_id)
    messages.success(request, "The invitation is withdrawn.")
    return redirect("teams")


@login_not_required
def invitation(request: Request, key: str) -> HttpResponse:
    found = invitation_with_key(key)
    invited = User.objects.filter(email=found.email).first()
    signed_in = request.user if request.user.is_authenticated else None
    form = form_of(request, NewAccountForm)

    def save() -> HttpResponse:
        user = accounts.accept_invitation(key, signed_in=signed_in, **({} if invited else cleaned(form)))
        if not invited:
            login(request, user)
        messages.success(request, f"Welcome to {found.team}.")
        return redirect("home")

    context = {"invitation": found, "invited": invited, "form": form}
    return form_page(request, "account/invitation.html", context, save)


def _led_team(request: Request, slug: str) -> Team:
    team = get_team(request.actor, slug)
    require_role(request.actor, team.pk, Role.LEAD)
    return team


def _member(team: Team, user_id: int) -> User:
    membership = team.memberships.filter(user__pk=user_id).first()
    if membership is None:
        raise NotFound(f"That person is not in {team}.")
    return membership.user
