"""The facts that every check is given, and the problems that checks report."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from plans.domain.coverage import Coverage, uncovered
from plans.domain.design import Element
from plans.domain.graph import Graph
from plans.domain.ownership import parts_of
from plans.domain.paths import file_key, is_exempt
from plans.domain.plan import Plan, Status, Task


class Fault(NamedTuple):
    """A problem, before the table of checks gives it a code and a level."""

    subject: str
    message: str
    tasks: tuple[str, ...] = ()
    elements: tuple[str, ...] = ()
    imported: bool = False
    """Whether it came with an imported plan, and so only warns."""


@dataclass(frozen=True, slots=True)
class TaskWithSubtasks:
    """A top-level task, taken together with its sub-tasks."""

    task: Task
    parts: Sequence[Task]
    """The task, then its sub-tasks that are not skipped."""
    files: Mapping[str, str]
    """Each file's key, and the file as it is written."""
    covers: tuple[str, ...]


class Survey:
    """A plan, and the facts about it that several checks need."""

    def __init__(self, plan: Plan, exempt_files: Sequence[str]) -> None:
        self.plan = plan
        self.graph = Graph(plan)
        self._exempt_files = tuple(exempt_files)

    @cached_property
    def work(self) -> Sequence[TaskWithSubtasks]:
        return [self._work_of(task) for task in self.plan.top_level_tasks]

    @cached_property
    def open_work(self) -> Sequence[TaskWithSubtasks]:
        """The tasks that are not finished. Finished work is never rewritten, so it is not checked."""
        return [work for work in self.work if not work.task.status.settled]

    @cached_property
    def uncovered(self) -> Sequence[Element]:
        return uncovered(self.plan)

    @cached_property
    def contested_files(self) -> Mapping[str, Sequence[TaskWithSubtasks]]:
        """The files that are not exempt and have several writers, by key."""
        writers = defaultdict(list)
        for work in self.work:
            if work.task.status is not Status.SKIPPED:
                for key in work.files:
                    writers[key].append(work)
        return {
            key: found
            for key, found in writers.items()
            if len(found) > 1 and not is_exempt(key, self._exempt_files)
        }

    def _work_of(self, task: Task) -> TaskWithSubtasks:
        parts = parts_of(self.plan, task)
        files = {file_key(path): path for part in parts for path in part.files}
        covers = tuple(dict.fromkeys(element for part in parts for element in part.covers))
        return TaskWithSubtasks(task, parts, files, covers)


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
