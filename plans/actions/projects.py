"""Creating, changing, archiving and deleting a project."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from django.db import transaction

from plans.actions.changes import changing_project, changing_team, free_slug, site_wide_lock
from plans.actions.documents import Upload, read_uploads, store_documents, upload_documents, upload_snapshot
from plans.actions.phases import advance_phases
from plans.actions.reports import apply_held_reports
from plans.actions.runs import start_run
from plans.domain.merge.editing import UNSEEN, Fields, Seen, merged_edit
from plans.domain.paths import DEFAULT_EXEMPT
from plans.domain.plan import Engine
from plans.errors import BadInput, NotAllowed
from plans.models import Chain, EventType, Project, Role, Run, Team, Via
from plans.queries.access import Actor, require_role, require_whole_account
from plans.queries.edits import Since
from plans.queries.projects import DESIGN
from plans.store.assessment import store_assessment
from plans.text.cleaning import one_line


@dataclass(frozen=True, kw_only=True)
class ProjectSettings:
    name: str
    branch: str = ""
    guidance: str = ""
    require_review: bool = True
    require_proof: bool = False
    blueprint: bool = False
    standard_tasks: bool = False
    claim_seconds: int = 1800
    timeout_seconds: int = 1800
    retries: int = 2
    exempt_files: Sequence[str] = DEFAULT_EXEMPT

    @classmethod
    def of(cls, project: Project) -> "ProjectSettings":
        return cls(**{name: getattr(project, name) for name in cls.__dataclass_fields__})

    def cleaned(self) -> dict[str, object]:
        if not (1 <= self.claim_seconds <= 7 * 86_400 and 0 <= self.retries <= 100):
            raise BadInput("A claim lasts from one second to a week, and a task has from 0 to 100 retries.")
        if not 1 <= self.timeout_seconds <= 7 * 86_400:
            raise BadInput("An agent's try lasts from one second to a week.")
        return asdict(self) | {
            "name": one_line("The project's name", self.name, limit=200),
            "branch": one_line("The branch", self.branch, limit=255, required=False),
            "exempt_files": [one_line("An exempt file", file, limit=255) for file in self.exempt_files],
        }


def create_project(actor: Actor, team: Team, settings: ProjectSettings, *, sample: bool = False) -> Project:
    require_whole_account(actor)
    require_role(actor, team.pk, Role.MEMBER)
    values = settings.cleaned()
    with site_wide_lock():
        slug = free_slug(Project, settings.name, default="project")
        project = Project.objects.create(
            team=team, slug=slug, sample=sample, chain=Chain.objects.create(), **values
        )
        with changing_project(actor, project) as change:
            change.record(EventType.PROJECT_CREATED, slug, after=values)
    return project


def change_project(
    actor: Actor, project: Project, fields: Fields, reason: str = "", seen: Seen = UNSEEN
) -> Project:
    """A member may change the guidance, and set a first branch. The rest decides what is checked: it takes a lead."""
    with changing_project(actor, project) as change:
        project = change.project
        current = ProjectSettings.of(project)
        edited = bool(Since(project, seen.version).edit_of(EventType.PROJECT_CHANGED))
        merged = merged_edit("the settings", asdict(current), fields, seen.fields, edited=edited)
        settings = replace(current, **merged)
        after = {name: value for name, value in settings.cleaned().items() if getattr(project, name) != value}
        if not after:
            change.nothing_changed()
            return project
        if set(after) - ({"guidance"} if project.branch else {"guidance", "branch"}):
            require_role(actor, project.team_id, Role.LEAD)
        if after.get("require_proof") is False and actor.via == Via.API:
            raise NotAllowed(
                "`require_proof` binds tokens, so no token can turn it off. A lead can, in the project's settings."
            )
        before = {name: getattr(project, name) for name in after}
        Project.objects.filter(pk=project.pk).update(**after)
        project.refresh_from_db()
        if after.keys() & {"exempt_files", "blueprint"} and project.has_plan:
            store_assessment(project)
        change.record(EventType.PROJECT_CHANGED, project.slug, before=before, after=after, reason=reason)
        if "branch" in after:
            apply_held_reports(change)
        advance_phases(change)  # A phase may have been waiting only for its review.
    return project


def set_archived(actor: Actor, project: Project, archived: bool) -> Project:
    """An archived project can be read, and nothing else."""
    with changing_project(actor, project, Role.LEAD, even_archived=True) as change:
        project = change.project
        if project.archived != archived:
            project.archived = archived
            project.save(update_fields=["archived"])
            change.record(
                EventType.PROJECT_ARCHIVED if archived else EventType.PROJECT_UNARCHIVED, project.slug
            )
        change.nothing_changed()
    return project


def delete_project(actor: Actor, project: Project, confirmation: str) -> None:
    """For good, with its design and its history. The team's history keeps the last hash of that."""
    with changing_team(actor, project.team) as team_change:
        if confirmation.strip() not in {project.slug, project.name}:
            raise BadInput(f"To delete the project for good, confirm with its name: {project.name}")
        with changing_project(actor, project, Role.LEAD, even_archived=True) as change:
            details = {"name": project.name, "events": change.chain.length, "last_hash": change.chain.head}
            team_change.record(EventType.PROJECT_DELETED, project.slug, before=details)
            change.project.delete()
            change.chain.delete()
            change.nothing_changed()


def plan_new_project(
    actor: Actor,
    team: Team,
    settings: ProjectSettings,
    uploads: Sequence[Upload],
    engine: Engine | None = None,
    repository: Upload | None = None,
) -> Run:
    """The project, its design and its first run: all or nothing. With no name, it takes the design's title."""
    require_role(actor, team.pk, Role.MEMBER)
    reading = read_uploads(uploads)
    if not settings.name.strip():
        settings = replace(settings, name=reading.suggested_name)
    with transaction.atomic():
        project = create_project(actor, team, settings)
        with changing_project(actor, project) as change:
            store_documents(change, reading)
        if repository:
            upload_snapshot(actor, project, repository)
        run = start_run(actor, project, engine)
        run.notices = list(reading.notices)
        run.save(update_fields=["notices"])
    return run


@transaction.atomic
def plan_sample(actor: Actor, team: Team) -> Run:
    project = create_project(actor, team, ProjectSettings(name="Refunds (sample)"), sample=True)
    upload_documents(
        actor, project, [Upload(file.name, file.read_bytes()) for file in sorted(DESIGN.glob("*.md"))]
    )
    return start_run(actor, project, Engine.RELAY, recorded=True)
