"""Who is acting, and what they may access. To an outsider, a team's objects appear not to exist."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

from django.db.models import QuerySet

from plans.errors import NotAllowed, NotFound
from plans.models import Membership, Project, Role, Team, User, Via


@dataclass(frozen=True)
class Actor:
    name: str
    via: Via
    user: User | None = None
    """None for Planner's own jobs and for whoever runs its commands, to whom no role applies."""
    only_project_id: int | None = None
    """Set when a token opens one project alone."""
    expires_at: datetime | None = None
    """Set when a token expires."""

    @classmethod
    def person(cls, user: User, via: Via = Via.PORTAL) -> Self:
        return cls(user.email, via, user)


PLANNER = Actor("Planner", Via.JOB)
OPERATOR = Actor("The operator", Via.COMMAND)


def visible_teams(actor: Actor) -> QuerySet[Team]:
    return Team.objects.filter(memberships__user=actor.user) if actor.user else Team.objects.all()


def visible_projects(actor: Actor) -> QuerySet[Project]:
    projects = (
        Project.objects.filter(team__memberships__user=actor.user) if actor.user else Project.objects.all()
    )
    return projects.filter(pk=actor.only_project_id) if actor.only_project_id else projects


def get_project(actor: Actor, slug: str, *, whole: bool = True) -> Project:
    """An action reads its project again under the lock, so a caller that only passes it on needs little of it."""
    found = visible_projects(actor).filter(slug=slug)
    project = (found.select_related("team") if whole else found.only("slug", "name", "team", "chain")).first()
    if project is None:
        raise NotFound(f"There is no project {slug!r} in your teams.")
    return project


def get_team(actor: Actor, name_or_slug: str) -> Team:
    teams = visible_teams(actor)
    team = teams.filter(slug=name_or_slug).first() or teams.filter(name=name_or_slug).first()
    if team is None:
        raise NotFound(f"You are in no team called {name_or_slug!r}.")
    return team


def teams_to_plan_in(actor: Actor) -> QuerySet[Team]:
    roles = [Role.MEMBER, Role.LEAD]
    return Team.objects.filter(memberships__user=actor.user, memberships__role__in=roles)


def role_in(actor: Actor, team_id: int) -> Role:
    if actor.user is None or (actor.via == Via.ADMIN and actor.user.is_superuser):
        return Role.LEAD
    if (
        role := Membership.objects.filter(team=team_id, user=actor.user)
        .values_list("role", flat=True)
        .first()
    ):
        return Role(role)
    raise NotFound("That does not exist in your teams.")


def require_role(actor: Actor, team_id: int, needed: Role) -> None:
    role = role_in(actor, team_id)
    if not role.includes(needed):
        raise NotAllowed(f"This takes a {needed} of the team, and you are a {role}. Ask a lead.")


def require_whole_account(actor: Actor) -> None:
    """Refuses a token that was limited to one project."""
    if actor.only_project_id:
        raise NotAllowed("This token opens one project only. Use a token without that limit.")
