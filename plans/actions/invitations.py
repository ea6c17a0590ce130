from datetime import timedelta

from django.utils import timezone

from plans.actions.accounts import clean_email, create_account
from plans.actions.changes import changing_team
from plans.actions.outbox import queue_emails
from plans.domain.errors import NotAllowed, NotFound, WrongState
from plans.models import Email, EventType, Invitation, Role, Team, User, Via
from plans.queries.access import PLANNER, Actor
from plans.queries.links import invitation_with_key

LASTS = timedelta(days=14)


def invite(actor: Actor, team: Team, email: str, role: Role) -> Invitation:
    """Inviting an address again voids its earlier link."""
    email = clean_email(email)
    with changing_team(actor, team) as change:
        if team.memberships.filter(user__email=email).exists():
            raise WrongState(f"{email} is already in {team}.")
        team.invitations.filter(email=email).delete()
        invitation = team.invitations.create(email=email, role=role, expires_at=timezone.now() + LASTS)
        queue_emails(
            Email.Kind.INVITATION,
            [email],
            occasion=f"invitation {invitation.pk}",
            subject=f"Join {team.name} in Planner",
            facts={
                "invitation": invitation.pk,
                "team": team.name,
                "role": role,
                "by": actor.name,
                "days": LASTS.days,
            },
            team=team,
        )
        change.record(EventType.MEMBER_INVITED, email, after={"role": role})
    return invitation


def withdraw_invitation(actor: Actor, team: Team, invitation_id: int) -> None:
    with changing_team(actor, team) as change:
        invitation = team.invitations.filter(pk=invitation_id).first()
        if invitation is None:
            raise NotFound("There is no such invitation. It may have been accepted.")
        invitation.delete()
        change.record(EventType.INVITATION_WITHDRAWN, invitation.email)


def accept_invitation(key: str, *, signed_in: User | None = None, name: str = "", password: str = "") -> User:
    """Makes the account if there is none. One that exists must be signed in: a link never opens it."""
    with changing_team(PLANNER, invitation_with_key(key).team) as change:
        invitation = invitation_with_key(key)  # Again, under the lock, so that it is used once.
        user = User.objects.filter(email=invitation.email).first()
        if user is None:
            user = create_account(
                Actor(invitation.email, Via.PORTAL), invitation.email, name=name, password=password
            )
        elif user != signed_in:
            raise NotAllowed(f"This invitation is for {invitation.email}. Sign in with that account.")
        invitation.team.memberships.get_or_create(user=user, defaults={"role": invitation.role})
        invitation.delete()
        change.record(
            EventType.MEMBER_JOINED, user.email, after={"role": invitation.role}, by=Actor.person(user)
        )
    return user
