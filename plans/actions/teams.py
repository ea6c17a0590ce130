"""Teams, their members, and their library of patterns."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from plans.actions.changes import Change, changing_team, free_slug, site_wide_lock
from plans.actions.tasks import assign_task, release_task
from plans.domain.merge.editing import UNSEEN, Fields, Seen, merged_edit
from plans.domain.plan import Status
from plans.errors import BadInput, NotFound, WrongState
from plans.models import (
    Chain,
    Event,
    EventType,
    Finding,
    Membership,
    Pattern,
    Project,
    Role,
    Task,
    Team,
    User,
)
from plans.models.projects import bulk_of
from plans.planning.patterns import starter_patterns
from plans.queries.access import PLANNER, Actor, require_role
from plans.queries.edits import events_since, stale
from plans.queries.findings import get_finding
from plans.queries.projects import get_pattern, suggested_pattern
from plans.text.cleaning import one_line, required_text


def create_team(actor: Actor, name: str) -> Team:
    """Whoever creates a team leads it."""
    name = one_line("The team's name", name, limit=100)
    with site_wide_lock():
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
            if membership.role == Role.LEAD:
                _withdraw_invitations(change, team, user)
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
        _withdraw_invitations(change, team, user)
        membership.delete()
        change.record(EventType.MEMBER_REMOVED, user.email, before={"role": membership.role})


def _keep_a_lead(leaving: Membership) -> None:
    others = leaving.team.memberships.filter(role=Role.LEAD).exclude(pk=leaving.pk)
    if leaving.role == Role.LEAD and not others.exists():
        raise WrongState(
            f"{leaving.user} is the only lead of {leaving.team}. Make someone else a lead first."
        )


def _withdraw_invitations(change: Change, team: Team, user: User) -> None:
    """Or a former lead could come back through a link that they had sent to another address of theirs."""
    for invitation in team.invitations.filter(invited_by=user):
        invitation.delete()
        reason = f"{user.email}, who sent it, no longer leads the team."
        change.record(EventType.INVITATION_WITHDRAWN, invitation.email, reason=reason, by=PLANNER)


def _free_tasks(team: Team, user: User, reason: str) -> None:
    """Or they would wait for ever for someone who may no longer work on them."""
    # A claim or an assignment reads the person's role under its project's lock. With all of those held, each is
    # either committed and found below, or waits and sees the new role. The order is always team, then projects by id.
    list(team.projects.select_for_update(no_key=True).order_by("pk").values_list("pk"))
    tasks = Task.objects.filter(project__team=team).select_related("project").defer(*bulk_of("project"))
    for task in tasks.filter(assignee=user, status__in=Status.unsettled()):
        assign_task(PLANNER, task.project, task.key, "")
    for task in tasks.filter(claimed_by=user, status=Status.IN_PROGRESS):
        release_task(PLANNER, task.project, task.key, reason=reason)


def add_pattern(
    actor: Actor, team: Team, *, name: str, keywords: Sequence[str], text: str, reason: str = ""
) -> Pattern:
    with changing_team(actor, team, Role.MEMBER) as change:
        return _save(change, Pattern(team=team), {"name": name, "keywords": keywords, "text": text}, reason)


def change_pattern(
    actor: Actor, team: Team, pattern_id: int, fields: Fields, reason: str = "", seen: Seen = UNSEEN
) -> Pattern:
    with changing_team(actor, team, Role.MEMBER) as change:
        pattern = get_pattern(team, pattern_id)
        theirs, edited = _values_of(pattern), bool(_edit_since(change, pattern, seen))
        merged = merged_edit("the pattern", theirs, fields, seen.fields, edited=edited)
        return _save(change, pattern, theirs | merged, reason)


def remove_pattern(actor: Actor, team: Team, pattern_id: int, reason: str = "", seen: Seen = UNSEEN) -> None:
    with changing_team(actor, team, Role.MEMBER) as change:
        pattern = get_pattern(team, pattern_id)
        if event := _edit_since(change, pattern, seen):
            raise stale("The pattern has changed", event)
        before = {"keywords": pattern.keywords, "text": pattern.text}
        change.record(EventType.PATTERN_REMOVED, pattern.name, before=before, reason=reason)
        pattern.delete()


def save_finding_as_pattern(
    actor: Actor,
    project: Project,
    finding_id: int,
    *,
    name: str = "",
    keywords: Sequence[str] = (),
    text: str = "",
    reason: str = "",
) -> Pattern:
    """Makes a team pattern of a finding. Values that are not given come from the finding and the stack."""
    finding = get_finding(project, finding_id)
    require_role(actor, project.team_id, Role.MEMBER)
    if finding.state != Finding.State.FIXED:
        raise WrongState(f"Finding {finding_id} is {finding.state}. Only a fixed one can become a pattern.")
    suggested = suggested_pattern(finding)
    return add_pattern(
        actor,
        project.team,
        name=name or suggested.name,
        keywords=keywords or suggested.keywords,
        text=text or suggested.text,
        reason=reason,
    )


def _save(change: Change, pattern: Pattern, values: Fields, reason: str) -> Pattern:
    after = {
        "name": one_line("The pattern's name", values["name"], limit=120),
        "keywords": [one_line("A keyword", word, limit=60) for word in values["keywords"] if word.strip()],
        "text": required_text("The pattern's text", values["text"]),
    }
    if not after["keywords"]:
        raise BadInput("A pattern with no keyword would match no plan. Give one, such as postgres.")
    if pattern.team.patterns.filter(name=after["name"]).exclude(pk=pattern.pk or 0).exists():
        raise WrongState(
            f"{pattern.team} already has a pattern called {after['name']!r}. Choose another name."
        )
    before = _values_of(pattern) if pattern.pk else None
    if before == after:
        change.nothing_changed()
        return pattern
    vars(pattern).update(after)
    pattern.save()
    change.record(EventType.PATTERN_SAVED, pattern.name, before=before, after=after, reason=reason)
    return pattern


def _values_of(pattern: Pattern) -> dict[str, Any]:
    return {"name": pattern.name, "keywords": pattern.keywords, "text": pattern.text}


def _edit_since(change: Change, pattern: Pattern, seen: Seen) -> Event | None:
    """A pattern's version is its team's. Its last save is under the name that it has now."""
    saves = (
        event for event in events_since(change.chain, seen.version) if event.action == EventType.PATTERN_SAVED
    )
    return next((event for event in saves if event.target == pattern.name), None)
