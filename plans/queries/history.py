from django.db.models import QuerySet

from plans.models import Chain, Event, Project


def events_of(project: Project) -> QuerySet[Event]:
    """Newest first."""
    return Event.objects.filter(chain=project.chain_id)


def first_break(chain: Chain) -> str | None:
    """Where the chain's events stop matching their hashes, or None if it is whole."""
    expected, previous = 1, ""
    # Events recorded since `chain` was read are not its to vouch for.
    for event in chain.events.filter(number__lte=chain.length).order_by("number").iterator():
        if event.number != expected:
            return f"event {expected} is missing"
        if event.previous_hash != previous or event.hash != event.seal():
            return f"event {expected} was altered"
        expected, previous = expected + 1, event.hash
    if expected <= chain.length:
        return f"event {expected} is missing"
    if previous != chain.head:
        return f"event {chain.length} was altered"
    return None
