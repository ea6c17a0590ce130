"""Tells people's work in a plan from a run's or an import's, and names what of it a changed plan would lose."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from plans.domain.design import Element
from plans.domain.diff import OVERVIEW_FIELDS, PHASE_FIELDS, diff
from plans.domain.edits.groups import groups_of, phase_of
from plans.domain.edits.relabelling import IdAllocator, home_of, with_references, with_task_ids, with_tasks
from plans.domain.edits.state import lineage
from plans.domain.ids import place_of
from plans.domain.matching import is_withdrawn, match_elements, onto_design, with_citations
from plans.domain.merge.fields import Clash, merged_items
from plans.domain.plan import (
    Group,
    Interface,
    Origin,
    Overview,
    Phase,
    Plan,
    Status,
    Task,
    groups_in_order,
    in_order,
)
from plans.domain.review import Change, FieldChange, Operation, Subject
from plans.domain.task_fields import TASK_FIELDS
from plans.text.phrases import excerpt, listing

T = TypeVar("T")


@dataclass(frozen=True)
class Handwork:
    unedited: Plan
    """The live plan, in its own ids and layout, with the values that it had before people edited them."""
    base: Plan
    """As `unedited`, with their moves undone too, and with what they removed put back."""
    made: frozenset[str] = frozenset()
    """The tasks that people added."""
    moved: frozenset[str] = frozenset()
    attended: Mapping[str, str] = field(default_factory=dict)
    """For each task with an assignee or comments, which of those it has, in words."""
    removed: frozenset[str] = frozenset()
    """The titles of the tasks that people removed."""
    has_import: bool = False
    """Whether the edits include `changes_from_blank`, and so some that no person may have made."""


def changes_from_blank(plan: Plan) -> Sequence[Change]:
    """A project's first plan, if imported, as the edits that would write it.

    The file may carry people's edits, and no earlier plan tells them from the rest, so all of it counts. Tasks from
    another tool's format are left out: `losses` knows them by their origin.
    """
    if all(task.origin in {Origin.IMPORT, Origin.STANDARD} for task in plan.tasks):
        return ()
    blank = replace(
        plan,
        title="",
        goal="",
        overview=Overview(),
        interfaces=(),
        elements=tuple(replace(element, needs_work=not element.needs_work) for element in plan.elements),
        phases=tuple(
            Phase(number=phase.number, groups=tuple(replace(group, title="") for group in phase.groups))
            for phase in plan.phases
        ),
        tasks=tuple(
            task if task.origin is Origin.IMPORT else Task(id=task.id, title="", origin=task.origin)
            for task in plan.tasks
        ),
    )
    return diff(blank, plan)


def handwork_in(
    live: Plan, edits: Sequence[Change] = (), attended: Mapping[str, str] | None = None
) -> Handwork:
    """`edits` are people's, oldest first. One that the plan no longer shows, say after a restore, is passed over."""
    undoing = _Undoing(live)
    for edit in reversed(edits):
        undoing.undo(edit)
    unedited = undoing.unedited()
    places = {undoing.places.get(id_, id_) for id_ in live.tasks_by_id}
    # A task that was once a sub-task cannot go back under a parent that is gone.
    moves = {id_: old for id_, old in undoing.places.items() if places.issuperset(lineage(old))}
    base = replace(with_task_ids(unedited, moves), phases=undoing.layout())
    base = with_tasks(base, _put_back(undoing.removed, base))
    removed = frozenset(task.title for task in undoing.removed.values() if task.is_top_level)
    return Handwork(unedited, base, frozenset(undoing.made), frozenset(moves), attended or {}, removed)


def losses(live: Plan, after: Plan, work: Handwork) -> tuple[Clash, ...]:
    design = match_elements(live.elements, after.elements)
    successors = after.tasks_by_any_id
    moves = {id_: task.id for id_, task in successors.items()}
    unedited, edited = (
        with_references(onto_design(plan, after.elements, design), moves) for plan in (work.unedited, live)
    )
    found = []
    for old, task in zip(unedited.tasks, edited.tasks, strict=True):
        now = successors.get(task.id)
        if now is None or now.status is Status.SKIPPED is not task.status:
            message = _removal(old, task, work, by_run=after.engine is not None)
        else:
            message = _rewriting(old, task, now, design.moved_ids, work)
        if message:
            found.append(Clash(task.id, message, task.title))
    for was, classed, element in zip(work.unedited.elements, live.elements, edited.elements, strict=True):
        kept = after.elements_by_id.get(element.id)
        if was != classed and not is_withdrawn(classed) and (not kept or _class(kept) != _class(element)):
            giver = "the import or a person" if work.has_import else "a person"
            found.append(Clash(classed.id, f"The class that {giver} gave it is lost.", classed.text))
    return (*found, *_returns(edited, after, work), *_words(work, live, after), *_decisions(live, after))


class _Undoing:
    def __init__(self, live: Plan) -> None:
        self._live = self._head = live
        self._ids = {id_: task.id for id_, task in live.tasks_by_any_id.items()}
        self._tasks, self._elements = dict(live.tasks_by_id), dict(live.elements_by_id)
        self._phases = {f"P{phase.number}": phase for phase in live.phases}
        self._groups = dict(groups_of(live))
        self._interfaces = dict(live.interfaces_by_name)
        self._titles = {(home_of(task.id), task.title): task.id for task in live.tasks if not task.former_ids}
        self.places: dict[str, str] = {}
        self.made = {task.id for task in live.tasks if task.origin is Origin.PERSON}
        self.removed: dict[str, Task] = {}

    def undo(self, edit: Change) -> None:
        match edit.subject:
            case Subject.PLAN:
                overview = _undone(self._head.overview, edit.fields)
                self._head = replace(_undone(self._head, edit.fields), overview=overview)
            case Subject.ELEMENT if edit.id in self._elements:
                self._elements[edit.id] = _undone(self._elements[edit.id], edit.fields)
            case Subject.PHASE:
                _undo_part(self._phases, edit, Phase(number=phase_of(f"{edit.id}.1"), title=edit.title))
            case Subject.GROUP:
                _undo_part(self._groups, edit, Group(id=edit.id, title=edit.title))
            case Subject.TASK:
                self._undo_task(edit)
            case Subject.INTERFACE:
                self._undo_interface(edit)

    def unedited(self) -> Plan:
        return replace(
            self._head,
            tasks=tuple(self._tasks.values()),
            elements=tuple(self._elements.values()),
            interfaces=tuple(self._interfaces.values()),
        )

    def layout(self) -> tuple[Phase, ...]:
        return tuple(
            replace(phase, groups=groups_in_order(g for g in self._groups.values() if home_of(g.id) == id_))
            for id_, phase in sorted(self._phases.items(), key=lambda item: item[1].number)
        )

    def _undo_interface(self, edit: Change) -> None:
        fields = [
            replace(each, before=self._live_id(each.before), after=self._live_id(each.after))
            if each.field == "made_by"
            else each
            for each in edit.fields
        ]
        if edit.operation is Operation.ADD:
            self._interfaces.pop(edit.id, None)
        elif edit.operation is Operation.REMOVE:
            was: dict[str, Any] = {each.field: each.before for each in fields}
            self._interfaces.setdefault(edit.id, Interface(name=edit.id, **was))
        elif edit.id in self._interfaces:
            self._interfaces[edit.id] = _undone(self._interfaces[edit.id], fields)

    def _live_id(self, id_: object) -> str:
        return self._ids.get(str(id_), str(id_))

    def _undo_task(self, edit: Change) -> None:
        id_ = self._ids.get(edit.id, "")
        # A restore brings a deleted task back under a new id.
        returned = self._titles.get((home_of(edit.id), edit.title), "")
        if edit.id in self.removed:
            task = self.removed.pop(edit.id)
            if edit.operation is not Operation.ADD:
                old_id = next((str(each.before) for each in edit.fields if each.field == "id"), edit.id)
                self.removed[old_id] = replace(_undone(task, edit.fields), id=old_id)
        elif edit.operation is Operation.REMOVE:
            # The id of a task that was merged into another leads to that one.
            if edit.id not in self._tasks and (id_ or (edit.id in self._live.retired_ids and not returned)):
                covers = [each for each in edit.fields if each.field == "covers"]
                self.removed[edit.id] = _undone(Task(id=edit.id, title=edit.title), covers)
        elif edit.operation is Operation.ADD:
            if (id_ := id_ or returned) and self._tasks[id_].title == edit.title:
                self.made.add(id_)
        elif id_:
            self._tasks[id_] = _undone(self._tasks[id_], [self._in_live_ids(each) for each in edit.fields])
            for change in edit.fields:
                if change.field == "id" and change.after == self.places.get(id_, id_):
                    self._move_back(id_, str(change.before))

    def _move_back(self, id_: str, old: str) -> None:
        if not place_of(id_).parent_id and self._ids.get(old) == id_:  # A sub-task goes with its parent.
            self.places[id_] = old

    def _in_live_ids(self, change: FieldChange) -> FieldChange:
        if change.field != "depends_on" or isinstance(change.before, bool) or isinstance(change.after, bool):
            return change
        before, after = (
            tuple(self._ids[id_] for id_ in ids if id_ in self._ids and id_ not in self.removed)
            for ids in (change.before, change.after)
        )
        return replace(change, before=before, after=after)


def _undo_part(parts: dict[str, Any], edit: Change, removed: Phase | Group) -> None:
    """A phase or group may have been renumbered since, so its words find it where its id does not."""
    if edit.operation is Operation.REMOVE:
        parts.setdefault(edit.id, removed)
        return
    said = [(change.field, change.after) for change in edit.fields] or [("title", edit.title)]
    alike = [
        id_ for id_, part in parts.items() if any(new and getattr(part, name) == new for name, new in said)
    ]
    id_ = alike[0] if alike and edit.id not in alike else edit.id
    if edit.operation is Operation.ADD and alike:
        del parts[id_]
    elif id_ in parts:
        parts[id_] = _undone(parts[id_], edit.fields)


def _undone(thing: T, changes: Collection[FieldChange]) -> T:
    values: dict[str, object] = {}
    for change in changes:
        if change.field == "id" or not hasattr(thing, change.field):
            continue
        now = getattr(thing, change.field)
        if (now if now is not None else "") == change.after:
            is_enum = isinstance(now, str) and type(now) is not str
            values[change.field] = type(now)(change.before) if is_enum else change.before
        elif isinstance(now, tuple) and isinstance(change.before, tuple) and isinstance(change.after, tuple):
            values[change.field] = merged_items(change.after, change.before, now)
    return replace(thing, **values)  # type: ignore[type-var]


def _put_back(removed: Mapping[str, Task], base: Plan) -> Iterator[Task]:
    """An id that leads to a live task would make the merge take the two for one, so another is used."""
    numbers, phases = IdAllocator(base), {phase.number for phase in base.phases}
    numbers.reserve(removed)
    taken = base.tasks_by_any_id
    ids = {id_: id_ for id_ in base.tasks_by_id}
    for task in in_order(removed.values()):
        home = task.place.group_id if task.is_top_level else ids.get(home_of(task.id))
        if home and task.place.phase in phases:
            fits = task.id not in taken and home == home_of(task.id)
            ids[task.id] = task.id if fits else numbers.take(home)
            yield replace(task, id=ids[task.id])


def _returns(live: Plan, after: Plan, work: Handwork) -> Iterator[Clash]:
    """Taking work out of the plan is a decision too. `live` is in the ids of `after`'s elements."""
    covered = {id_ for task in live.tasks if task.status is not Status.SKIPPED for id_ in task.covers}
    waived = {waiver.subject for waiver in after.waivers if waiver.code == "uncovered-element"} - covered
    removed = work.removed - {task.title for task in live.tasks}
    for task in after.tasks:
        if task.status is Status.SKIPPED:
            continue
        if ids := sorted(waived.intersection(task.covers)):
            yield Clash(task.id, f"It takes on {listing(ids)}, which a lead waived.", task.title)
        elif task.is_top_level and task.title in removed:
            yield Clash(task.id, "A person removed this task, and it comes back.", task.title)


def _removal(unedited: Task, task: Task, work: Handwork, *, by_run: bool) -> str:
    reasons = {
        "was added by hand": task.id in work.made and task.origin is not Origin.IMPORT,
        "was imported or edited by hand" if work.has_import else "was edited by hand": unedited != task,
        "was moved by hand": task.id in work.moved,
        "was imported": by_run and task.origin is Origin.IMPORT,
        "is on hold": task.status is Status.BLOCKED,
        f"has {work.attended.get(task.id)}": task.id in work.attended,
    }
    true = [reason for reason, holds in reasons.items() if holds]
    return f"This task is removed. It {listing(true)}." if true else ""


def _rewriting(unedited: Task, task: Task, now: Task, new_ids: Mapping[str, str], work: Handwork) -> str:
    def is_undone(name: str) -> bool:
        old, edited, new = (getattr(each, name) for each in (unedited, task, now))
        if not isinstance(edited, tuple):
            return edited not in (old, new) and with_citations(str(edited), new_ids) != str(new)
        added = (item for item in edited if item not in old and item not in new)
        is_back = any(item in new for item in old if item not in edited)
        return is_back or any(with_citations(item, new_ids) not in new for item in added)

    if task.origin is Origin.IMPORT is not now.origin:
        return f"This imported task is rewritten as “{excerpt(now.title)}”."
    names = [name.replace("_", " ") for name in TASK_FIELDS if unedited != task and is_undone(name)]
    edited = "was imported or edited" if work.has_import else "a person edited"
    return f"What {edited} here is lost: {listing(names)}." if names else ""


def _class(element: Element) -> tuple[object, ...]:
    scope = element.applies_to == "all" or (bool(element.applies_to) and "some")
    return element.kind, element.needs_work, scope


def _words(work: Handwork, live: Plan, after: Plan) -> Iterator[Clash]:
    """Phases and groups are renumbered and paired loosely, so what people wrote is looked for in all of them."""
    elsewhere = {(kind, words) for plan in (work.base, after) for kind, _, words in _written(plan)}
    for kind, id_, words in _written(live):
        if (kind, words) not in elsewhere:
            writer = "The import or a person" if work.has_import else "A person"
            yield Clash(id_, f"{writer} wrote “{excerpt(words, 200)}” in the {kind}, and that is lost.")


def _written(plan: Plan) -> Iterator[tuple[str, str, str]]:
    parts: Iterable[tuple[str, str, object, Iterable[str]]] = (
        ("plan", "", plan, ("title", "goal")),
        ("overview", "", plan.overview, OVERVIEW_FIELDS),
        *(("phase", f"P{phase.number}", phase, PHASE_FIELDS) for phase in plan.phases),
        *(("interface", each.name, each, ("definition",)) for each in plan.interfaces),
        *(("group", id_, group, ("title",)) for id_, group in groups_of(plan).items()),
    )
    for kind, id_, part, names in parts:
        for name in names:
            value = getattr(part, name)
            for words in filter(None, value if isinstance(value, tuple) else [value]):
                yield f"{kind}’s {name.replace('_', ' ')}", id_, words


def _decisions(live: Plan, after: Plan) -> Iterator[Clash]:
    answers = {(question.text, question.answer) for question in after.questions}
    for question in live.questions:
        if question.answer and (question.text, question.answer) not in answers:
            yield Clash(question.id, "Its answer is lost.", question.text)
    waivers = {replace(waiver, subject="") for waiver in after.waivers}
    for waiver in live.waivers:
        if replace(waiver, subject="") not in waivers:
            task = live.tasks_by_id.get(waiver.subject)
            yield Clash(waiver.subject, f"Its waiver of {waiver.code} is lost.", task.title if task else "")
