from zoneinfo import available_timezones

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction

from plans.actions.changes import changing_account
from plans.actions.names import one_line
from plans.actions.outbox import queue_emails
from plans.actions.site_lock import one_at_a_time
from plans.actions.teams import create_team, set_role
from plans.domain.errors import BadInput, NotAllowed, WrongState
from plans.models import Chain, Email, EventType, Membership, Role, Team, User, Via
from plans.queries.access import OPERATOR, PLANNER, Actor
from plans.queries.sample import DEMO_TEAM


def create_account(
    actor: Actor, email: str, *, name: str = "", password: str | None = None, admin: bool = False
) -> User:
    """Without a password, the account cannot sign in until one is set through a link."""
    user = User(email=clean_email(email), name=one_line("The name", name, limit=150, required=False))
    user.is_staff = user.is_superuser = admin
    _give_password(user, password)
    with one_at_a_time():
        if User.objects.filter(email=user.email).exists():
            raise WrongState(f"{user.email} already has an account. Sign in with it.")
        user.chain = Chain.objects.create()
        user.save()
        with changing_account(actor, user) as change:
            change.record(EventType.ACCOUNT_CREATED, user.email, after={"admin": admin})
        if demo_team := Team.objects.filter(name=DEMO_TEAM, memberships=None, projects__sample=True).first():
            set_role(PLANNER, demo_team, user, Role.LEAD)
    return user


def create_first_account(email: str, *, name: str, password: str, team: str) -> User:
    """The administrator and their team. It works only while there is no account at all."""
    with one_at_a_time():
        if User.objects.exists():
            raise WrongState("The first account exists already. Sign in with it.")
        user = create_account(
            Actor(clean_email(email), Via.PORTAL), email, name=name, password=password, admin=True
        )
        create_team(Actor.person(user), team)
    return user


@transaction.atomic
def enrol(email: str, *, team: str, role: Role | None, password: str | None, admin: bool) -> Membership:
    """What `planner adduser` does: makes the account and the team where they are new, and joins them.

    Without a role, someone already in the team keeps theirs, and a newcomer is a lead.
    """
    user = User.objects.filter(email=clean_email(email)).first()
    if user is None:
        user = create_account(OPERATOR, email, password=password, admin=admin)
    elif password and not user.check_password(password):
        set_password(OPERATOR, user, password)
    if admin and not user.is_superuser:
        _promote(user)
    found = Team.objects.filter(name=team.strip()).first() or create_team(OPERATOR, team)
    if role or not found.memberships.filter(user=user).exists():
        set_role(OPERATOR, found, user, role or Role.LEAD)
    return found.memberships.get(user=user)


def set_password(actor: Actor, user: User, password: str) -> None:
    _give_password(user, password)
    with changing_account(actor, user) as change:
        user.save(update_fields=["password"])
        change.record(EventType.PASSWORD_SET, user.email)


def set_staff(actor: Actor, user: User, staff: bool) -> None:
    """Staff may use the admin, on their own teams and within their role."""
    if actor.user and not actor.user.is_superuser:
        raise NotAllowed("Only an administrator of this site says who may use the admin.")
    if user.is_superuser and not staff:
        raise WrongState(f"{user.email} is an administrator, and so may always use the admin.")
    with changing_account(actor, user) as change:
        change.nothing_changed()
        if User.objects.filter(pk=user.pk, is_staff=not staff).update(is_staff=staff):
            change.record(
                EventType.ACCOUNT_CHANGED, user.email, before={"staff": not staff}, after={"staff": staff}
            )
        user.is_staff = staff


def request_password_reset(user: User) -> None:
    """Anyone may ask, since only the account's own address is sent the link."""
    with changing_account(Actor("Someone not signed in", Via.PORTAL), user) as change:
        change.record(EventType.RESET_REQUESTED, user.email)
        queue_emails(
            Email.Kind.PASSWORD_RESET,
            [user.email],
            occasion=f"reset {user.pk}, event {change.chain.length}",
            subject="Reset your password for Planner",
            facts={"user": user.pk},
        )


def change_account(actor: Actor, user: User, *, name: str, timezone: str, phase_emails: bool) -> None:
    if timezone and timezone not in available_timezones():
        raise BadInput(f"{timezone!r} is no time zone. Give one such as Europe/Lisbon.")
    name = one_line("The name", name, limit=150, required=False)
    with changing_account(actor, user) as change:
        user.refresh_from_db()
        wanted = {"name": name, "timezone": timezone, "phase_emails": phase_emails}
        if after := {field: value for field, value in wanted.items() if getattr(user, field) != value}:
            change.record(
                EventType.ACCOUNT_CHANGED,
                user.email,
                before={field: getattr(user, field) for field in after},
                after=after,
            )
            for field, value in after.items():
                setattr(user, field, value)
            user.save(update_fields=after)
        change.nothing_changed()


def clean_email(email: str) -> str:
    email = one_line("The email address", email, limit=254).lower()
    try:
        validate_email(email)
    except ValidationError:
        raise BadInput(f"{email!r} is not an email address. Write it as name@example.com.") from None
    return email


def _promote(user: User) -> None:
    with changing_account(OPERATOR, user) as change:
        user.is_staff = user.is_superuser = True
        user.save(update_fields=["is_staff", "is_superuser"])
        change.record(EventType.ACCOUNT_PROMOTED, user.email)


def _give_password(user: User, password: str | None) -> None:
    if password is not None:
        try:
            validate_password(password, user)
        except ValidationError as error:
            raise BadInput(" ".join(error.messages)) from None
    user.set_password(password)
