from django.db.models import Q, QuerySet

from plans.models import Email, Role
from plans.queries.access import Actor, visible_teams


def readable_emails(actor: Actor) -> QuerySet[Email]:
    """An email with a link that opens a door is read only by those who could open that door anyway."""
    assert actor.user is not None
    led = actor.user.memberships.filter(role=Role.LEAD).values("team")
    readable = Q(kind=Email.Kind.PHASE, team__in=visible_teams(actor)) | Q(
        kind=Email.Kind.INVITATION, team__in=led
    )
    if actor.user.is_superuser:
        readable |= Q(kind=Email.Kind.PASSWORD_RESET, status=Email.Status.KEPT)
    return Email.objects.filter(readable)
