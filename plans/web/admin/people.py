"""Admin pages for teams and accounts. No password is shown or set here, and no superuser is made."""

from collections.abc import Iterator
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest

from plans.actions.accounts import change_account, invite, set_staff, withdraw_invitation
from plans.actions.teams import create_team, remove_member, set_role
from plans.models import Invitation, Membership, Notice, Project, Role, Team, User
from plans.queries.access import Actor
from plans.web.admin.forms import RowForm
from plans.web.admin.reading import address, by, teams_of, user_of
from plans.web.admin.writing import Adding, Changing, Removing

_BY_TEAM = by("team", "team__slug", "team__name")


class TeamAdmin(Adding[Team]):
    team_path, chain_path, role = "pk", "chain", Role.LEAD
    list_display = fields = readonly_fields = ("name", "slug", "created_at")
    search_fields = add_fields = ("name",)

    def links(self, row: Team) -> Iterator[tuple[str, str]]:
        yield "Members", address(Membership, team=row.slug)
        yield "Projects", address(Project, team=row.slug)

    def add(self, actor: Actor, **values: Any) -> Team:
        return create_team(actor, **values)


class MembershipAdmin(Adding[Membership], Changing[Membership], Removing[Membership]):
    team_path, chain_path, role = "team", "team__chain", Role.LEAD
    list_display = fields = add_fields = ("user", "team", "role")
    list_filter = [_BY_TEAM, "role"]
    list_select_related = autocomplete_fields = readonly_fields = ("user", "team")
    search_fields = ["user__email", "user__name", "team__name"]
    ordering = ["team__name", "user__email"]
    removal = "Their open tasks in this team are released, and assigned to nobody."

    def add(self, actor: Actor, **values: Any) -> Membership:
        set_role(actor, values["team"], values["user"], Role(values["role"]))
        return Membership.objects.get(team=values["team"], user=values["user"])

    def change(self, actor: Actor, row: Membership, form: RowForm) -> None:
        if form.changes:
            set_role(actor, row.team, row.user, Role(form.changes["role"]))

    def remove(self, actor: Actor, row: Membership) -> None:
        remove_member(actor, row.team, row.user)


class InvitationAdmin(Adding[Invitation], Removing[Invitation]):
    team_path, chain_path, role = "team", "team__chain", Role.LEAD
    list_display = fields = readonly_fields = ("email", "team", "role", "expires_at")
    list_filter = [_BY_TEAM]
    list_select_related = autocomplete_fields = ("team",)
    search_fields = ["email"]
    add_fields = ["team", "email", "role"]
    removal = "Its link stops working."

    def seen_by(self, user: User) -> Q:
        return Q(team__in=teams_of(user, Role.LEAD))

    def add(self, actor: Actor, **values: Any) -> Invitation:
        return invite(actor, values["team"], values["email"], Role(values["role"]))

    def remove(self, actor: Actor, row: Invitation) -> None:
        withdraw_invitation(actor, row.team, row.pk)


class UserAdmin(Changing[User]):
    chain_path = "chain"
    list_display = ("email", "name", "is_staff", "is_superuser", "last_login")
    list_filter = ["is_staff", "is_superuser"]
    search_fields = ["email", "name"]
    ordering = ["email"]
    own_fields = ["name", "timezone", *(kind.setting for kind in Notice.Kind)]
    fields = ["email", *own_fields, "is_staff", "is_superuser", "last_login"]

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        return [
            "email",
            "is_superuser",
            "last_login",
            *([] if user_of(request).is_superuser else ["is_staff"]),
        ]

    def seen_by(self, user: User) -> Q:
        return Q(pk=user.pk) | Q(pk__in=Membership.objects.filter(team__in=teams_of(user)).values("user"))

    def has_role(self, request: HttpRequest, row: User | None = None) -> bool:
        return user_of(request).is_superuser or row in {None, user_of(request)}

    @transaction.atomic
    def change(self, actor: Actor, row: User, form: RowForm) -> None:
        values = {name: form.changes.get(name, getattr(row, name)) for name in self.own_fields}
        change_account(actor, row, **values)
        if "is_staff" in form.changes:
            set_staff(actor, row, form.changes["is_staff"])
