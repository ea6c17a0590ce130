"""An account's identity at the provider, and its second factor. Their tables are django-allauth's."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.db import transaction

from plans.actions.accounts import accept_invitation, clean_email
from plans.actions.changes import changing_account
from plans.errors import NotAllowed, NotFound, WrongState
from plans.models import EventType, User
from plans.queries.access import OPERATOR, Actor
from plans.queries.sign_in import identity_of, second_factor_of


@dataclass(frozen=True, kw_only=True)
class Identity:
    """Who the provider says that someone is."""

    issuer: str
    subject: str
    email: str
    verified: bool
    name: str


def link_identity(user: User, identity: Identity) -> SocialAccount:
    """Lets the identity open the account. The caller has seen that one person holds both.

    Planner does not verify its own accounts' addresses, so the provider must vouch for this one. Otherwise whoever
    registered another's address could link their own identity, and keep a way in after its owner reset the password.
    """
    if identity.email != user.email:
        raise NotAllowed(
            f"The provider knows you as {identity.email or 'someone with no email address'}, and not as "
            f"{user.email}. Sign in there with that address, or use a password here."
        )
    if not identity.verified:
        raise NotAllowed(
            f"The provider does not say that it has verified {user.email}. Verify the address there, or use a "
            "password here."
        )
    with changing_account(Actor.person(user), user) as change:
        if (linked := identity_of(user)) and linked.uid != identity.subject:
            raise WrongState("Your account is linked to another identity at this provider. Unlink it first.")
        linked, is_new = SocialAccount.objects.get_or_create(
            provider=identity.issuer, uid=identity.subject, defaults={"user": user}
        )
        if linked.user != user:
            raise WrongState("That identity is linked to another account. Unlink it there first.")
        if is_new:
            change.record(EventType.IDENTITY_LINKED, user.email, after=_described(linked))
        change.nothing_changed()
    return linked


def unlink_identity(user: User) -> None:
    with changing_account(Actor.person(user), user) as change:
        linked = identity_of(user)
        if linked is None:
            raise NotFound("Your account is linked to no identity. It may be unlinked already.")
        if not user.has_usable_password():
            raise WrongState("That is your only way to sign in. Set a password first.")
        change.record(EventType.IDENTITY_UNLINKED, user.email, before=_described(linked))
        linked.delete()


@transaction.atomic
def accept_invitation_as(identity: Identity, key: str) -> SocialAccount:
    """Makes the invited account with no password. If the identity cannot be linked, the invitation stays open."""
    return link_identity(accept_invitation(key, name=identity.name, password=None), identity)


def _described(linked: SocialAccount) -> dict[str, str]:
    return {"issuer": linked.provider, "subject": linked.uid}


@contextmanager
def changing_second_factor(user: User, event: EventType) -> Iterator[None]:
    """django-allauth makes the change inside this block, so it is committed together with its event."""
    with changing_account(Actor.person(user), user) as change:
        is_on = second_factor_of(user) is not None
        if is_on == (event == EventType.SECOND_FACTOR_ADDED):
            raise WrongState(f"Your second factor is already {'on' if is_on else 'off'}.")
        yield
        change.record(event, user.email)


def reset_second_factor(email: str) -> User:
    """For someone who has lost their authenticator and their recovery codes."""
    user = User.objects.filter(email=clean_email(email)).first()
    if user is None:
        raise NotFound(f"There is no account for {email}.")
    with changing_account(OPERATOR, user) as change:
        if second_factor_of(user) is None:
            raise WrongState(f"{user.email} has no second factor.")
        Authenticator.objects.filter(user=user).delete()
        change.record(EventType.SECOND_FACTOR_REMOVED, user.email)
    return user
