"""Files and their owners, the repository, changes to the schema, and a team's patterns."""

from datetime import datetime

from ninja import Field, File, Query, Router, Schema, Status, UploadedFile

from plans.actions import documents as document_actions
from plans.actions import teams
from plans.actions.schema import approve_schema_change
from plans.blueprint.schema_diff import Risk, SchemaChange
from plans.models import Pattern, SchemaReport
from plans.queries.access import get_team, require_whole_account
from plans.queries.files import impact_of_change, owners_by_file, planned_files
from plans.web.api.requests import Edit, Page, Reason, Request, Window, project_of
from plans.web.files import upload_from

router = Router(tags=["Engineering"])
PROJECT = "/projects/{slug:slug}"
PATTERNS = "/teams/{slug:team_slug}/patterns"


class FileOut(Schema):
    path: str
    tasks: list[str]


class ImpactOut(Schema):
    owners: list[str] = Field(description="The tasks that write the file.")
    neighbours: list[str] = Field(description="The other tasks that write in its module.")
    tests: list[str] = Field(description="The test files to run again.")
    commands: list[str]


class SnapshotOut(Schema):
    name: str
    notices: list[str]
    uploaded_at: datetime


class SchemaReportOut(Schema):
    id: int
    state: SchemaReport.State
    risk: Risk
    documents: str
    changes: list[SchemaChange]
    held_tasks: list[str]
    approved_by: str
    created_at: datetime

    @staticmethod
    def resolve_changes(report: SchemaReport) -> object:
        return report.as_value().changes

    @staticmethod
    def resolve_held_tasks(report: SchemaReport) -> list[str]:
        return [task.key for task in report.held_tasks.all()]


class PatternFields(Schema):
    name: str = ""
    keywords: list[str] = []
    text: str = ""


class PatternIn(PatternFields, Reason):
    pass


class PatternEdit(PatternFields, Edit):
    pass


class PatternOut(PatternFields):
    id: int
    version: str = Field(description="Send it with an edit, to learn of anyone else's since.")

    @staticmethod
    def resolve_version(pattern: Pattern) -> str:
        return str(pattern.team.chain.length)


@router.get(f"{PROJECT}/files", response=Page[FileOut])
def list_files(request: Request, slug: str, window: Query[Window]) -> object:
    project = project_of(request, slug)
    keys = planned_files(project)
    owned = owners_by_file(project, keys[window.offset : window.offset + window.limit])
    items = [{"path": path, "tasks": [task.key for task in tasks]} for path, tasks in owned.items()]
    return {"items": items, "count": keys.count()}


@router.get(f"{PROJECT}/impact", response=ImpactOut)
def read_impact(request: Request, slug: str, file: str = "") -> object:
    """What a change to a file touches."""
    impact = impact_of_change(project_of(request, slug), file)
    return impact._asdict() | {
        part: [task.key for task in getattr(impact, part)] for part in ["owners", "neighbours"]
    }


@router.post(f"{PROJECT}/repository", response={201: SnapshotOut})
def add_snapshot(request: Request, slug: str, file: File[UploadedFile]) -> object:
    """A zip of the repository, such as `git archive` makes. Later runs plan against it."""
    project = project_of(request, slug)
    return Status(201, document_actions.upload_snapshot(request.auth, project, upload_from(file)))


@router.delete(f"{PROJECT}/repository", response={204: None})
def remove_snapshot(request: Request, slug: str) -> object:
    document_actions.remove_snapshot(request.auth, project_of(request, slug))
    return Status(204, None)


@router.get(f"{PROJECT}/schema-reports", response=Page[SchemaReportOut])
def list_schema_reports(request: Request, slug: str, window: Query[Window]) -> object:
    return window.page(project_of(request, slug).schema_reports.prefetch_related("held_tasks"))


@router.post(f"{PROJECT}/schema-reports/{{int:report_id}}/approve", response=SchemaReportOut)
def approve_schema(request: Request, slug: str, report_id: int, body: Reason = Reason()) -> object:
    """Frees the tasks that a HIGH change holds."""
    return approve_schema_change(request.auth, project_of(request, slug), report_id, body.reason)


@router.post(f"{PROJECT}/findings/{{int:finding_id}}/pattern", response={201: PatternOut})
def pattern_from_finding(
    request: Request, slug: str, finding_id: int, body: PatternIn = PatternIn()
) -> object:
    """Saves a fixed finding in the team's library. What is not given comes from the finding and the stack."""
    return Status(
        201,
        teams.save_finding_as_pattern(request.auth, project_of(request, slug), finding_id, **body.dict()),
    )


@router.get(PATTERNS, response=Page[PatternOut])
def list_patterns(request: Request, team_slug: str, window: Query[Window]) -> object:
    require_whole_account(request.auth)
    team = get_team(request.auth, team_slug)
    team.chain.refresh_from_db()  # Before the patterns, so that their version is never newer than they are.
    return window.page(team.patterns.all())


@router.post(PATTERNS, response={201: PatternOut})
def add_pattern(request: Request, team_slug: str, body: PatternIn) -> object:
    return Status(201, teams.add_pattern(request.auth, get_team(request.auth, team_slug), **body.dict()))


@router.put(PATTERNS + "/{int:pattern_id}", response=PatternOut)
def change_pattern(request: Request, team_slug: str, pattern_id: int, body: PatternEdit) -> object:
    team, fields = get_team(request.auth, team_slug), body.dict(exclude={"reason", "version"})
    return teams.change_pattern(request.auth, team, pattern_id, fields, body.reason, body.seen)


@router.delete(PATTERNS + "/{int:pattern_id}", response={204: None})
def remove_pattern(request: Request, team_slug: str, pattern_id: int, edit: Query[Edit]) -> object:
    teams.remove_pattern(request.auth, get_team(request.auth, team_slug), pattern_id, edit.reason, edit.seen)
    return Status(204, None)
