"""Looks up the links that set up an account or join a team, and the emails that a person may read."""

from typing import NamedTuple

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.conf import settings
from django.core.signing import BadSignature, Signer
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from plans.errors import NotFound
from plans.models import Email, Invitation, Role, Team, User
from plans.queries.access import Actor, require_role, require_whole_account, visible_teams

_INVITATIONS = Signer(salt="invitation", sep=".")


def absolute(path: str) -> str:
    return f"{settings.BASE_URL}{path}"


def first_start_link() -> str | None:
    """The link that creates the first account. It stops working once there is one."""
    return None if User.objects.exists() else absolute(reverse("first_start", args=[_first_start_key()]))


def opens_first_start(key: str) -> bool:
    return constant_time_compare(key, _first_start_key()) and not User.objects.exists()


def set_password_link(user: User) -> str:
    parts = {"uidb36": user_pk_to_url_str(user), "key": default_token_generator.make_token(user)}
    return absolute(reverse("account_reset_password_from_key", kwargs=parts))


def invitation_link(invitation_id: int) -> str:
    return absolute(reverse("invitation", args=[_INVITATIONS.sign(str(invitation_id))]))


def open_invitations() -> QuerySet[Invitation]:
    """The invitations whose links still work."""
    return Invitation.objects.filter(expires_at__gt=timezone.now()).exclude(invited_by__is_active=False)


def occasion_of(invitation: Invitation) -> str:
    return f"invitation {invitation.pk}"


class Invited(NamedTuple):
    invitation: Invitation
    link: str
    """Empty once it no longer works."""
    email: Email | None


def invited_to(actor: Actor, team: Team) -> list[Invited]:
    """A team's invitations, with what became of each one's email."""
    require_whole_account(actor)
    require_role(actor, team.pk, Role.LEAD)
    invitations = list(team.invitations.all())
    working = set(open_invitations().filter(team=team).values_list("pk", flat=True))
    emails = {
        each.occasion: each for each in Email.objects.filter(occasion__in=map(occasion_of, invitations))
    }
    return [
        Invited(each, invitation_link(each.pk) if each.pk in working else "", emails.get(occasion_of(each)))
        for each in invitations
    ]


def invitation_with_key(key: str) -> Invitation:
    try:
        return open_invitations().select_related("team").get(pk=_INVITATIONS.unsign(key))
    except (BadSignature, Invitation.DoesNotExist):
        raise NotFound("This invitation is used up, withdrawn or too old. Ask a lead for another.") from None


def _first_start_key() -> str:
    return salted_hmac("first start", "", algorithm="sha256").hexdigest()[:32]


def readable_emails(actor: Actor) -> QuerySet[Email]:
    """The emails that a person may read. A link that grants access is shown only to those who can grant it."""
    assert actor.user is not None
    led = actor.user.memberships.filter(role=Role.LEAD).values("team")
    news = Q(kind=Email.Kind.PHASE) | Q(kind=Email.Kind.NOTICES, recipient=actor.user.email)
    readable = Q(news, team__in=visible_teams(actor)) | Q(kind=Email.Kind.INVITATION, team__in=led)
    if actor.user.is_superuser:
        readable |= Q(kind=Email.Kind.PASSWORD_RESET, status=Email.Status.KEPT)
    return Email.objects.filter(readable)
