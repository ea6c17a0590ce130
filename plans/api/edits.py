"""Editing a plan. An edit that would break it is refused with 409 and its `problems`."""

from typing import Literal

from ninja import Field, Router, Schema, Status

from plans.actions import edits
from plans.api import tasks
from plans.api.auth import Request, project_of
from plans.api.bodies import Changes
from plans.api.task_data import TaskOut, task_data
from plans.domain.design import Kind
from plans.domain.plan import Complexity
from plans.models import Project
from plans.queries.plan_values import get_task

router = Router(tags=["Editing"])
PROJECT = "/projects/{slug:slug}"
NO_CONTENT = Status(204, None)

Texts = tuple[str, ...] | None


class TaskFields(Changes):
    title: str | None = None
    objective: str | None = None
    covers: Texts = None
    references: Texts = None
    depends_on: Texts = None
    files: Texts = None
    acceptance: Texts = None
    edge_cases: Texts = None
    tests: Texts = None
    gates: Texts = None
    owner_type: str | None = None
    complexity: Complexity | None = None
    manual: bool | None = None


class Part(TaskFields):
    title: str


class NewTask(Part):
    home: str = Field(description="The id of its group or, for a sub-task, of its parent.")
    reason: str = ""


class TaskChanges(TaskFields):
    version: str = Field(
        default="", description="As last read. If the task has changed since, the answer is 409."
    )
    reason: str = ""


class Move(Schema):
    group: str
    reason: str = ""


class Split(Schema):
    parts: list[Part]
    reason: str = ""


class Merge(Schema):
    others: list[str] = Field(description="The tasks that it takes in.")
    title: str = ""
    reason: str = ""


class Reclass(Changes):
    kind: Kind | None = None
    needs_work: bool | None = None
    applies_to: Literal["all"] | Texts = None
    reason: str = ""


class OverviewChanges(Changes):
    title: str | None = None
    goal: str | None = None
    scope: Texts = None
    non_goals: Texts = None
    architecture: str | None = None
    decisions: Texts = None
    risks: Texts = None
    stack: Texts = None
    test_command: str | None = None


class NewPhase(Schema):
    title: str
    starts_with: list[str] = Field(
        description="The tasks or groups that move into it: a phase cannot be empty."
    )
    after: int | None = None


class PhaseChanges(Changes):
    title: str | None = None
    reason: str | None = None
    exit_criteria: Texts = None
    number: int | None = Field(default=None, description="Moves it.")


class Titled(Schema):
    title: str


# These three share their paths with reads, and ninja joins the methods of a path only within one router.
@tasks.router.post(tasks.TASKS, response={201: TaskOut}, tags=router.tags)
def add_task(request: Request, slug: str, body: NewTask) -> object:
    project = project_of(request, slug)
    key = edits.add_task(request.auth, project, body.home, body.given("home", "reason"), body.reason)
    return Status(201, _task(project, key))


@tasks.router.patch(tasks.TASK, response=TaskOut, tags=router.tags)
def change_task(request: Request, slug: str, task_id: str, body: TaskChanges) -> object:
    project, fields = project_of(request, slug), body.given("version", "reason")
    return _task(
        project,
        edits.change_task(request.auth, project, task_id, fields, version=body.version, reason=body.reason),
    )


@tasks.router.delete(tasks.TASK, response={204: None}, tags=router.tags)
def remove_task(request: Request, slug: str, task_id: str, reason: str = "") -> object:
    """One that had work on it stays, as skipped."""
    edits.remove_task(request.auth, project_of(request, slug), task_id, reason)
    return NO_CONTENT


@router.post(f"{PROJECT}/tasks/{{task_id}}/move", response=TaskOut)
def move_task(request: Request, slug: str, task_id: str, body: Move) -> object:
    """It gets a new id, and the old one still leads to it."""
    project = project_of(request, slug)
    return _task(project, edits.move_task(request.auth, project, task_id, body.group, body.reason))


@router.post(f"{PROJECT}/tasks/{{task_id}}/split", response=list[TaskOut])
def split_task(request: Request, slug: str, task_id: str, body: Split) -> object:
    project, parts = project_of(request, slug), [part.given() for part in body.parts]
    return [
        _task(project, key) for key in edits.split_task(request.auth, project, task_id, parts, body.reason)
    ]


@router.post(f"{PROJECT}/tasks/{{task_id}}/merge", response=TaskOut)
def merge_tasks(request: Request, slug: str, task_id: str, body: Merge) -> object:
    project = project_of(request, slug)
    return _task(
        project, edits.merge_tasks(request.auth, project, [task_id, *body.others], body.title, body.reason)
    )


@router.patch(f"{PROJECT}/elements/{{path:element_id}}", response={204: None})
def reclass_element(request: Request, slug: str, element_id: str, body: Reclass) -> object:
    edits.reclass_element(request.auth, project_of(request, slug), element_id, **body.dict())
    return NO_CONTENT


@router.patch(f"{PROJECT}/overview", response={204: None})
def change_overview(request: Request, slug: str, body: OverviewChanges) -> object:
    edits.change_overview(request.auth, project_of(request, slug), body.given())
    return NO_CONTENT


@router.post(f"{PROJECT}/phases", response={201: dict[str, int]})
def add_phase(request: Request, slug: str, body: NewPhase) -> object:
    number = edits.add_phase(
        request.auth, project_of(request, slug), body.title, body.starts_with, body.after
    )
    return Status(201, {"number": number})


@router.patch(f"{PROJECT}/phases/{{int:number}}", response={204: None})
def change_phase(request: Request, slug: str, number: int, body: PhaseChanges) -> object:
    edits.change_phase(request.auth, project_of(request, slug), number, body.given("number"), to=body.number)
    return NO_CONTENT


@router.delete(f"{PROJECT}/phases/{{int:number}}", response={204: None})
def remove_phase(request: Request, slug: str, number: int) -> object:
    """Its work joins the phase beside it."""
    edits.remove_phase(request.auth, project_of(request, slug), number)
    return NO_CONTENT


@router.post(f"{PROJECT}/phases/{{int:number}}/groups", response={201: dict[str, str]})
def add_group(request: Request, slug: str, number: int, body: Titled) -> object:
    return Status(201, {"id": edits.add_group(request.auth, project_of(request, slug), number, body.title)})


@router.patch(f"{PROJECT}/groups/{{group_id}}", response={204: None})
def rename_group(request: Request, slug: str, group_id: str, body: Titled) -> object:
    edits.rename_group(request.auth, project_of(request, slug), group_id, body.title)
    return NO_CONTENT


@router.delete(f"{PROJECT}/groups/{{group_id}}", response={204: None})
def remove_group(request: Request, slug: str, group_id: str) -> object:
    edits.remove_group(request.auth, project_of(request, slug), group_id)
    return NO_CONTENT


def _task(project: Project, key: str) -> dict[str, object]:
    return task_data(get_task(project, key))
