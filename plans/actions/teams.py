from dataclasses import asdict

from plans.actions.changes import changing_team
from plans.actions.claims import release_task
from plans.actions.discussion import assign_task
from plans.actions.names import free_slug, one_line
from plans.actions.site_lock import one_at_a_time
from plans.domain.errors import NotFound, WrongState
from plans.domain.plan import Status
from plans.models import Chain, EventType, Membership, Pattern, Role, Task, Team, User
from plans.models.projects import bulk_of
from plans.planning.patterns import starter_patterns
from plans.queries.access import PLANNER, Actor
from plans.queries.ready import OPEN


def create_team(actor: Actor, name: str) -> Team:
    """Whoever creates a team leads it."""
    name = one_line("The team's name", name, limit=100)
    with one_at_a_time():
        if Team.objects.filter(name=name).exists():
            raise WrongState(f"There is already a team called {name!r}. Choose another name.")
        team = Team.objects.create(
            name=name, slug=free_slug(Team, name, default="team"), chain=Chain.objects.create()
        )
        if actor.user:
            Membership.objects.create(team=team, user=actor.user, role=Role.LEAD)
        with changing_team(actor, team) as change:
            Pattern.objects.bulk_create(
                Pattern(team=team, **asdict(starter)) for starter in starter_patterns()
            )
            change.record(EventType.TEAM_CREATED, name)
    return team


def set_role(actor: Actor, team: Team, user: User, role: Role) -> None:
    """Adds the person to the team if they are not in it."""
    with changing_team(actor, team) as change:
        membership, added = team.memberships.get_or_create(user=user, defaults={"role": role})
        if added:
            change.record(EventType.MEMBER_ADDED, user.email, after={"role": role})
        elif membership.role == role:
            change.nothing_changed()
        else:
            _keep_a_lead(membership)
            if role == Role.VIEWER:
                _free_tasks(team, user, f"{user.email} is now a viewer.")
            change.record(
                EventType.ROLE_CHANGED, user.email, before={"role": membership.role}, after={"role": role}
            )
            membership.role = role
            membership.save(update_fields=["role"])


def remove_member(actor: Actor, team: Team, user: User) -> None:
    """Anyone may leave. Taking someone else out takes a lead."""
    with changing_team(actor, team, Role.VIEWER if actor.user == user else Role.LEAD) as change:
        membership = team.memberships.filter(user=user).first()
        if membership is None:
            raise NotFound(f"{user} is not in {team}.")
        _keep_a_lead(membership)
        _free_tasks(team, user, f"{user.email} left the team.")
        membership.delete()
        change.record(EventType.MEMBER_REMOVED, user.email, before={"role": membership.role})


def _keep_a_lead(leaving: Membership) -> None:
    others = leaving.team.memberships.filter(role=Role.LEAD).exclude(pk=leaving.pk)
    if leaving.role == Role.LEAD and not others.exists():
        raise WrongState(
            f"{leaving.user} is the only lead of {leaving.team}. Make someone else a lead first."
        )


def _free_tasks(team: Team, user: User, reason: str) -> None:
    """Or they would wait for ever for someone who may no longer work on them."""
    tasks = Task.objects.filter(project__team=team).select_related("project").defer(*bulk_of("project"))
    for task in tasks.filter(assignee=user, status__in=OPEN):
        assign_task(PLANNER, task.project, task.key, "")
    for task in tasks.filter(claimed_by=user, status=Status.IN_PROGRESS):
        release_task(PLANNER, task.project, task.key, reason=reason)
