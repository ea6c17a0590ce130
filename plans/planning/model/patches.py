"""The patches that a model may propose to a plan, and how they are applied.

A patch has no way to change a waiver, a status or an approval.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from pydantic import Field

from plans.domain import edits, ids, task_fields
from plans.domain.checks import Problem, Report, check
from plans.domain.design import Kind
from plans.domain.edits import new_unwaivable
from plans.domain.edits.relabelling import with_tasks
from plans.domain.edits.state import finished_ids, open_task
from plans.domain.plan import Interface, Origin, Plan, Status, Task
from plans.errors import PlannerError
from plans.planning.llm.shapes import Shape, Unreadable
from plans.planning.model.ordering import waiting_for_makers
from plans.planning.model.tasks import WorkAnswer, distinct, vet_keys

_REWRITTEN_IN_A_SPLIT = (*task_fields.SENTENCES, "gates")

# Sound changes raise these too often for them to be held against one.
_TOLERATED = {"shared-file", "weak-link", "stale-review"}


ListField = StrEnum("ListField", task_fields.LISTS)  # type: ignore[misc]


class NewTask(WorkAnswer):
    group: str = ""
    """The id of its group, such as `P1.2` or `P1.T`. A split's parts need none."""


class Change(Shape):
    task: str
    """Its id. Each other field is null to leave it, or its whole new value."""
    title: str | None = None
    objective: str | None = None
    covers: list[str] | None = None
    references: list[str] | None = None
    depends_on: list[str] | None = None
    uses: list[str] | None = None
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


class InterfaceChange(Shape):
    name: str = Field(min_length=1)
    """A new name adds an interface. For one that exists, each other field is null to leave it."""
    definition: str | None = None
    """Its whole path and shape, as lines of code with no fence."""
    made_by: str | None = None
    """The id or key of the task that makes it."""
    assumed: bool | None = None
    """Whether the plan chose a part of this shape."""


class Patch(Shape):
    add: list[NewTask] = []
    """Dependencies, throughout, are task ids or the keys of new tasks."""
    change: list[Change] = []
    append: list[Addition] = []
    split: list[Split] = []
    move: list[Move] = []
    remove: list[str] = []
    """Ids of tasks."""
    interfaces: list[InterfaceChange] = []
    remove_interfaces: list[str] = []
    """Their names."""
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


@dataclass(frozen=True, kw_only=True)
class Patched:
    """A plan part of the way through the patches of one answer."""

    seen: Plan
    """The plan as the model was shown it."""
    plan: Plan
    keys: Mapping[str, str] = field(default_factory=dict)
    """The id that each new task was given."""

    def after(self, patch: Patch) -> "Patched":
        vet_keys(patch.new_tasks)
        editor = _Editor(self.seen, self.plan, dict(self.keys), _state_of(self.plan))
        try:
            editor.apply(patch)
        except PlannerError as error:
            raise Unreadable(str(error)) from None
        if editor.plan != self.plan:
            _refuse_harm(self.plan, editor.plan)
        return replace(self, plan=editor.plan, keys=editor.keys)


class Harmful(Unreadable):
    """A patch that makes sense, and would leave the plan worse."""


def mended(plan: Plan, patch: Patch) -> Plan:
    """Applies a patch. Raises Unreadable if it is invalid, and its subclass Harmful if it makes the plan worse."""
    return Patched(seen=plan, plan=plan).after(patch).plan


def _state_of(plan: Plan) -> edits.BuildState:
    """Infers the build's state from the statuses, so that new work does not go into a finished phase."""
    begun = {task.place.phase for task in plan.top_level_tasks if task.status is Status.DONE}
    unfinished = {t.place.phase for t in plan.top_level_tasks if not t.status.settled and not t.manual}
    return edits.BuildState(complete=frozenset(begun - unfinished), active=min(unfinished, default=None))


@dataclass
class _Editor:
    seen: Plan
    plan: Plan
    keys: dict[str, str]
    state: edits.BuildState

    def apply(self, patch: Patch) -> None:
        held = {task.place.group_id for task in self.plan.tasks}
        before = self.plan
        self._create(patch)
        # Before any task is removed, so that an interface can outlive its first maker.
        for interface in patch.interfaces:
            self._define(interface)
        self._alter(patch)
        self._forget(patch.remove_interfaces)
        self._tidy(held)
        self.plan = waiting_for_makers(self.plan, before)
        for demotion in patch.reclass if isinstance(patch, Mend) else ():
            self._reclass(demotion)
        if patch.risks:
            overview = replace(self.plan.overview, risks=distinct([*self.plan.overview.risks, *patch.risks]))
            self.plan = replace(self.plan, overview=overview)

    def _create(self, patch: Patch) -> None:
        for new in patch.add:
            self._add(new)
        for split in patch.split:
            self._split(split)
        # Only now does every key have its id.
        for new in patch.new_tasks:
            self._append(new.key, "depends_on", new.depends_on)
            for step in distinct(new.steps):
                self.plan, _ = edits.add_task(self.plan, self.keys[new.key], Task(id="", title=step))

    def _alter(self, patch: Patch) -> None:
        for change in patch.change:
            self._change(change)
        for addition in patch.append:
            self._append(addition.task, addition.field, addition.items)
        for move in patch.move:
            self.plan, _ = edits.move_task(
                self.plan, self._open(move.task).id, self._group(move.group), self.state
            )
        for task_id in distinct(self._open(named).id for named in patch.remove):
            if task_id in self.plan.tasks_by_id:  # It may have gone with its parent.
                self.plan = edits.remove_task(self.plan, task_id, self.state)

    def _define(self, change: InterfaceChange) -> None:
        old = self.plan.interfaces_by_name.get(change.name)
        if old is None and not (change.definition and change.made_by):
            raise Unreadable(f"The new interface `{change.name}` needs a `definition` and a `made_by`.")
        old = old or Interface(name=change.name)
        new = replace(
            old,
            definition=change.definition or old.definition,
            made_by=self._open(change.made_by).id if change.made_by else old.made_by,
            assumed=old.assumed if change.assumed is None else change.assumed,
        )
        if new != old and old.made_by == new.made_by in finished_ids(self.plan):
            raise Unreadable(
                f"`{old.name}` is built, by {old.made_by}. Name an open task that will change it."
            )
        interfaces = {**self.plan.interfaces_by_name, new.name: new}
        self.plan = replace(self.plan, interfaces=tuple(interfaces.values()))

    def _forget(self, names: Sequence[str]) -> None:
        for task in self.plan.tasks:
            if used := [name for name in task.uses if name in names]:
                raise Unreadable(f"{task.id} still uses `{used[0]}`, so it cannot be removed.")
        self.plan = replace(
            self.plan, interfaces=tuple(i for i in self.plan.interfaces if i.name not in names)
        )

    def _tidy(self, held: set[str]) -> None:
        """Removes the groups that the patch emptied."""
        for group_id in sorted(held - {task.place.group_id for task in self.plan.tasks}):
            if any(group.id == group_id for phase in self.plan.phases for group in phase.groups):
                self.plan = edits.remove_group(self.plan, group_id)

    def _add(self, new: NewTask) -> None:
        task = _unlinked(new, routine=new.group.endswith((ids.TESTS, ids.VALIDATION)))
        self.plan, self.keys[new.key] = edits.add_task(self.plan, self._group(new.group), task, self.state)

    def _split(self, split: Split) -> None:
        whole, parts = self._open(split.task), [_unlinked(part) for part in split.parts]
        # The first part inherits what no part takes, and must not be held to criteria that were reworded.
        rewritten: dict[str, Any] = {
            name: () for name in _REWRITTEN_IN_A_SPLIT if any(getattr(part, name) for part in parts)
        }
        plan = with_tasks(self.plan, [replace(whole, **rewritten)])
        self.plan, part_ids = edits.split_task(plan, whole.id, parts, self.state)
        self.keys.update(zip((part.key for part in split.parts), part_ids, strict=True))

    def _change(self, change: Change) -> None:
        task = self._open(change.task)
        lists: dict[str, Any] = {
            name: self._rewritten(task, name, given)
            for name in task_fields.LISTS
            if (given := getattr(change, name)) is not None
        }
        changed = replace(
            task,
            title=" ".join((change.title or task.title).split()),
            objective=change.objective or task.objective,
            origin=Origin.STANDARD if change.routine and task.origin is Origin.DESIGN else task.origin,
            **lists,
        )
        self.plan = with_tasks(self.plan, [changed])

    def _rewritten(self, task: Task, name: str, given: Sequence[str]) -> tuple[str, ...]:
        """The new value of a list. Items that earlier patches in the same answer added are kept."""
        shown = (self.seen.tasks_by_id.get(id_) for id_ in (task.id, *task.former_ids))
        seen = self._items(name, getattr(next(filter(None, shown), task), name))
        return self._items(name, [*given, *(item for item in getattr(task, name) if item not in seen)])

    def _append(self, task_id: str, name: str, items: Sequence[str]) -> None:
        task = self._open(task_id)
        longer: dict[str, Any] = {name: distinct([*getattr(task, name), *self._items(name, items)])}
        self.plan = with_tasks(self.plan, [replace(task, **longer)])

    def _reclass(self, demotion: Demotion) -> None:
        element = self.plan.elements_by_id.get(demotion.element)
        if element and element.own_id:
            raise Unreadable(f"`reclass` names `{element.id}`, which is fixed. Cover it with a task.")
        self.plan = edits.reclass_element(
            self.plan,
            demotion.element,
            kind=demotion.kind,
            applies_to="all" if demotion.kind is Kind.CONSTRAINT else None,
        )

    def _items(self, name: str, items: Iterable[str]) -> tuple[str, ...]:
        """A dependency that names nothing is kept, for the checks to refuse."""
        if name != "depends_on":
            return distinct(items)
        moved = {id_: task.id for task in self.plan.tasks for id_ in task.former_ids}
        return distinct(moved.get(id_, id_) for id_ in (self.keys.get(key, key) for key in items))

    def _open(self, named: str) -> Task:
        task = open_task(self.plan, self.keys.get(named, named))
        if task.status is Status.SKIPPED:
            raise Unreadable(f"{task.id} is skipped, and stays as it is. Add a task instead.")
        return task

    def _group(self, named: str) -> str:
        if not ids.GROUP_ID.fullmatch(named) or named.endswith(ids.FIXES):
            raise Unreadable(f"`group` is `{named}`. Name a numbered, T or V group, such as `P1.2`.")
        return named


def _unlinked(new: NewTask, *, routine: bool = False) -> Task:
    return replace(new.as_sketch(new.key, str, routine=routine).task, depends_on=())


def _refuse_harm(before: Plan, after: Plan) -> None:
    _refuse_lost_work(before, after)
    old, new = check(before), check(after)
    known = {(problem.code, problem.subject) for problem in (*old.problems, *old.waived)}
    fresh = [p for p in (*new.errors, *new.waived, *_warnings(new)) if (p.code, p.subject) not in known]
    # Neither a lost element nor a plan that cannot be run is made up for by mending something else.
    grave = [*new_unwaivable(old, new), *(p for p in fresh if p.code == "uncovered-element")]
    if grave or len(new.errors) > len(old.errors) or _weight(new) > _weight(old):
        reasons = list(dict.fromkeys(problem.message for problem in (*grave, *fresh)))
        raise Harmful(" ".join(["That makes the checks worse.", *reasons[:5]]))


def _refuse_lost_work(before: Plan, after: Plan) -> None:
    if len(before.tasks) > len(before.tasks_by_id):
        raise Harmful("Several tasks share an id, so none can be changed until a person mends that.")
    now = after.tasks_by_any_id
    finished = finished_ids(before)
    for task in before.tasks:
        kept = now.get(task.id)
        if task.id in finished and kept != task:
            raise Harmful(f"That changes {task.id}, which is done. Add a task that follows it.")
        if (kept.status if kept else Status.TODO) is not task.status:
            raise Harmful(f"That removes {task.id}, which work has begun on or rests on. Change it instead.")
        if not kept and task.origin is Origin.FINDING:
            raise Harmful(f"That removes {task.id}, which fixes a finding. Only a lead dismisses one.")


def _warnings(report: Report) -> list[Problem]:
    return [problem for problem in report.warnings if problem.code not in _TOLERATED]


def _weight(report: Report) -> tuple[int, int]:
    return len(report.errors) + len(report.waived), len(_warnings(report))
