from datetime import datetime
from typing import cast

from django.db.models import OuterRef, Subquery
from ninja import Field, Query, Router, Schema, Status

from plans.actions.projects import (
    ProjectSettings,
    change_project,
    create_project,
    delete_project,
    set_archived,
)
from plans.domain.pace import Pace
from plans.errors import BadInput
from plans.models import Phase, Project, Run, Task, Team
from plans.queries.access import Actor, get_team, teams_to_plan_in, visible_projects, visible_teams
from plans.queries.accounts import absolute
from plans.queries.drafts import DIGEST
from plans.queries.phases import obstacles_in_review
from plans.queries.projects import project_summaries
from plans.queries.review import digest_shown
from plans.queries.waiting import Errand, Kind, errands_of, tasks_of
from plans.web.api.requests import Changes, FieldsEdit, Page, Request, Window, project_of, user_of

router = Router(tags=["Projects"])
_WAITING_RUNS = Run.objects.filter(status=Run.Status.WAITING)


class ProjectChanges(Changes):
    name: str | None = None
    branch: str | None = None
    guidance: str | None = Field(
        default=None, description="Decisions already made, and context for the planner."
    )
    require_review: bool | None = Field(
        default=None, description="Whether a finished phase waits for a report."
    )
    require_proof: bool | None = Field(
        default=None, description="Whether a token can complete a task only with proof that holds."
    )
    blueprint: bool | None = Field(
        default=None, description="Whether the plan must also pass the blueprint's checks."
    )
    standard_tasks: bool | None = Field(
        default=None, description="Whether to plan CI, deployment and the like."
    )
    claim_seconds: int | None = Field(default=None, description="How long a silent agent keeps a task.")
    timeout_seconds: int | None = Field(default=None, description="How long an agent has for one try.")
    retries: int | None = Field(default=None, description="How often a failed task is handed out again.")
    exempt_files: list[str] | None = Field(
        default=None, description="Patterns of files that any task may write."
    )


class ProjectEdit(ProjectChanges, FieldsEdit):
    pass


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
    digest: str | None = Field(
        description="Names what approval would approve now. Null until there is a plan."
    )
    branch: str
    guidance: str
    require_review: bool
    require_proof: bool
    blueprint: bool
    standard_tasks: bool
    claim_seconds: int
    timeout_seconds: int
    retries: int
    exempt_files: list[str]
    archived: bool
    active_phase: int | None
    phases: list[PhaseOut]
    waits_for: list[str] = Field(description="What keeps the phase in review from closing, and what to do.")
    waiting_run: int | None = Field(description="The run that waits for answers to its calls, if one does.")
    created_at: datetime
    version: str = Field(description="Read it before the plan, and send it with an edit.")

    @staticmethod
    def resolve_version(project: Project) -> str:
        return str(project.chain.length)

    @staticmethod
    def resolve_url(project: Project) -> str:
        return absolute(project.get_absolute_url())

    @staticmethod
    def resolve_digest(project: Project) -> str | None:
        return digest_shown(project)

    @staticmethod
    def resolve_active_phase(project: Project) -> int | None:
        return next((phase.number for phase in project.phases.all() if phase.is_current), None)

    @staticmethod
    def resolve_waiting_run(project: Project) -> int | None:
        if hasattr(project, "waiting_run"):  # A list finds them all in its own query.
            return cast(int | None, project.waiting_run)
        return _WAITING_RUNS.filter(project=project).values_list("pk", flat=True).first()

    @staticmethod
    def resolve_waits_for(project: Project) -> list[str]:
        return [str(each) for phase in project.phases.all() for each in obstacles_in_review(phase)]


class StandingOut(Schema):
    slug: str = Field(alias="project.slug")
    tasks: int = Field(alias="progress.total", description="Without their steps.")
    done: int = Field(alias="progress.done")
    skipped: int = Field(alias="progress.skipped")
    open_findings: int = Field(alias="findings")
    pace: Pace | None = Field(description="Null until there is enough history, and once no task is left.")


class ErrandOut(Schema):
    kind: Kind
    project: str = Field(alias="project.slug")
    subject: int | str | None = Field(description="The id of its task, run or schema report.")
    text: str
    url: str = Field(description="The page where it is done.")

    @staticmethod
    def resolve_url(errand: Errand) -> str:
        return absolute(errand.path)


class OwnTaskOut(Schema):
    project: str = Field(alias="project.slug")
    id: str = Field(alias="key")
    title: str
    status: str
    url: str

    @staticmethod
    def resolve_url(task: Task) -> str:
        return absolute(task.get_absolute_url())


@router.get("/progress", response=Page[StandingOut])
def list_progress(request: Request, window: Query[Window]) -> object:
    """How far each project has come, with its pace and its likely end."""
    projects = visible_projects(request.auth).only("slug", "state", "archived")
    return {"items": project_summaries(list(window.on(projects))), "count": projects.count()}


@router.get("/account/waiting", response=Page[ErrandOut])
def list_waiting(request: Request, window: Query[Window]) -> object:
    """What waits for you in all of your projects, as far as your role lets you do it."""
    errands = errands_of(user_of(request))
    return {"items": errands[window.offset :][: window.limit], "count": len(errands)}


@router.get("/account/tasks", response=Page[OwnTaskOut])
def list_own_tasks(request: Request, window: Query[Window]) -> object:
    """Those that you or your agents hold, then the open ones that are assigned to you."""
    return window.page(tasks_of(user_of(request)))


@router.get("/projects", response=Page[ProjectOut])
def list_projects(request: Request, window: Query[Window]) -> object:
    waiting = Subquery(_WAITING_RUNS.filter(project=OuterRef("pk")).values("pk")[:1])
    projects = visible_projects(request.auth).annotate(digest=DIGEST, waiting_run=waiting)
    return window.page(projects.select_related("team", "chain").prefetch_related("phases"))


@router.post("/projects", response={201: ProjectOut})
def add_project(request: Request, body: NewProject) -> object:
    team = get_team(request.auth, body.team) if body.team else _only_team(request.auth)
    settings = ProjectSettings(**body.given("team"))
    return Status(201, create_project(request.auth, team, settings))


@router.get("/projects/{slug:slug}", response=ProjectOut)
def read_project(request: Request, slug: str) -> object:
    return project_of(request, slug)


@router.patch("/projects/{slug:slug}", response=ProjectOut)
def edit_project(request: Request, slug: str, body: ProjectEdit) -> object:
    project = project_of(request, slug)
    return change_project(request.auth, project, body.given(), body.reason, body.seen)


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
