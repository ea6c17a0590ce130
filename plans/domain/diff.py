"""Lists the differences between two plans. Changes of status, and links that only follow a new id, are ignored."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from plans.domain.design import Element
from plans.domain.edits.interfaces import affected_by
from plans.domain.edits.relabelling import with_references
from plans.domain.matching import DesignChanges, is_withdrawn, match_elements, onto_design, with_citations
from plans.domain.plan import Interface, Overview, Plan, Task
from plans.domain.review import Change, FieldChange, Operation, Subject, Value
from plans.domain.task_fields import TASK_FIELDS
from plans.text.phrases import excerpt, listing

ELEMENT_FIELDS = ("text", "kind", "needs_work", "applies_to", "same_as")
OVERVIEW_FIELDS = tuple(f.name for f in fields(Overview))
INTERFACE_FIELDS = ("definition", "made_by", "assumed")
PHASE_FIELDS = ("title", "reason", "exit_criteria")
_LINKS = {"id", "covers", "references", "depends_on"}


def diff(before: Plan, after: Plan) -> tuple[Change, ...]:
    elements = [[e for e in plan.elements if not is_withdrawn(e)] for plan in (before, after)]
    moves = {id_: task.id for task in after.tasks for id_ in task.former_ids if id_ not in after.tasks_by_id}
    design = match_elements(before.elements, after.elements)
    relinked = with_references(onto_design(before, after.elements, design), moves)
    return (
        *_head(before, after),
        *_compared(Subject.PHASE, _phases(before), _phases(after), PHASE_FIELDS),
        *_compared(Subject.GROUP, _groups(before), _groups(after), ("title",)),
        *_tasks(before, relinked, after, design.moved_ids),
        *_interfaces(relinked, after),
        *_elements(match_elements(*elements)),
    )


def _field_changes(before: object, after: object, names: Sequence[str]) -> tuple[FieldChange, ...]:
    pairs = ((name, _value(before, name), _value(after, name)) for name in names)
    return tuple(FieldChange(field=name, before=old, after=new) for name, old, new in pairs if old != new)


def _head(before: Plan, after: Plan) -> Iterator[Change]:
    changed = _field_changes(before, after, ("title", "goal"))
    changed += _field_changes(before.overview, after.overview, OVERVIEW_FIELDS)
    if changed:
        yield Change(
            operation=Operation.CHANGE, subject=Subject.PLAN, id="", title=after.title, fields=changed
        )


def _tasks(before: Plan, relinked: Plan, after: Plan, new_ids: Mapping[str, str]) -> Iterator[Change]:
    unmatched = dict(before.tasks_by_id)
    for task in after.tasks:
        old = next((unmatched.pop(id_) for id_ in (task.id, *task.former_ids) if id_ in unmatched), None)
        if old is None:
            operation, changed = (
                Operation.ADD,
                _field_changes(Task(id=task.id, title=task.title), task, TASK_FIELDS),
            )
        else:
            operation = Operation.CHANGE if old.id == task.id else Operation.MOVE
            twin = relinked.tasks_by_id[old.id]
            old = old if twin is old else replace(old, covers=twin.covers, references=twin.references)
            changed = () if old == task else _field_changes(old, task, ("id", *TASK_FIELDS))
            changed = tuple(change for change in changed if not _only_follows(change, twin, new_ids))
        if old is None or changed:
            yield Change(
                operation=operation, subject=Subject.TASK, id=task.id, title=task.title, fields=changed
            )
    for task in unmatched.values():
        yield Change(operation=Operation.REMOVE, subject=Subject.TASK, id=task.id, title=task.title)


def _only_follows(change: FieldChange, relinked: Task, new_ids: Mapping[str, str]) -> bool:
    value = _value(relinked, change.field)
    if change.field in _LINKS or isinstance(value, bool):
        return value == change.after
    if isinstance(value, str):
        return with_citations(value, new_ids) == change.after
    return tuple(with_citations(line, new_ids) for line in value) == change.after


def _interfaces(relinked: Plan, after: Plan) -> Iterator[Change]:
    """Changes to interfaces. `relinked` is the old plan with the new task ids, so a moved maker is no change."""
    old, new = relinked.interfaces_by_name, after.interfaces_by_name
    for name in {**new, **old}:
        if old.get(name) == new.get(name):
            continue
        blank = Interface(name=name)
        operation = (
            Operation.ADD if name not in old else Operation.CHANGE if name in new else Operation.REMOVE
        )
        affected = affected_by(after, name) if operation is Operation.CHANGE else ()
        yield Change(
            operation=operation,
            subject=Subject.INTERFACE,
            id=name,
            title=f"Affects {listing(affected)}" if affected else "",
            fields=_field_changes(old.get(name, blank), new.get(name, blank), INTERFACE_FIELDS),
        )


def _elements(design: DesignChanges) -> Iterator[Change]:
    def change(operation: Operation, element: Element, changed: tuple[FieldChange, ...] = ()) -> Change:
        title = excerpt(element.text)
        return Change(
            operation=operation, subject=Subject.ELEMENT, id=element.id, title=title, fields=changed
        )

    def changes(old: Element, new: Element) -> tuple[FieldChange, ...]:
        old = replace(old, same_as=design.new_ids.get(old.same_as or "", old.same_as))
        return _field_changes(old, new, ("id", *ELEMENT_FIELDS))

    yield from (change(Operation.ADD, element) for element in design.added)
    yield from (change(Operation.CHANGE, new, changes(old, new)) for old, new in design.reworded)
    for old, new in (*design.unchanged, *design.renumbered):
        if old != new and (changed := changes(replace(old, text=new.text), new)):
            yield change(Operation.CHANGE if old.id == new.id else Operation.MOVE, new, changed)
    yield from (change(Operation.REMOVE, element) for element in design.removed)


def _compared(
    subject: Subject, before: Mapping[str, Any], after: Mapping[str, Any], names: Sequence[str]
) -> Iterator[Change]:
    for id_, item in after.items():
        if id_ not in before:
            yield Change(operation=Operation.ADD, subject=subject, id=id_, title=item.title)
        elif changed := _field_changes(before[id_], item, names):
            yield Change(
                operation=Operation.CHANGE, subject=subject, id=id_, title=item.title, fields=changed
            )
    for id_, item in before.items():
        if id_ not in after:
            yield Change(operation=Operation.REMOVE, subject=subject, id=id_, title=item.title)


def _phases(plan: Plan) -> Mapping[str, object]:
    return {f"P{phase.number}": phase for phase in plan.phases}


def _groups(plan: Plan) -> Mapping[str, object]:
    return {group.id: group for phase in plan.phases for group in phase.groups}


def _value(item: object, name: str) -> Value:
    value = getattr(item, name)
    return value if isinstance(value, bool | tuple) else str(value or "")
