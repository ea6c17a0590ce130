"""Turns a burst of a project's notices into one email for each person, and posts for the team's receivers."""

import logging
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Max, Min, Q
from django.utils import timezone

from plans.actions.changes import changing_project
from plans.actions.outbox import queue_emails
from plans.models import Email, Notice, Post, Project, Receiver
from plans.queries.access import PLANNER
from plans.queries.notices import Audience, Facts, news_of

logger = logging.getLogger(__name__)

MOST_LISTED = 50
MOST_PAUSES = 6


def gather_notices() -> None:
    """A burst is over after a pause with no notice. One that goes on is cut after the length of a few pauses."""
    now, pause = timezone.now(), timedelta(seconds=settings.NOTICE_SECONDS)
    bursts = Notice.objects.values("project").annotate(first=Min("created_at"), last=Max("created_at"))
    over = bursts.filter(Q(last__lte=now - pause) | Q(first__lte=now - pause * MOST_PAUSES))
    for project in Project.objects.filter(pk__in=over.values("project")).select_related("team", "chain"):
        try:
            _gather(project)
        except Exception:  # Or a fault in one project would silence all that come after it.
            logger.exception("The notices of %s could not be gathered, and will be tried again", project.slug)


def _gather(project: Project) -> None:
    """A burst may hold thousands of events, so it is read before the project is locked."""
    numbers = list(project.notices.values_list("number", flat=True))
    if not numbers:
        return
    audience, last = Audience(project), max(numbers)
    news = news_of(audience, numbers)
    facts = [each.facts for each in news]
    emails = {user.email: [each.facts for each in news if each.is_for(user)] for user in audience.members}
    with changing_project(PLANNER, project) as change:
        change.nothing_changed()
        read = project.notices.filter(number__lte=last)
        if read.count() != len(numbers):  # Another sweeper got there first.
            return
        read.delete()
        for recipient, theirs in emails.items():
            if theirs:
                shared = {"occasion": f"project {project.pk}, event {last}", **_message(project, theirs)}
                queue_emails(Email.Kind.NOTICES, [recipient], team=project.team, project=project, **shared)
        if facts:
            _queue_posts(project, facts)


def _queue_posts(project: Project, facts: Sequence[Facts]) -> None:
    """A channel is sent the burst as one message. A program is sent each notice by itself."""
    for receiver in project.team.receivers.select_for_update():
        parts = [facts] if receiver.kind == Receiver.Kind.SLACK else [[each] for each in facts]
        Post.objects.bulk_create(
            Post(receiver=receiver, project=project, status=Post.Status.QUEUED, **_message(project, part))
            for part in parts
        )


def _message(project: Project, facts: Sequence[Facts]) -> dict[str, Any]:
    rest = f", and {len(facts) - 1:,} more" if facts[1:] else ""
    return {
        "subject": f"{project.name}: {facts[0]['headline']}{rest}",
        "facts": {
            "project": {"name": project.name, "slug": project.slug},
            "notices": facts[:MOST_LISTED],
            "more": len(facts[MOST_LISTED:]),
        },
    }
