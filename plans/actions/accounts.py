"""Accounts, their tokens and invitations, and the model that an administrator connects."""

import secrets
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from urllib.parse import urlsplit
from zoneinfo import available_timezones

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.utils import timezone

from plans.actions.changes import changing_account, changing_team, site_wide_lock
from plans.actions.outbox import queue_emails
from plans.actions.teams import create_team, set_role
from plans.errors import BadInput, NotAllowed, NotFound, WrongState
from plans.models import (
    Chain,
    Email,
    EventType,
    Invitation,
    Membership,
    ModelConnection,
    Project,
    Role,
    Team,
    Token,
    User,
    Via,
)
from plans.planning.llm.model_settings import IN_SETTINGS, PROVIDERS, ModelSettings
from plans.planning.llm.providers import try_model
from plans.queries.access import OPERATOR, PLANNER, Actor, get_project, require_whole_account
from plans.queries.accounts import invitation_with_key, occasion_of
from plans.queries.projects import DEMO_TEAM
from plans.queries.runs import configured_model, configured_review_model
from plans.text.cleaning import one_line

PREFIX = "pln_"  # Lets a secret scanner know one when it sees it.
MOST_TOKEN_DAYS = 3650

LASTS = timedelta(days=14)


def create_account(
    actor: Actor, email: str, *, name: str = "", password: str | None = None, admin: bool = False
) -> User:
    """Without a password, the account cannot sign in until one is set through a link."""
    user = User(email=clean_email(email), name=one_line("The name", name, limit=150, required=False))
    user.is_staff = user.is_superuser = admin
    _give_password(user, password)
    with site_wide_lock():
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
    with site_wide_lock():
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


def change_account(actor: Actor, user: User, *, name: str, timezone: str, **emails: bool) -> None:
    """`emails` holds choices such as `phase_emails`. One that is left out stays as it is."""
    if timezone and timezone not in available_timezones():
        raise BadInput(f"{timezone!r} is no time zone. Give one such as Europe/Lisbon.")
    name = one_line("The name", name, limit=150, required=False)
    with changing_account(actor, user) as change:
        user.refresh_from_db()
        wanted = {"name": name, "timezone": timezone, **emails}
        if after := {field: value for field, value in wanted.items() if getattr(user, field) != value}:
            change.record(
                EventType.ACCOUNT_CHANGED,
                user.email,
                before={field: getattr(user, field) for field in after},
                after=after,
            )
            for column, value in after.items():
                setattr(user, column, value)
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


def create_token(
    actor: Actor, user: User, name: str, *, project: Project | None = None, expires_at: datetime | None = None
) -> str:
    """Returns the secret, which cannot be read again. With a project, it opens that one alone.

    A token that was made with another token expires no later than that one, or expiry would bind nobody.
    """
    name = one_line("The token's name", name, limit=100)
    if expires_at and not timedelta() < expires_at - timezone.now() <= timedelta(days=MOST_TOKEN_DAYS):
        raise BadInput(f"A token must expire within the next {MOST_TOKEN_DAYS:,} days, or never.")
    expires_at = min(filter(None, [expires_at, actor.expires_at]), default=None)
    secret = PREFIX + secrets.token_urlsafe(32)
    with changing_account(actor, user) as change:
        if project:
            project = get_project(Actor.person(user), project.slug)
        user.tokens.create(
            name=name, project=project, expires_at=expires_at, hint=secret[:8], digest=Token.digest_of(secret)
        )
        limits = {"project": project and project.slug, "expires_at": expires_at and expires_at.isoformat()}
        change.record(EventType.TOKEN_CREATED, name, after=limits)
    return secret


def revoke_token(actor: Actor, user: User, token_id: int) -> None:
    with changing_account(actor, user) as change:
        token = user.tokens.filter(pk=token_id).first()
        if token is None:
            raise NotFound("You have no such token. It may be revoked already.")
        token.delete()
        change.record(EventType.TOKEN_REVOKED, token.name)


def invite(actor: Actor, team: Team, email: str, role: Role) -> Invitation:
    """Inviting an address again voids its earlier link."""
    email = clean_email(email)
    with changing_team(actor, team) as change:
        if team.memberships.filter(user__email=email).exists():
            raise WrongState(f"{email} is already in {team}.")
        team.invitations.filter(email=email).delete()
        invitation = team.invitations.create(
            email=email, role=role, expires_at=timezone.now() + LASTS, invited_by=actor.user
        )
        queue_emails(
            Email.Kind.INVITATION,
            [email],
            occasion=occasion_of(invitation),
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


def accept_invitation(
    key: str, *, signed_in: User | None = None, name: str = "", password: str | None = ""
) -> User:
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


@dataclass(frozen=True, kw_only=True)
class Connection:
    model: str
    review_model: str = ""
    url: str = ""
    context: int | None = None
    effort: str = ""
    key: str = field(default="", repr=False)
    """Empty keeps the stored key, which is never sent to another provider or server."""


def connect_model(actor: Actor, given: Connection) -> None:
    model = one_line("The model", given.model, limit=200)
    review_model = one_line("The review model", given.review_model, limit=200, required=False)
    url = one_line("The address", given.url, limit=500, required=False)
    settings = ModelSettings(
        model=model,
        url=url,
        key=given.key.strip(),
        context=given.context,
        effort=given.effort,
        stored=IN_SETTINGS,
    )
    if review_model and review_model.partition(":")[0] != settings.provider:
        raise BadInput(
            "The review model shares the key, so it must be of the same provider. For another, use the environment."
        )
    if review_model:
        ModelSettings(model=review_model, url=url, variable="PLANNER_REVIEW_MODEL", stored=IN_SETTINGS)
    with changing_account(actor, _superuser(actor)) as change:
        key = _encrypted_key(settings)
        shown = {
            "model": model,
            "review_model": review_model,
            "url": url,
            "context": given.context,
            "effort": given.effort,
        }
        ModelConnection.objects.update_or_create(pk=1, defaults=shown | {"encrypted_key": key})
        change.record(EventType.MODEL_CONNECTED, model, after=shown | {"new_key": bool(settings.key)})


def disconnect_model(actor: Actor) -> None:
    with changing_account(actor, _superuser(actor)) as change:
        change.nothing_changed()
        if connection := ModelConnection.objects.first():
            change.record(EventType.MODEL_DISCONNECTED, connection.model)
            connection.delete()


def try_connection(actor: Actor) -> str:
    """Asks each model in force one small question. Returns a sentence, or raises ModelUnavailable with the cause."""
    _superuser(actor)
    models = [settings for settings in (configured_model(), configured_review_model()) if settings]
    if not models:
        raise BadInput("No model is connected. Connect one first.")
    return " ".join(try_model(settings) for settings in models)


def _encrypted_key(settings: ModelSettings) -> str:
    if settings.key:
        return ModelConnection.cipher().encrypt(settings.key.encode()).decode()
    old = ModelConnection.objects.exclude(encrypted_key="").first()
    if old is None or settings.provider == "agent":
        return ""
    if _recipient(ModelSettings(model=old.model, url=old.url)) != _recipient(settings):
        raise BadInput(
            "The stored key is not sent to another provider, scheme, host or port. Enter the key again. "
            "If this model needs none, disconnect the old one first."
        )
    return old.encrypted_key


def _recipient(settings: ModelSettings) -> tuple[object, ...]:
    address = urlsplit(settings.url or PROVIDERS[settings.provider].url)
    port = address.port or {"http": 80, "https": 443}.get(address.scheme)
    return settings.provider, address.scheme, address.hostname, port


def _superuser(actor: Actor) -> User:
    require_whole_account(actor)
    if not (actor.user and actor.user.is_superuser):
        raise NotAllowed("Only an administrator of this site can connect a model.")
    return actor.user
