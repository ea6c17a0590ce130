"""A team's receivers, which only its leads see."""

from django.db.models import QuerySet

from plans.errors import NotFound
from plans.models import Receiver, Role, Team
from plans.queries.access import Actor, require_role, require_whole_account


def receivers_of(actor: Actor, team: Team) -> QuerySet[Receiver]:
    require_whole_account(actor)
    require_role(actor, team.pk, Role.LEAD)
    return team.receivers.all()


def get_receiver(actor: Actor, team: Team, receiver_id: int) -> Receiver:
    receiver = receivers_of(actor, team).filter(pk=receiver_id).first()
    if receiver is None:
        raise NotFound(f"{team} has no such receiver. It may have been removed.")
    return receiver
