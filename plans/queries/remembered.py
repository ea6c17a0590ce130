"""Answers that take the whole plan to work out, kept in this process until the project changes."""

from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from plans.models import Project

Parameters = ParamSpec("Parameters")
Answer = TypeVar("Answer")

_KEPT = 2  # One may hold two whole plans.


def until_changed(
    work_out: Callable[Concatenate[Project, Parameters], Answer],
) -> Callable[Concatenate[Project, Parameters], Answer]:
    """Every change has an event, so the newest one's hash says whether an answer still stands. For pages only."""

    @lru_cache(maxsize=_KEPT)
    def remembered(pk: int, _head: str, *arguments: Hashable) -> Answer:
        # Read again, so that the row is no older than the hash.
        return work_out(Project.objects.get(pk=pk), *arguments)  # type: ignore[call-arg,arg-type]

    @wraps(work_out)
    def answer(project: Project, /, *arguments: Any) -> Answer:
        return remembered(project.pk, project.chain.head, *arguments)

    return answer  # type: ignore[return-value]
