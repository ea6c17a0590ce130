"""The frame round people's edits: it applies the checks, stores the plan, and records each change."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from plans import models
from plans.actions.changes import ProjectChange, changing_project
from plans.actions.edit_rules import require_sound
from plans.actions.phases import advance
from plans.actions.storing import store_plan
from plans.domain import edits
from plans.domain.diff import diff
from plans.domain.edits import BuildState
from plans.domain.plan import Plan, Task
from plans.domain.review import Change, Operation, Subject
from plans.models import EventType, Project
from plans.queries.access import Actor
from plans.queries.build_state import build_state
from plans.queries.plan_values import get_task, load_plan


@dataclass
class Editing:
    """Put the edited plan in `plan`. It is checked, stored and recorded when the block ends."""

    project: Project
    plan: Plan
    state: BuildState

    def task(self, key: str) -> Task:
        return edits.find_task(self.plan, get_task(self.project, key).key)


@contextmanager
def editing(actor: Actor, project: Project, reason: str = "") -> Iterator[Editing]:
    """Several edits in one block are judged together, and stand or fall together."""
    with changing_project(actor, project) as change:
        before = load_plan(change.project)
        edit = Editing(change.project, before, build_state(change.project))
        yield edit
        change.nothing_changed()
        if edit.plan != before:
            report = require_sound(change, before, edit.plan)
            rows = {row.key: row for row in change.project.tasks.only("key", "project")}
            store_plan(change, edit.plan, report=report, reason=reason)
            rows |= {row.key: row for row in change.project.tasks.only("key", "project")}
            for made in diff(before, edit.plan):
                _record(change, made, rows.get(made.id) if made.subject is Subject.TASK else None, reason)
            advance(change)


_EVENTS = {
    Subject.PLAN: {Operation.CHANGE: EventType.PLAN_EDITED},
    Subject.ELEMENT: {Operation.CHANGE: EventType.ELEMENT_EDITED},
    Subject.PHASE: {
        Operation.ADD: EventType.PHASE_ADDED,
        Operation.CHANGE: EventType.PHASE_EDITED,
        Operation.REMOVE: EventType.PHASE_REMOVED,
    },
    Subject.GROUP: {
        Operation.ADD: EventType.GROUP_ADDED,
        Operation.CHANGE: EventType.GROUP_EDITED,
        Operation.REMOVE: EventType.GROUP_REMOVED,
    },
    Subject.TASK: {
        Operation.ADD: EventType.TASK_ADDED,
        Operation.CHANGE: EventType.TASK_EDITED,
        Operation.MOVE: EventType.TASK_MOVED,
        Operation.REMOVE: EventType.TASK_REMOVED,
    },
}


def _record(change: ProjectChange, made: Change, row: models.Task | None, reason: str) -> None:
    before: dict[str, object] = {field.field: field.before for field in made.fields}
    after: dict[str, object] = {field.field: field.after for field in made.fields}
    if made.operation is Operation.ADD:
        before, after = {}, {"title": made.title} | after
    elif made.operation is Operation.REMOVE:
        before["title"] = made.title
    change.record(
        _EVENTS[made.subject][made.operation],
        row or made.id,
        before=before or None,
        after=after or None,
        reason=reason,
    )
