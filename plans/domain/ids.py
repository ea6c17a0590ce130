"""Task ids. An id gives a task's place: P1.2.3.1 is phase 1, group 2, task 3, sub-task 1."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

TESTS = "T"
VALIDATION = "V"
FIXES = "F"
STANDARD_GROUPS = {TESTS: "Tests", VALIDATION: "Validation", FIXES: "Fixes (from reviewer findings)"}

_NUMBER = r"(?:0|[1-9][0-9]{0,5})"
GROUP_ID = re.compile(rf"P({_NUMBER})\.({_NUMBER}|[TVF])")
TASK_ID = re.compile(rf"{GROUP_ID.pattern}((?:\.{_NUMBER}){{1,8}})")


class Place(NamedTuple):
    phase: int
    group: str
    """A number, or T, V or F."""
    path: tuple[int, ...]
    """The task's number in its group, then one more number for each level of sub-task."""

    @property
    def id(self) -> str:
        return ".".join([self.group_id, *map(str, self.path)])

    @property
    def group_id(self) -> str:
        return f"P{self.phase}.{self.group}"

    @property
    def parent_id(self) -> str | None:
        return self._replace(path=self.path[:-1]).id if len(self.path) > 1 else None

    @property
    def top_id(self) -> str:
        """The id of the top-level task that this one goes with: its own, unless it is a sub-task."""
        return f"{self.group_id}.{self.path[0]}"

    @property
    def order(self) -> tuple[int, ...]:
        """Sorts tasks as they are read: numbered groups, then tests, validation and fixes."""
        return (self.phase, group_order(self.group), *self.path)


def group_order(group: str) -> int:
    return int(group) if group.isdecimal() else 1_000_000 + list(STANDARD_GROUPS).index(group)


@lru_cache(maxsize=65_536)
def place_of(task_id: str) -> Place:
    match = TASK_ID.fullmatch(task_id)
    if not match:
        raise ValueError(f"{task_id!r} is no task id. Ids look like P1.2.3, P1.2.3.1 or P1.T.1.")
    phase, group, path = match.groups()
    return Place(int(phase), group, tuple(map(int, path[1:].split("."))))


def next_label(prefix: str, used: Iterable[str]) -> str:
    """The id of the next question (`Q`) or objection (`O`)."""
    numbers = (re.fullmatch(rf"{prefix}([0-9]{{1,9}})", id_) for id_ in used)
    return f"{prefix}{max((int(found[1]) for found in numbers if found), default=0) + 1}"
