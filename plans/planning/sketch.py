"""What an engine drafts: phases, areas and tasks that know each other by key, and have no ids yet."""

from dataclasses import dataclass

from plans.domain.plan import Task


@dataclass(frozen=True, kw_only=True)
class TaskSketch:
    task: Task
    """Its `id` is a key that is unique in the whole draft, and its `depends_on` holds other keys."""
    steps: tuple[str, ...] = ()
    """The titles of its sub-tasks."""


@dataclass(frozen=True, kw_only=True)
class AreaSketch:
    """An implementation area. It becomes a group, and a constraint's `applies_to` names it by key."""

    key: str
    title: str
    tasks: tuple[TaskSketch, ...]


@dataclass(frozen=True, kw_only=True)
class PhaseSketch:
    title: str
    reason: str = ""
    exit_criteria: tuple[str, ...] = ()
    areas: tuple[AreaSketch, ...] = ()
    tests: tuple[TaskSketch, ...] = ()
    """Its T tasks. Assembly writes one where there is none."""
    validations: tuple[TaskSketch, ...] = ()
    """Its V tasks. Assembly writes one where there is none."""
