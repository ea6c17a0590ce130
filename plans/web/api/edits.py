"""Editing a plan. An edit that would break it is refused with 409 and its `problems`."""

from typing import Any, Literal

from ninja import Field, Query, Router, Status
from pydantic import create_model

from plans.actions import edits
from plans.domain import task_fields
from plans.domain.design import Kind
from plans.domain.merge.editing import Seen
from plans.models import Project
from plans.store.loading import get_task
from plans.web.api import tasks
from plans.web.api.requests import Changes, Edit, FieldsEdit, Request, Version, project_of
from plans.web.api.task_data import TaskOut, task_data

router = Router(tags=["Editing"])
PROJECT = "/projects/{slug:slug}"
NO_CONTENT = Status(204, None)

Texts = tuple[str, ...] | None


_OPTIONAL: dict[str, Any] = {name: (task_fields.TYPES[name] | None, None) for name in task_fields.EDITABLE}
TaskFields: Any = create_model("TaskFields", __base__=Changes, **_OPTIONAL)


class Part(TaskFields):  # type: ignore[misc]
    title: str


class TaskEdit(Edit):
    version: str = Field(
        default="",
        description="The task's or the project's, as last read. If the task has changed since, the answer is 409.",
    )


class NewTask(Part, FieldsEdit):
    home: str = Field(description="The id of its group or, for a sub-task, of its parent.")


class TaskChanges(TaskEdit, TaskFields, FieldsEdit, extra="forbid"):  # type: ignore[misc]
    pass


class Move(TaskEdit):
    group: str


class Split(TaskEdit):
    parts: list[Part]


class Merge(TaskEdit):
    others: list[str] = Field(description="The tasks that it takes in.")
    title: str = ""


class Reclass(FieldsEdit):
    kind: Kind | None = None
    needs_work: bool | None = None
    applies_to: Literal["all"] | Texts = None


class OverviewChanges(FieldsEdit):
    title: str | None = None
    goal: str | None = None
    scope: Texts = None
    non_goals: Texts = None
    architecture: str | None = None
    decisions: Texts = None
    risks: Texts = None
    stack: Texts = None
    test_command: str | None = None


class NewPhase(Edit):
    title: str
    starts_with: list[str] = Field(
        description="The tasks or groups that move into it: a phase cannot be empty."
    )
    after: int | None = None


class PhaseChanges(Changes):
    version: Version = ""
    change_reason: str = Field(default="", description="For the history.")
    title: str | None = None
    reason: str | None = Field(default=None, description="Why its tasks come here.")
    exit_criteria: Texts = None
    number: int | None = Field(default=None, description="Moves it.")


class Titled(Edit):
    title: str


# These three share their paths with reads, and ninja joins the methods of a path only within one router.
@tasks.router.post(tasks.TASKS, response={201: TaskOut}, tags=router.tags)
def add_task(request: Request, slug: str, body: NewTask) -> object:
    project = project_of(request, slug)
    key = edits.add_task(request.auth, project, body.home, body.given("home"), body.reason, body.seen)
    return Status(201, _task(project, key))


@tasks.router.patch(tasks.TASK, response=TaskOut, tags=router.tags)
def change_task(request: Request, slug: str, task_id: str, body: TaskChanges) -> object:
    project, fields = project_of(request, slug), body.given()
    return _task(
        project,
        edits.change_task(request.auth, project, task_id, fields, body.reason, body.seen),
    )


@tasks.router.delete(tasks.TASK, response={204: None}, tags=router.tags)
def remove_task(request: Request, slug: str, task_id: str, edit: Query[TaskEdit]) -> object:
    """One that had work on it stays, as skipped."""
    edits.remove_task(request.auth, project_of(request, slug), task_id, edit.reason, edit.seen)
    return NO_CONTENT


@router.post(f"{PROJECT}/tasks/{{task_id}}/move", response=TaskOut)
def move_task(request: Request, slug: str, task_id: str, body: Move) -> object:
    """It gets a new id, and the old one still leads to it."""
    project = project_of(request, slug)
    return _task(project, edits.move_task(request.auth, project, task_id, body.group, body.reason, body.seen))


@router.post(f"{PROJECT}/tasks/{{task_id}}/split", response=list[TaskOut])
def split_task(request: Request, slug: str, task_id: str, body: Split) -> object:
    project, parts = project_of(request, slug), [part.given() for part in body.parts]
    return [
        _task(project, key)
        for key in edits.split_task(request.auth, project, task_id, parts, body.reason, body.seen)
    ]


@router.post(f"{PROJECT}/tasks/{{task_id}}/merge", response=TaskOut)
def merge_tasks(request: Request, slug: str, task_id: str, body: Merge) -> object:
    project = project_of(request, slug)
    return _task(
        project,
        edits.merge_tasks(request.auth, project, [task_id, *body.others], body.title, body.reason, body.seen),
    )


@router.patch(f"{PROJECT}/elements/{{path:element_id}}", response={204: None})
def reclass_element(request: Request, slug: str, element_id: str, body: Reclass) -> object:
    edits.reclass_element(
        request.auth,
        project_of(request, slug),
        element_id,
        **body.given(),
        reason=body.reason,
        seen=body.seen,
    )
    return NO_CONTENT


@router.patch(f"{PROJECT}/overview", response={204: None})
def change_overview(request: Request, slug: str, body: OverviewChanges) -> object:
    edits.change_overview(request.auth, project_of(request, slug), body.given(), body.reason, body.seen)
    return NO_CONTENT


@router.post(f"{PROJECT}/phases", response={201: dict[str, int]})
def add_phase(request: Request, slug: str, body: NewPhase) -> object:
    number = edits.add_phase(
        request.auth,
        project_of(request, slug),
        body.title,
        body.starts_with,
        body.after,
        body.reason,
        body.seen,
    )
    return Status(201, {"number": number})


@router.patch(f"{PROJECT}/phases/{{int:number}}", response={204: None})
def change_phase(request: Request, slug: str, number: int, body: PhaseChanges) -> object:
    project, fields = project_of(request, slug), body.given("number", "version", "change_reason")
    edits.change_phase(
        request.auth,
        project,
        number,
        fields,
        to=body.number,
        reason=body.change_reason,
        seen=Seen(body.version),
    )
    return NO_CONTENT


@router.delete(f"{PROJECT}/phases/{{int:number}}", response={204: None})
def remove_phase(request: Request, slug: str, number: int, edit: Query[Edit]) -> object:
    """Its work joins the phase beside it."""
    edits.remove_phase(request.auth, project_of(request, slug), number, edit.reason, edit.seen)
    return NO_CONTENT


@router.post(f"{PROJECT}/phases/{{int:number}}/groups", response={201: dict[str, str]})
def add_group(request: Request, slug: str, number: int, body: Titled) -> object:
    key = edits.add_group(request.auth, project_of(request, slug), number, body.title, body.reason, body.seen)
    return Status(201, {"id": key})


@router.patch(f"{PROJECT}/groups/{{group_id}}", response={204: None})
def rename_group(request: Request, slug: str, group_id: str, body: Titled) -> object:
    edits.rename_group(request.auth, project_of(request, slug), group_id, body.title, body.reason, body.seen)
    return NO_CONTENT


@router.delete(f"{PROJECT}/groups/{{group_id}}", response={204: None})
def remove_group(request: Request, slug: str, group_id: str, edit: Query[Edit]) -> object:
    edits.remove_group(request.auth, project_of(request, slug), group_id, edit.reason, edit.seen)
    return NO_CONTENT


def _task(project: Project, key: str) -> dict[str, object]:
    return task_data(get_task(project, key))
