"""What the checks find."""

from dataclasses import dataclass
from enum import StrEnum

from plans.domain.coverage import Coverage
from plans.domain.graph import Graph


class Level(StrEnum):
    ERROR = "error"
    WARNING = "warning"


@dataclass(frozen=True, slots=True)
class Problem:
    code: str
    level: Level
    message: str
    """What is wrong, and how to mend it."""
    tasks: tuple[str, ...] = ()
    elements: tuple[str, ...] = ()
    subject: str = ""
    """What a waiver names: a task's id, an element's id, a phase as `P2`, or a file's key."""
    waivable: bool = False


@dataclass(frozen=True, kw_only=True)
class Report:
    problems: tuple[Problem, ...]
    """Errors first, then warnings."""
    waived: tuple[Problem, ...]
    coverage: Coverage
    score: int
    graph: Graph
    """The graph that was checked, for its waves and longest chain."""

    @property
    def errors(self) -> tuple[Problem, ...]:
        return tuple(problem for problem in self.problems if problem.level is Level.ERROR)

    @property
    def warnings(self) -> tuple[Problem, ...]:
        return tuple(problem for problem in self.problems if problem.level is Level.WARNING)

    @property
    def ok(self) -> bool:
        return not self.errors
