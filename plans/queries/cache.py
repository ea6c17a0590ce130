"""Caches the results that take the whole plan to work out, until an event bears on them. For pages only."""

from collections.abc import Callable, Collection
from typing import Protocol, TypeVar

from django.core.cache import caches
from django.db.models import Model

from plans.domain.ids import place_of
from plans.models import Project
from plans.queries.edits import WORK_AND_TALK


class Watching(Protocol):
    @property
    def watched(self) -> Collection[str]:
        """The ids of the top-level tasks whose progress could change it."""


Result = TypeVar("Result", bound=Watching)


def cached(work_out: Callable[..., Result], project: Project, *arguments: Model | int | None) -> Result:
    """Calls `work_out(project, *arguments)`, unless the events since the last call leave its result standing."""
    ids = [each.pk if isinstance(each, Model) else each for each in arguments]
    # The time tells apart two projects that were given one id.
    key = ":".join(map(str, [work_out.__name__, project.pk, project.created_at.timestamp(), *ids]))
    result: Result | None
    seen, result = caches["pages"].get(key, (0, None))
    if result is None or _has_changed(project, seen, result.watched):
        newest = project.chain.length
        # Read again, so that the row is no older than the newest event.
        result = work_out(Project.objects.get(pk=project.pk), *arguments)
        caches["pages"].set(key, (newest, result))
    return result


def _has_changed(project: Project, seen: int, watched: Collection[str]) -> bool:
    since = project.chain.events.filter(number__gt=seen)
    return any(
        action not in WORK_AND_TALK or place_of(target).top_id in watched
        for action, target in since.values_list("action", "target")
    )
