"""What differs between two plans. Progress is no difference: a task's status is left out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

from plans.domain.design import Element
from plans.domain.phrases import excerpt
from plans.domain.plan import Overview, Plan, Task
from plans.domain.review import Change, FieldChange, Operation, Subject, Value

TASK_FIELDS = tuple(f.name for f in fields(Task) if f.name not in {"id", "status", "former_ids", "source_id"})
ELEMENT_FIELDS = ("text", "kind", "needs_work", "applies_to", "same_as")
OVERVIEW_FIELDS = tuple(f.name for f in fields(Overview))
PHASE_FIELDS = ("title", "reason", "exit_criteria")


def diff(before: Plan, after: Plan) -> tuple[Change, ...]:
    return (
        *_head(before, after),
        *_compared(Subject.PHASE, _phases(before), _phases(after), PHASE_FIELDS),
        *_compared(Subject.GROUP, _groups(before), _groups(after), ("title",)),
        *_tasks(before, after),
        *_compared(Subject.ELEMENT, before.elements_by_id, after.elements_by_id, ELEMENT_FIELDS),
    )


def field_changes(before: object, after: object, names: Sequence[str]) -> tuple[FieldChange, ...]:
    pairs = ((name, _value(before, name), _value(after, name)) for name in names)
    return tuple(FieldChange(field=name, before=old, after=new) for name, old, new in pairs if old != new)


def _head(before: Plan, after: Plan) -> Iterator[Change]:
    changed = field_changes(before, after, ("title", "goal"))
    changed += field_changes(before.overview, after.overview, OVERVIEW_FIELDS)
    if changed:
        yield Change(
            operation=Operation.CHANGE, subject=Subject.PLAN, id="", title=after.title, fields=changed
        )


def _tasks(before: Plan, after: Plan) -> Iterator[Change]:
    unmatched = dict(before.tasks_by_id)
    for task in after.tasks:
        old = next((unmatched.pop(id_) for id_ in (task.id, *task.former_ids) if id_ in unmatched), None)
        if old is None:
            operation, changed = (
                Operation.ADD,
                field_changes(Task(id=task.id, title=task.title), task, TASK_FIELDS),
            )
        else:
            operation = Operation.CHANGE if old.id == task.id else Operation.MOVE
            changed = () if old == task else field_changes(old, task, ("id", *TASK_FIELDS))
        if old is None or changed:
            yield Change(
                operation=operation, subject=Subject.TASK, id=task.id, title=task.title, fields=changed
            )
    for task in unmatched.values():
        yield Change(operation=Operation.REMOVE, subject=Subject.TASK, id=task.id, title=task.title)


def _compared(
    subject: Subject, before: Mapping[str, Any], after: Mapping[str, Any], names: Sequence[str]
) -> Iterator[Change]:
    for id_, item in after.items():
        if id_ not in before:
            yield Change(operation=Operation.ADD, subject=subject, id=id_, title=_title(item))
        elif changed := field_changes(before[id_], item, names):
            yield Change(
                operation=Operation.CHANGE, subject=subject, id=id_, title=_title(item), fields=changed
            )
    for id_, item in before.items():
        if id_ not in after:
            yield Change(operation=Operation.REMOVE, subject=subject, id=id_, title=_title(item))


def _phases(plan: Plan) -> Mapping[str, object]:
    return {f"P{phase.number}": phase for phase in plan.phases}


def _groups(plan: Plan) -> Mapping[str, object]:
    return {group.id: group for phase in plan.phases for group in phase.groups}


def _title(item: Any) -> str:
    return excerpt(item.text) if isinstance(item, Element) else str(item.title)


def _value(item: object, name: str) -> Value:
    value = getattr(item, name)
    return value if isinstance(value, bool | tuple) else str(value or "")
