"""A plan as a value. The fields here are the fields of the `json` format."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from plans.domain import ids
from plans.domain.contracts import NO_CONTRACTS, OMITTED_IF_EMPTY, Contracts
from plans.domain.design import Element
from plans.domain.patterns import Pattern
from plans.domain.repository import Repository
from plans.domain.review import Challenge, Objection, Ruling


class Status(StrEnum):
    TODO = "todo"
    IN_PROGRESS = "in_progress"
    BLOCKED = "blocked"
    FAILED = "failed"
    DONE = "done"
    SKIPPED = "skipped"

    @property
    def settled(self) -> bool:
        """Whether tasks that wait for this one may go ahead."""
        return self in {Status.DONE, Status.SKIPPED}

    @classmethod
    def unsettled(cls) -> tuple["Status", ...]:
        return tuple(status for status in cls if not status.settled)

    @classmethod
    def started(cls) -> tuple["Status", ...]:
        """Work is under way or delivered, so the task keeps its place in the plan."""
        return cls.IN_PROGRESS, cls.DONE

    @classmethod
    def workable(cls) -> tuple["Status", ...]:
        """The task can be completed, or put on hold."""
        return cls.TODO, cls.IN_PROGRESS

    @classmethod
    def stuck(cls) -> tuple["Status", ...]:
        """Nothing happens to the task until a person retries it."""
        return cls.FAILED, cls.BLOCKED


class Origin(StrEnum):
    DESIGN = "design"
    STANDARD = "standard"
    FINDING = "finding"
    PERSON = "person"
    IMPORT = "import"


class Complexity(StrEnum):
    """Low is under about 100 lines of change, and high is over 500."""

    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"


class Engine(StrEnum):
    BUILTIN = "builtin"
    MODEL = "model"
    RELAY = "relay"


@dataclass(frozen=True, kw_only=True, slots=True)
class Task:
    """One pass of work."""

    id: str
    title: str
    objective: str = ""
    status: Status = Status.TODO
    covers: tuple[str, ...] = ()
    """The elements that this task delivers."""
    references: tuple[str, ...] = ()
    """Elements that need no work, but that its brief should quote."""
    depends_on: tuple[str, ...] = ()
    uses: tuple[str, ...] = field(default=(), metadata=OMITTED_IF_EMPTY)
    """The names of the interfaces that it builds on."""
    files: tuple[str, ...] = ()
    """The files that it writes, relative to the repository."""
    acceptance: tuple[str, ...] = ()
    """Criteria that a command or an observation can settle."""
    edge_cases: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    """The behaviours that its own tests must show."""
    gates: tuple[str, ...] = ()
    """Commands that must exit 0 before it is done. Planner never runs them."""
    owner_type: str = ""
    """The kind of builder that it needs: backend, frontend, data, qa, ops, docs."""
    complexity: Complexity = Complexity.MEDIUM
    manual: bool = False
    origin: Origin = Origin.DESIGN
    source_id: str | None = None
    """Its id in the plan that it was imported from."""
    former_ids: tuple[str, ...] = ()
    """The ids that it had before it was moved. They still lead to it."""

    @property
    def place(self) -> ids.Place:
        return ids.place_of(self.id)

    @property
    def all_ids(self) -> tuple[str, ...]:
        """The ids that it has had, ending with its present one."""
        return (*self.former_ids, self.id)

    @property
    def is_top_level(self) -> bool:
        return self.id.count(".") == 2

    @property
    def is_test(self) -> bool:
        return f".{ids.TESTS}." in self.id

    @property
    def is_validation(self) -> bool:
        return f".{ids.VALIDATION}." in self.id


def in_order(tasks: Iterable[Task]) -> tuple[Task, ...]:
    """Sorts tasks into reading order: by phase and group, with each sub-task after its parent."""
    return tuple(sorted(tasks, key=lambda task: task.place.order))


@dataclass(frozen=True, kw_only=True, slots=True)
class Interface:
    """Something that one task makes and others use: a type, a signature, a route, a table or a setting."""

    name: str
    definition: str = ""
    """Its exact shape."""
    made_by: str = ""
    """The id of the task that makes it."""
    assumed: bool = False
    """Whether the plan chose this shape, which the design leaves open."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Group:
    id: str
    title: str = ""


def groups_in_order(groups: Iterable[Group]) -> tuple[Group, ...]:
    """Sorts the groups of one phase: the numbered ones, then T, V and F."""
    return tuple(sorted(groups, key=lambda group: ids.group_order(group.id.partition(".")[2])))


@dataclass(frozen=True, kw_only=True, slots=True)
class Phase:
    number: int
    title: str = ""
    reason: str = ""
    """Why these tasks belong together, and come here."""
    exit_criteria: tuple[str, ...] = ()
    groups: tuple[Group, ...] = ()
    """Every group that holds a task, T, V and F included."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Overview:
    """The page that a lead reads first."""

    scope: tuple[str, ...] = ()
    non_goals: tuple[str, ...] = ()
    architecture: str = ""
    decisions: tuple[str, ...] = ()
    risks: tuple[str, ...] = ()
    stack: tuple[str, ...] = ()
    test_command: str = ""


class Category(StrEnum):
    SCOPE = "scope"
    TECHNOLOGY = "technology"
    INTERFACES = "interfaces"
    QUALITY = "quality"
    ORDER = "order"


@dataclass(frozen=True, kw_only=True, slots=True)
class Question:
    """Something that the design leaves open, and what the plan assumes meanwhile."""

    id: str
    text: str
    category: Category = Category.SCOPE
    assumption: str = ""
    blocking: bool = False
    """Whether approval must wait for an answer."""
    answer: str = ""
    """What a person said. Accepting the assumption copies it here."""
    worked_in: str = ""
    """The answer that its tasks were last brought in line with. Until there is one, they follow the assumption."""
    elements: tuple[str, ...] = ()
    """The passages that it is about. It touches the tasks that cite them."""

    @property
    def followed(self) -> str:
        """The answer or the assumption that its tasks currently follow."""
        return self.worked_in or self.assumption

    @property
    def awaits_work(self) -> bool:
        """Whether it has an answer that is not worked into its tasks yet."""
        return bool(self.answer.strip()) and self.answer.split() != self.followed.split()


@dataclass(frozen=True, kw_only=True, slots=True)
class Waiver:
    """A lead's decision to live with one waivable error."""

    code: str
    subject: str
    """The `subject` of the problem: a task, an element, a phase or a file."""
    reason: str
    by: str = ""


@dataclass(frozen=True, kw_only=True, slots=True)
class Checkpoint:
    """When a task was completed, and in which commit."""

    task: str
    commit: str = ""
    at: str = ""
    """In ISO 8601."""
    verified: bool = field(default=False, metadata=OMITTED_IF_EMPTY)
    """Whether its gates were seen to pass at that commit."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    title: str = ""
    goal: str = ""
    engine: Engine | None = None
    """What drafted it. None for a plan that came from elsewhere."""
    model: str = ""
    fallbacks: tuple[str, ...] = ()
    """Each step where a model's answer was unusable and rules stood in."""
    branch: str = ""
    date: str = ""
    """The day on which it was first drafted, as YYYY-MM-DD."""
    documents: tuple[str, ...] = ()
    overview: Overview = Overview()
    questions: tuple[Question, ...] = ()
    objections: tuple[Objection, ...] = ()
    challenge: Challenge | None = None
    waivers: tuple[Waiver, ...] = ()
    retired_ids: tuple[str, ...] = ()
    """The ids of removed tasks. They are never given again."""
    blueprint: bool = False
    """Whether it must also pass the blueprint's checks."""
    contracts: Contracts = NO_CONTRACTS
    checkpoints: tuple[Checkpoint, ...] = ()
    """Progress, like a task's status: no diff shows it, and no draft changes it."""
    patterns: tuple[Pattern, ...] = ()
    """Those of the team's patterns that matched. A brief quotes the ones that concern its task."""
    repository: Repository | None = None
    elements: tuple[Element, ...] = ()
    interfaces: tuple[Interface, ...] = field(default=(), metadata=OMITTED_IF_EMPTY)
    phases: tuple[Phase, ...] = ()
    tasks: tuple[Task, ...] = ()
    """One flat list, with each sub-task after its parent."""

    @cached_property
    def tasks_by_id(self) -> Mapping[str, Task]:
        return {task.id: task for task in self.tasks}

    @cached_property
    def tasks_by_any_id(self) -> Mapping[str, Task]:
        """As `tasks_by_id`, but a task is also found by its former ids."""
        return {id_: task for task in self.tasks for id_ in task.all_ids}

    @cached_property
    def elements_by_id(self) -> Mapping[str, Element]:
        return {element.id: element for element in self.elements}

    @cached_property
    def interfaces_by_name(self) -> Mapping[str, Interface]:
        return {interface.name: interface for interface in self.interfaces}

    @cached_property
    def top_level_tasks(self) -> Sequence[Task]:
        return [task for task in self.tasks if task.is_top_level]

    @cached_property
    def standard_phases(self) -> frozenset[int]:
        """The numbers of the last phases, if they hold only standard tasks. These need no T or V task."""
        work = [task for task in self.top_level_tasks if task.is_test or task.place.group.isdecimal()]
        feature = [task.place.phase for task in work if task.is_test or task.origin is not Origin.STANDARD]
        last = max(feature, default=None)
        return frozenset(task.place.phase for task in work if last is not None and task.place.phase > last)

    @property
    def open_objections(self) -> Sequence[Objection]:
        return [objection for objection in self.objections if objection.verdict is Ruling.OPEN]

    @property
    def blocking_questions(self) -> Sequence[Question]:
        """The unanswered questions that hold up approval."""
        return [question for question in self.questions if question.blocking and not question.answer]

    def subtasks_of(self, task: Task) -> Sequence[Task]:
        """The sub-tasks of a top-level task, at any depth."""
        return self._subtasks.get(task.id, ())

    @cached_property
    def _subtasks(self) -> Mapping[str, Sequence[Task]]:
        found = defaultdict(list)
        for task in self.tasks:
            if not task.is_top_level:
                found[task.place.top_id].append(task)
        return found
