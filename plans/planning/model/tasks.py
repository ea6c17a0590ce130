"""Tasks and interfaces as a model writes them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from pydantic import Field

from plans.domain.plan import Complexity, Interface, Origin, Task
from plans.planning.assembly import TaskSketch
from plans.planning.llm.shapes import Shape, Unreadable
from plans.text.phrases import listing


class InterfaceAnswer(Shape):
    name: str = Field(min_length=1)
    """Short, and unique in the plan: its name in the code, where it has one."""
    definition: str = Field(min_length=1)
    """Its path and exact shape, as lines of code with no fence."""
    assumed: bool = False
    """Whether you chose a part of this shape."""

    def as_interface(self) -> Interface:
        return Interface(name=self.name, definition=self.definition, assumed=self.assumed)


class TaskAnswer(Shape):
    key: str = Field(min_length=1)
    """Short, and unique in this answer."""
    title: str = Field(min_length=1)
    """What to build, starting with a verb, in under 70 characters."""
    objective: str = ""
    """What to build, and how it behaves."""
    covers: list[str] = []
    """Ids of the elements that it delivers, each written out."""
    uses: list[str] = []
    """Names of interfaces."""
    depends_on: list[str] = []
    """Keys of tasks."""
    files: list[str] = []
    """Every file that it writes, tests included, from the repository's root."""
    acceptance: list[str] = []
    """Criteria, each one case that a command or an observation can settle."""
    gates: list[str] = []
    """The command that must exit 0: usually just its own tests."""
    complexity: Complexity = Complexity.MEDIUM
    """Low is under 100 lines, and high is over 500."""
    manual: bool = False
    """Whether only a person can do it."""

    def as_task(self, id_: str, resolve: Callable[[str], str]) -> Task:
        """`resolve` gives the wider name of a key. An unknown one is kept, for the checks to report."""
        return Task(
            id=id_,
            title=" ".join(self.title.removeprefix("Manual:").split()) or self.title,
            objective=self.objective,
            covers=distinct(self.covers),
            depends_on=distinct(map(resolve, self.depends_on)),
            uses=distinct(self.uses),
            files=distinct(self.files),
            acceptance=distinct(self.acceptance),
            gates=distinct(self.gates),
            complexity=self.complexity,
            manual=self.manual or self.title.startswith("Manual:"),
        )


class WorkAnswer(TaskAnswer):
    references: list[str] = []
    """Ids of examples, decisions, schemas or other elements that its builder must read."""
    edge_cases: list[str] = []
    """Usually empty: an error or limit that the design states and no criterion has, with its outcome."""
    tests: list[str] = []
    """Usually empty: how to test it, where that is not plain from the criteria."""
    steps: list[str] = []
    """Usually empty: titles of sub-tasks, for a task with distinct stages."""
    owner_type: str = ""
    """backend, frontend, data, qa, ops or docs."""
    routine: bool = False
    """True for work that no element asks for but the build needs, such as set-up or a shared interface."""

    def as_sketch(self, id_: str, resolve: Callable[[str], str], *, routine: bool = False) -> TaskSketch:
        task = replace(
            self.as_task(id_, resolve),
            references=distinct(cited for cited in self.references if cited not in self.covers),
            edge_cases=distinct(self.edge_cases),
            tests=distinct(self.tests),
            owner_type=" ".join(self.owner_type.lower().split())[:20],
            origin=Origin.STANDARD if (routine or self.routine) and not self.covers else Origin.DESIGN,
        )
        return TaskSketch(task=task, steps=distinct(" ".join(step.split()) for step in self.steps))


class DraftedTask(WorkAnswer):
    area: str = ""
    """The key of its area."""
    makes: list[str] = []
    """Names of the interfaces that it makes."""

    def area_among(self, keys: Sequence[str]) -> str:
        if self.area in keys:
            return self.area
        if len(keys) > 1:
            raise Unreadable(f"The `area` of the task `{self.key}` must be one of: {', '.join(keys)}.")
        return keys[0]


class PhaseWork(Shape):
    tasks: list[DraftedTask]
    tests: list[TaskAnswer] = []
    validations: list[TaskAnswer] = []

    def vet(self, area_keys: Sequence[str], *, closes: bool) -> None:
        vet_keys([*self.tasks, *self.tests, *self.validations])
        for task in self.tasks:
            task.area_among(area_keys)
        if closes and not (self.tests and self.validations):
            raise Unreadable("A phase needs a task in `tests` and one in `validations`.")


def vet_makers(names: Iterable[str], tasks: Iterable[DraftedTask]) -> None:
    made = {name for task in tasks for name in task.makes}
    if unmade := [f"`{name}`" for name in names if name not in made]:
        raise Unreadable(f"No task `makes` {listing(unmade)}. Give each interface to one task.")


def vet_keys(tasks: Iterable[TaskAnswer]) -> None:
    if repeated := [key for key, times in Counter(task.key for task in tasks).items() if times > 1]:
        raise Unreadable(f"Several tasks have the `key` `{repeated[0]}`. Give each its own.")


def distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, texts)))
