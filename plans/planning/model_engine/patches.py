"""The changes that a model may propose to a plan with ids. No field reaches a waiver, a status or approval."""

from enum import StrEnum

from pydantic import Field

from plans.domain.design import Kind
from plans.planning.model_engine.tasks import WorkAnswer
from plans.planning.shapes import Shape


class NewTask(WorkAnswer):
    group: str = ""
    """The id of its group, such as `P1.2` or `P1.T`. A split's parts need none."""


class ListField(StrEnum):
    COVERS = "covers"
    REFERENCES = "references"
    DEPENDS_ON = "depends_on"
    FILES = "files"
    ACCEPTANCE = "acceptance"
    EDGE_CASES = "edge_cases"
    TESTS = "tests"
    GATES = "gates"


class Change(Shape):
    task: str
    """Its id. Each other field is null to leave it, or its whole new value."""
    title: str | None = None
    objective: str | None = None
    covers: list[str] | None = None
    references: list[str] | None = None
    depends_on: list[str] | None = None
    files: list[str] | None = None
    acceptance: list[str] | None = None
    edge_cases: list[str] | None = None
    tests: list[str] | None = None
    gates: list[str] | None = None
    routine: bool | None = None


class Addition(Shape):
    task: str
    field: ListField
    items: list[str]


class Split(Shape):
    task: str
    parts: list[NewTask] = Field(min_length=2)
    """They replace it, and wait for what it waited for. The first keeps its id and its sub-tasks."""


class Move(Shape):
    task: str
    group: str


class Patch(Shape):
    add: list[NewTask] = []
    """Dependencies, throughout, are task ids or the keys of new tasks."""
    change: list[Change] = []
    append: list[Addition] = []
    split: list[Split] = []
    move: list[Move] = []
    remove: list[str] = []
    """Ids of tasks."""
    risks: list[str] = []
    """New lines for the plan's overview."""

    @property
    def named_tasks(self) -> list[str]:
        """The tasks of the plan that it sets out to alter."""
        edits: list[Change | Addition | Move] = [*self.change, *self.append, *self.move]
        keys = {new.key for new in self.new_tasks}
        named = [id_ for id_ in [*(edit.task for edit in edits), *self.remove] if id_ not in keys]
        return [*named, *(split.task for split in self.split)]

    @property
    def new_tasks(self) -> list[NewTask]:
        return [*self.add, *(part for split in self.split for part in split.parts)]


class Demotion(Shape):
    element: str
    kind: Kind
    """A `constraint` will bind every task."""
    reason: str


class Mend(Patch):
    """Only fill may reclass an element, and it lists each case for the lead."""

    reclass: list[Demotion] = []
