"""The plan as a whole: reading, importing and approving it, its draft and its revisions."""

from datetime import datetime
from typing import Any

from django.http import HttpResponse
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile

from plans.actions.drafts import accept_draft, approve_plan, import_plan, reject_draft, restore_revision
from plans.actions.tasks import complete_task, for_each_task
from plans.domain.checks import check
from plans.domain.diff import diff
from plans.domain.review import Change
from plans.domain.verdict import obstacles
from plans.formats.check_report import problem_to_data, report_to_data
from plans.models import Role
from plans.queries.access import require_role
from plans.queries.drafts import (
    clash_messages,
    digest_of,
    get_preview,
    get_revision,
    plan_in_view,
    restoration_of,
)
from plans.queries.history import last_import
from plans.queries.tasks import offered_ticks
from plans.store.loading import load_plan
from plans.web.api.requests import Page, Reason, Request, Versioned, Window, project_of
from plans.web.files import plan_download, uploads_from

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
    tasks: int = Field(description="Without their steps, as the portal counts them.")
    steps: int
    is_pending: bool = Field(
        description="Whether it waits as a draft because the plan is approved, or people's work would be lost."
    )
    notices: list[str]


class ImportReportOut(Schema):
    at: datetime | None = Field(description="Null if no plan has been imported.")
    actor: str
    reason: str = Field(description="Names the files.")
    notices: list[str] = Field(description="What was left out or only resembles a requirement, at that time.")


class RevisionOut(Schema):
    number: int
    cause: str
    author: str
    created_at: datetime


class RestoredOut(RevisionOut):
    clashes: list[str] = Field(description="What was lost, and what could not be brought back.")


class ChangesOut(Schema):
    changes: list[Change]
    clashes: list[str] = []


class DraftOut(ChangesOut):
    digest: str


class Decision(Schema):
    digest: str | None = Field(
        default=None,
        description="The project's `digest` when you read the plan. With another, the answer is 409.",
    )


class Rejection(Decision, Reason):
    pass


class Confirmation(Schema):
    digest: str | None = Field(
        default=None, description="From GET on this route. With another, the answer is 409."
    )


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


@router.get(f"{PROJECT}/plan/import", response=ImportReportOut)
def read_import(request: Request, slug: str) -> object:
    """The report of the last import, whether it became the plan or a draft."""
    if not (event := last_import(project_of(request, slug))):
        return {"at": None, "actor": "", "reason": "", "notices": []}
    notices = (event.after or {}).get("notices", [])
    return {"at": event.at, "actor": event.actor, "reason": event.reason, "notices": notices}


@router.post(f"{PROJECT}/plan/import", response={201: ImportOut})
def add_import(
    request: Request,
    slug: str,
    file: File[list[UploadedFile]],
    seen: Form[Versioned],
    tag: Form[str] = "",
) -> object:
    """`tag` chooses among the lists of a Task Master file."""
    project = project_of(request, slug)
    return Status(201, import_plan(request.auth, project, uploads_from(file), tag=tag, version=seen.version))


@router.post(f"{PROJECT}/plan/approve", response=RevisionOut)
def approve(request: Request, slug: str, body: Decision = Decision()) -> object:
    """Approves the plan or its pending draft. With 409, `problems` lists all that stands in the way."""
    return approve_plan(request.auth, project_of(request, slug), body.digest)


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


@router.get(f"{PROJECT}/draft", response=DraftOut)
def read_draft(request: Request, slug: str) -> object:
    """What the pending draft would change now."""
    project = project_of(request, slug)
    digest, preview = digest_of(project), get_preview(project)
    return {
        "digest": digest,
        "changes": diff(preview.live, preview.plan),
        "clashes": clash_messages(preview.clashes),
    }


@router.post(f"{PROJECT}/draft/accept", response={204: None})
def accept(request: Request, slug: str, body: Decision = Decision()) -> object:
    """For a plan that is not approved yet. After that, approve the draft."""
    accept_draft(request.auth, project_of(request, slug), body.digest)
    return Status(204, None)


@router.post(f"{PROJECT}/draft/reject", response={204: None})
def reject(request: Request, slug: str, body: Rejection = Rejection()) -> object:
    reject_draft(request.auth, project_of(request, slug), body.reason, body.digest)
    return Status(204, None)


@router.get(f"{PROJECT}/revisions", response=Page[RevisionOut])
def list_revisions(request: Request, slug: str, window: Query[Window]) -> object:
    return window.page(project_of(request, slug).revisions.all())


@router.get(f"{PROJECT}/revisions/{{int:number}}")
def read_revision(request: Request, slug: str, number: int, export: Query[Export]) -> HttpResponse:
    revision = get_revision(project_of(request, slug), number)
    return plan_download(revision.plan.as_value(), export.format, name=f"{slug}-{number}")


@router.get(f"{PROJECT}/revisions/{{int:number}}/changes", response=ChangesOut)
def compare(request: Request, slug: str, number: int, to: int | None = None) -> object:
    """From this revision to another, or to the live plan."""
    project = project_of(request, slug)
    after = load_plan(project) if to is None else get_revision(project, to).plan.as_value()
    return {"changes": diff(get_revision(project, number).plan.as_value(), after)}


@router.get(f"{PROJECT}/revisions/{{int:number}}/restore", response=DraftOut)
def read_restoration(request: Request, slug: str, number: int) -> object:
    """What restoring it would change now. `clashes` names what would be lost, and what cannot come back."""
    restoration = restoration_of(project_of(request, slug), number)
    return {
        "digest": restoration.digest,
        "changes": diff(restoration.live, restoration.plan),
        "clashes": clash_messages(restoration.clashes),
    }


@router.post(f"{PROJECT}/revisions/{{int:number}}/restore", response=RestoredOut)
def restore(request: Request, slug: str, number: int, body: Confirmation = Confirmation()) -> object:
    """As a new revision, without undoing progress."""
    revision, clashes = restore_revision(request.auth, project_of(request, slug), number, body.digest)
    return RevisionOut.from_orm(revision).dict() | {"clashes": clash_messages(clashes)}
