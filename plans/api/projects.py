from dataclasses import replace
from datetime import datetime

from ninja import Field, Query, Router, Schema, Status

from plans.actions.projects import (
    ProjectSettings,
    change_project,
    create_project,
    delete_project,
    set_archived,
)
from plans.api.auth import Request, project_of
from plans.api.bodies import Changes
from plans.api.paging import Page, Window
from plans.domain.errors import BadInput
from plans.models import Phase, Project, Team
from plans.queries.access import Actor, get_team, teams_to_plan_in, visible_projects, visible_teams
from plans.queries.links import absolute

router = Router(tags=["Projects"])


class ProjectChanges(Changes):
    name: str | None = None
    branch: str | None = None
    guidance: str | None = Field(
        default=None, description="Decisions already made, and context for the planner."
    )
    require_review: bool | None = Field(
        default=None, description="Whether a finished phase waits for a report."
    )
    blueprint: bool | None = Field(
        default=None, description="Whether the plan must also pass the blueprint's checks."
    )
    standard_tasks: bool | None = Field(
        default=None, description="Whether to plan CI, deployment and the like."
    )
    claim_seconds: int | None = Field(default=None, description="How long a silent agent keeps a task.")
    retries: int | None = Field(default=None, description="How often a failed task is handed out again.")
    exempt_files: list[str] | None = Field(
        default=None, description="Patterns of files that any task may write."
    )


class NewProject(ProjectChanges, extra="ignore"):
    name: str
    team: str | None = Field(default=None, description="Its name or slug. Needed if you plan in several.")


class PhaseOut(Schema):
    number: int
    title: str
    status: Phase.Status


class ProjectOut(Schema):
    slug: str
    name: str
    team: str = Field(alias="team.name")
    url: str
    state: Project.State
    branch: str
    guidance: str
    require_review: bool
    blueprint: bool
    standard_tasks: bool
    claim_seconds: int
    retries: int
    exempt_files: list[str]
    archived: bool
    active_phase: int | None
    phases: list[PhaseOut]
    created_at: datetime

    @staticmethod
    def resolve_url(project: Project) -> str:
        return absolute(project.get_absolute_url())

    @staticmethod
    def resolve_active_phase(project: Project) -> int | None:
        return next((phase.number for phase in project.phases.all() if phase.is_current), None)


@router.get("/projects", response=Page[ProjectOut])
def list_projects(request: Request, window: Query[Window]) -> object:
    return window.page(visible_projects(request.auth).select_related("team").prefetch_related("phases"))


@router.post("/projects", response={201: ProjectOut})
def add_project(request: Request, body: NewProject) -> object:
    team = get_team(request.auth, body.team) if body.team else _only_team(request.auth)
    settings = ProjectSettings(**body.given("team"))
    return Status(201, create_project(request.auth, team, settings))


@router.get("/projects/{slug:slug}", response=ProjectOut)
def read_project(request: Request, slug: str) -> object:
    return project_of(request, slug)


@router.patch("/projects/{slug:slug}", response=ProjectOut)
def edit_project(request: Request, slug: str, body: ProjectChanges) -> object:
    project = project_of(request, slug)
    return change_project(request.auth, project, replace(ProjectSettings.of(project), **body.given()))


@router.post("/projects/{slug:slug}/archive", response=ProjectOut)
def archive(request: Request, slug: str) -> object:
    return set_archived(request.auth, project_of(request, slug), True)


@router.post("/projects/{slug:slug}/unarchive", response=ProjectOut)
def unarchive(request: Request, slug: str) -> object:
    return set_archived(request.auth, project_of(request, slug), False)


@router.delete("/projects/{slug:slug}", response={204: None})
def delete(request: Request, slug: str, confirm: str = "") -> object:
    """For good, with its history. `confirm` must be its name or slug."""
    delete_project(request.auth, project_of(request, slug), confirm)
    return Status(204, None)


def _only_team(actor: Actor) -> Team:
    # A viewer is given their team, so that the refusal is about their role.
    teams = list(teams_to_plan_in(actor)) or list(visible_teams(actor)[:1])
    if len(teams) != 1:
        slugs = ", ".join(team.slug for team in teams)
        raise BadInput(
            f"Say which `team`: {slugs}." if teams else "You are in no team. Ask a lead to add you."
        )
    return teams[0]
