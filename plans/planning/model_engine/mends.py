"""Makes a model's patch, through the same edits that a person has."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from plans.domain import edits, ids
from plans.domain.design import Kind
from plans.domain.edits.labels import with_tasks
from plans.domain.edits.state import open_task
from plans.domain.errors import PlannerError
from plans.domain.plan import Origin, Plan, Status, Task
from plans.planning.lenient_json import Unreadable
from plans.planning.model_engine.patch_guards import refuse_harm
from plans.planning.model_engine.patches import Change, Demotion, ListField, Mend, NewTask, Patch, Split
from plans.planning.model_engine.tasks import distinct, vet_keys

__all__ = ["Mend", "Patched", "mended"]

_REWRITTEN_IN_A_SPLIT = ("acceptance", "edge_cases", "tests", "gates")


def mended(plan: Plan, patch: Patch) -> Plan:
    """Raises Unreadable for a patch that is wrong, and its subclass Harmful for one that does harm."""
    return Patched(seen=plan, plan=plan).after(patch).plan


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
            refuse_harm(self.plan, editor.plan)
        return replace(self, plan=editor.plan, keys=editor.keys)


def _state_of(plan: Plan) -> edits.BuildState:
    """As far as statuses tell, so that new work does not land in a phase that is over."""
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
        self._create(patch)
        self._alter(patch)
        self._tidy(held)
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
            self._append(new.key, ListField.DEPENDS_ON, new.depends_on)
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
            name.value: self._rewritten(task, name, given)
            for name in ListField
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

    def _rewritten(self, task: Task, name: ListField, given: Sequence[str]) -> tuple[str, ...]:
        """What earlier patches of the same answer added stays, though this list may not repeat it."""
        shown = (self.seen.tasks_by_id.get(id_) for id_ in (task.id, *task.former_ids))
        seen = self._items(name, getattr(next(filter(None, shown), task), name))
        return self._items(name, [*given, *(item for item in getattr(task, name) if item not in seen)])

    def _append(self, task_id: str, name: ListField, items: Sequence[str]) -> None:
        task = self._open(task_id)
        longer: dict[str, Any] = {name.value: distinct([*getattr(task, name), *self._items(name, items)])}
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

    def _items(self, name: ListField, items: Iterable[str]) -> tuple[str, ...]:
        """A dependency that names nothing is kept, for the checks to refuse."""
        if name is not ListField.DEPENDS_ON:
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
