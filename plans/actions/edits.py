"""People's edits to a plan, from the portal, the API or the admin."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from plans.actions.editing import editing
from plans.domain import edits
from plans.domain.design import Kind
from plans.domain.diff import TASK_FIELDS, field_changes
from plans.domain.errors import WrongState
from plans.domain.plan import Origin, Task
from plans.domain.review import FieldChange
from plans.models import Finding, Project
from plans.queries.access import Actor
from plans.queries.plan_values import get_task
from plans.queries.task_values import version_of

Fields = Mapping[str, Any]
"""New values for some of a Task's fields, by name, with tuples for lists."""


class EditConflict(WrongState):
    """Someone else changed the task first. Nothing is saved, and both versions are here."""

    def __init__(self, theirs: Task, yours: Task) -> None:
        super().__init__(
            f"{theirs.id} was changed while you were editing it. Compare the two, then save again."
        )
        self.theirs, self.yours = theirs, yours

    @property
    def differences(self) -> tuple[FieldChange, ...]:
        """`before` is theirs, and `after` is yours."""
        return field_changes(self.theirs, self.yours, TASK_FIELDS)


def add_task(actor: Actor, project: Project, home: str, fields: Fields, reason: str = "") -> str:
    """`home` is a group or, for a sub-task, its parent. Returns the new id."""
    with editing(actor, project, reason) as edit:
        edit.plan, key = edits.add_task(edit.plan, home, _new_task(fields), edit.state)
    return key


def change_task(
    actor: Actor, project: Project, key: str, fields: Fields, *, version: str = "", reason: str = ""
) -> str:
    """`version` is that of the task as the editor saw it. Without one, the last to save wins."""
    with editing(actor, project, reason) as edit:
        task = edit.task(key)
        wanted = replace(task, **fields)
        if version and version != version_of(task) and wanted != task:
            raise EditConflict(task, wanted)
        edit.plan = edits.change_task(edit.plan, wanted)
    return task.id


def move_task(actor: Actor, project: Project, key: str, group: str, reason: str = "") -> str:
    """Returns its new id. The old one still leads to it."""
    with editing(actor, project, reason) as edit:
        edit.plan, key = edits.move_task(edit.plan, edit.task(key).id, group, edit.state)
    return key


def remove_task(actor: Actor, project: Project, key: str, reason: str = "") -> None:
    with editing(actor, project, reason) as edit:
        edit.plan = edits.remove_task(edit.plan, edit.task(key).id, edit.state)


def split_task(
    actor: Actor, project: Project, key: str, parts: Sequence[Fields], reason: str = ""
) -> tuple[str, ...]:
    with editing(actor, project, reason) as edit:
        edit.plan, keys = edits.split_task(
            edit.plan, edit.task(key).id, [_new_task(part) for part in parts], edit.state
        )
    return keys


def merge_tasks(
    actor: Actor, project: Project, keys: Sequence[str], title: str = "", reason: str = ""
) -> str:
    """The first keeps its id, which is returned."""
    with editing(actor, project, reason) as edit:
        keys = [edit.task(key).id for key in keys]
        edit.plan = edits.merge_tasks(edit.plan, keys, title, edit.state)
        # Or they would be dismissed with the tasks that go.
        project.findings.filter(task__key__in=keys[1:], state=Finding.State.OPEN).update(
            task=get_task(project, keys[0])
        )
    return keys[0]


def set_link(actor: Actor, project: Project, key: str, element: str, *, linked: bool) -> None:
    with editing(actor, project) as edit:
        edit.plan = (edits.link_element if linked else edits.unlink_element)(
            edit.plan, edit.task(key).id, element
        )


def reclass_element(
    actor: Actor,
    project: Project,
    element: str,
    *,
    kind: Kind | None = None,
    needs_work: bool | None = None,
    applies_to: Literal["all"] | tuple[str, ...] | None = None,
    reason: str = "",
) -> None:
    with editing(actor, project, reason) as edit:
        edit.plan = edits.reclass_element(
            edit.plan, element, kind=kind, needs_work=needs_work, applies_to=applies_to
        )


def change_overview(actor: Actor, project: Project, fields: Fields) -> None:
    """`fields` are `title`, `goal`, and those of an Overview."""
    parts = dict(fields)
    title, goal = parts.pop("title", None), parts.pop("goal", None)
    with editing(actor, project) as edit:
        edit.plan = edits.change_head(
            edit.plan, title=title, goal=goal, overview=replace(edit.plan.overview, **parts)
        )


def add_group(actor: Actor, project: Project, phase: int, title: str) -> str:
    with editing(actor, project) as edit:
        edit.plan, key = edits.add_group(edit.plan, phase, title, edit.state)
    return key


def rename_group(actor: Actor, project: Project, group: str, title: str) -> None:
    with editing(actor, project) as edit:
        edit.plan = edits.rename_group(edit.plan, group, title)


def remove_group(actor: Actor, project: Project, group: str) -> None:
    with editing(actor, project) as edit:
        edit.plan = edits.remove_group(edit.plan, group)


def add_phase(
    actor: Actor, project: Project, title: str, starts_with: Sequence[str], after: int | None = None
) -> int:
    """A phase cannot be empty, so it starts with some tasks or groups that move into it."""
    with editing(actor, project) as edit:
        edit.plan, number = edits.add_phase(edit.plan, title, starts_with, edit.state, after=after)
    return number


def change_phase(
    actor: Actor, project: Project, number: int, fields: Fields, *, to: int | None = None
) -> None:
    """`fields` are `title`, `reason` and `exit_criteria`. `to` is a new number for it."""
    with editing(actor, project) as edit:
        edit.plan = edits.change_phase(edit.plan, number, **fields)
        if to is not None and to != number:
            edit.plan = edits.reorder_phase(edit.plan, number, to, edit.state)


def remove_phase(actor: Actor, project: Project, number: int) -> None:
    with editing(actor, project) as edit:
        edit.plan = edits.remove_phase(edit.plan, number, edit.state)


def _new_task(fields: Fields) -> Task:
    return Task(**{"id": "P0.0.0", "origin": Origin.PERSON, **fields})
