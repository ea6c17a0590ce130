"""Answers that take the whole plan to work out, kept in this process until something happens that bears on them."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field
from functools import lru_cache, wraps
from threading import Lock
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from plans.domain.ids import place_of
from plans.models import EventType, Project

_KEPT = 4  # One may hold two whole plans.
_TALK = {EventType.TASK_COMMENTED, EventType.TASK_ASSIGNED}
_PROGRESS = {
    EventType.TASK_CLAIMED,
    EventType.TASK_RELEASED,
    EventType.CLAIM_EXPIRED,
    EventType.TASK_COMPLETED,
    EventType.TASK_FAILED,
    EventType.TASK_RETRIED,
    EventType.TASK_BLOCKED,
}


class Watching(Protocol):
    @property
    def watched(self) -> Collection[str]:
        """The ids of the top-level tasks whose progress could change it."""


Parameters = ParamSpec("Parameters")
Answer = TypeVar("Answer", bound=Watching)


@dataclass
class _Memory:
    answer: Watching | None = None
    seen: int = 0
    """The number of the newest event that the answer takes into account."""
    lock: Lock = field(default_factory=Lock)


def remembered(
    work_out: Callable[Concatenate[Project, Parameters], Answer],
) -> Callable[Concatenate[Project, Parameters], Answer]:
    """Every change has an event, so those since an answer say whether it still stands. For pages only."""

    @lru_cache(maxsize=_KEPT)
    def memory_of(*_key: Hashable) -> _Memory:
        return _Memory()

    @wraps(work_out)
    def answer(project: Project, /, *arguments: Any) -> Watching:
        # The time tells apart two projects that were given one id.
        memory, newest = memory_of(project.pk, project.created_at, *arguments), project.chain.length
        with memory.lock:
            if memory.answer is None or _has_changed(project, memory.seen, memory.answer.watched):
                # Read again, so that the row is no older than the newest event.
                memory.answer = work_out(Project.objects.get(pk=project.pk), *arguments)  # type: ignore[call-arg]
            memory.seen = newest
            return memory.answer

    return answer  # type: ignore[return-value]


def _has_changed(project: Project, seen: int, watched: Collection[str]) -> bool:
    since = project.chain.events.filter(number__gt=seen).exclude(action__in=_TALK)
    return any(
        action not in _PROGRESS or place_of(target).top_id in watched
        for action, target in since.values_list("action", "target")
    )
