"""The plan as a whole: reading, importing and approving it, its draft and its revisions."""

from datetime import datetime
from typing import Any

from django.http import HttpResponse
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile

from plans.actions.approval import approve_plan
from plans.actions.bulk import for_each_task
from plans.actions.drafts import accept_draft, reject_draft
from plans.actions.imports import import_plan
from plans.actions.progress import complete_task
from plans.actions.revisions import restore_revision
from plans.api.auth import Request, project_of
from plans.api.bodies import Reason
from plans.api.paging import Page, Window
from plans.domain.checks import check
from plans.domain.diff import diff
from plans.domain.gate import obstacles
from plans.domain.review import Change
from plans.downloads import plan_download
from plans.formats.plans import plan_from_data
from plans.formats.plans.report_data import problem_to_data, report_to_data
from plans.models import Role
from plans.queries.access import require_role
from plans.queries.drafts import get_preview, get_revision, plan_in_view, told
from plans.queries.plan_values import load_plan
from plans.queries.ticks import offered_ticks
from plans.uploads import uploads_from

router = Router(tags=["Plan"])
PROJECT = "/projects/{slug:slug}"


class Export(Schema):
    format: str = Field(default="json", description="A format of several files comes as a zip.")


class Which(Export):
    draft: bool = Field(
        default=False, description="The pending draft, as it would stand if it were approved now."
    )


class ImportOut(Schema):
    format: str
    tasks: int
    is_pending: bool = Field(description="Whether it waits as a draft beside an approved plan.")
    notices: list[str]


class RevisionOut(Schema):
    number: int
    cause: str
    author: str
    created_at: datetime


class RestoredOut(RevisionOut):
    clashes: list[str] = Field(description="What could not be brought back, and why.")


class ChangesOut(Schema):
    changes: list[Change]
    clashes: list[str] = []


class TicksOut(Schema):
    offered: list[str]
    completed: list[str]
    refused: dict[str, str]
    notices: list[str]


@router.get(f"{PROJECT}/plan")
def read_plan(request: Request, slug: str, which: Query[Which]) -> HttpResponse:
    """The approved plan or, before that, the draft."""
    project = project_of(request, slug)
    return plan_download(plan_in_view(project, draft=which.draft), which.format, name=project.slug)


@router.get(f"{PROJECT}/plan/checks", response=dict[str, Any])
def read_checks(request: Request, slug: str, draft: bool = False) -> object:
    """As `planner validate --json`, with all that stands before approval under `obstacles`."""
    project = project_of(request, slug)
    plan = plan_in_view(project, draft=draft)
    report = check(plan, exempt_files=project.exempt_files)
    return report_to_data(plan, report) | {
        "obstacles": [problem_to_data(each) for each in obstacles(plan, report)]
    }


@router.post(f"{PROJECT}/plan/import", response={201: ImportOut})
def add_import(request: Request, slug: str, file: File[list[UploadedFile]], tag: Form[str] = "") -> object:
    """`tag` chooses among the lists of a Task Master file."""
    project = project_of(request, slug)
    return Status(201, import_plan(request.auth, project, uploads_from(file), tag=tag))


@router.post(f"{PROJECT}/plan/approve", response=RevisionOut)
def approve(request: Request, slug: str) -> object:
    """Approves the plan or its pending draft. With 409, `problems` lists all that stands in the way."""
    return approve_plan(request.auth, project_of(request, slug))


@router.post(f"{PROJECT}/plan/ticks", response=TicksOut)
def add_ticks(
    request: Request, slug: str, file: File[list[UploadedFile]], apply: Form[bool] = False
) -> object:
    """Reads exported PHASE_n.MD files, and offers their ticked boxes. With `apply`, completes those tasks."""
    project = project_of(request, slug)
    require_role(request.auth, project.team_id, Role.MEMBER)
    ticks = offered_ticks(project, [(upload.name, upload.content) for upload in uploads_from(file)])
    offered = [task.key for task in ticks.offered]
    outcome = for_each_task(
        project, offered if apply else [], lambda key: complete_task(request.auth, project, key)
    )
    return {
        "offered": offered,
        "completed": outcome.done,
        "refused": outcome.refused,
        "notices": ticks.notices,
    }


@router.get(f"{PROJECT}/draft", response=ChangesOut)
def read_draft(request: Request, slug: str) -> object:
    """What the pending draft would change now."""
    preview = get_preview(project_of(request, slug))
    return {
        "changes": diff(preview.live, preview.plan),
        "clashes": told(preview.clashes),
    }


@router.post(f"{PROJECT}/draft/accept", response={204: None})
def accept(request: Request, slug: str) -> object:
    """For a plan that is not approved yet. After that, approve the draft."""
    accept_draft(request.auth, project_of(request, slug))
    return Status(204, None)


@router.post(f"{PROJECT}/draft/reject", response={204: None})
def reject(request: Request, slug: str, body: Reason = Reason()) -> object:
    reject_draft(request.auth, project_of(request, slug), body.reason)
    return Status(204, None)


@router.get(f"{PROJECT}/revisions", response=Page[RevisionOut])
def list_revisions(request: Request, slug: str, window: Query[Window]) -> object:
    return window.page(project_of(request, slug).revisions.defer("plan"))


@router.get(f"{PROJECT}/revisions/{{int:number}}")
def read_revision(request: Request, slug: str, number: int, export: Query[Export]) -> HttpResponse:
    revision = get_revision(project_of(request, slug), number)
    return plan_download(plan_from_data(revision.plan), export.format, name=f"{slug}-{number}")


@router.get(f"{PROJECT}/revisions/{{int:number}}/changes", response=ChangesOut)
def compare(request: Request, slug: str, number: int, to: int | None = None) -> object:
    """From this revision to another, or to the live plan."""
    project = project_of(request, slug)
    after = load_plan(project) if to is None else plan_from_data(get_revision(project, to).plan)
    return {"changes": diff(plan_from_data(get_revision(project, number).plan), after)}


@router.post(f"{PROJECT}/revisions/{{int:number}}/restore", response=RestoredOut)
def restore(request: Request, slug: str, number: int) -> object:
    """As a new revision, without undoing progress."""
    revision, clashes = restore_revision(request.auth, project_of(request, slug), number)
    return RevisionOut.from_orm(revision).dict() | {"clashes": told(clashes)}
