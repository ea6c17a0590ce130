"""How each project stands, what in it waits for a person, and its team's patterns."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.conf import settings
from django.db.models import Case, Count, Q, QuerySet, When

from plans.domain import patterns
from plans.domain.plan import Status
from plans.errors import NotFound
from plans.models import Draft, Finding, Pattern, Phase, Project, Role, Run, SchemaReport, Task, Team, User
from plans.models.projects import bulk_of
from plans.queries.findings import open_findings
from plans.queries.tasks import Progress, progress_by
from plans.text.phrases import count, excerpt

DESIGN = settings.ASSETS_DIR / "examples" / "refunds"
RECORDING = settings.ASSETS_DIR / "examples" / "refunds-calls"
DEMO_TEAM = "Sample team"


def has_draft(project: Project) -> bool:
    return Draft.objects.filter(project=project).exists()


def pending_schema_report(project: Project) -> int | None:
    """The id of the schema report that waits for a lead."""
    pending = SchemaReport.objects.filter(project=project, state=SchemaReport.State.PENDING)
    return pending.values_list("pk", flat=True).first()


def count_open_findings(project: Project) -> int:
    return open_findings().filter(project=project).count()


class Todo(NamedTuple):
    project: Project
    text: str
    page: str
    """The name of the route where it is done."""


def todos_for(user: User) -> Iterator[Todo]:
    led, worked = _projects(user, Role.LEAD), _projects(user, Role.LEAD, Role.MEMBER)
    for project in led.filter(state=Project.State.DRAFT):
        yield Todo(project, "Review and approve the plan", "review")
    for project in led.filter(schema_reports__state=SchemaReport.State.PENDING).distinct():
        yield Todo(project, "Decide on a HIGH-risk change to the schema", "schema_reports")
    for project in led.exclude(draft=None):
        yield Todo(project, "Decide on a draft", "changes")
    for project in led.filter(phases__status=Phase.Status.IN_REVIEW):
        yield Todo(project, "A phase waits for its review", "board")
    unanswered = worked.exclude(state=Project.State.COMPLETE).filter(questions__answer="")
    for asking in unanswered.annotate(asked=Count("questions")):
        yield Todo(asking, f"Answer {count(asking.asked, 'question')}", "review")
    for project in worked.filter(runs__status=Run.Status.WAITING):
        yield Todo(project, "A relayed run waits for answers", "runs")


def tasks_of(user: User) -> QuerySet[Task]:
    """A person's tasks: those that they or their agents hold, then those assigned to them."""
    mine = Q(assignee=user, status__in=Status.unsettled()) | Q(claimed_by=user, status=Status.IN_PROGRESS)
    tasks = Task.objects.filter(mine, project__in=_projects(user, *Role).values("pk"))
    held_first = Case(When(status=Status.IN_PROGRESS, then=0), default=1)
    return (
        tasks.select_related("project").defer(*bulk_of("project")).order_by(held_first, "project", "position")
    )


def _projects(user: User, *roles: Role) -> QuerySet[Project]:
    teams = user.memberships.filter(role__in=roles).values("team")
    return Project.objects.filter(team__in=teams, archived=False).only("name", "slug")


class ProjectSummary(NamedTuple):
    project: Project
    progress: Progress
    phase: Phase | None
    planning: bool
    findings: int
    """Those that are open."""


def project_summaries(projects: Sequence[Project]) -> list[ProjectSummary]:
    progress = progress_by("project", Task.objects.filter(project__in=projects))
    current = Phase.objects.filter(project__in=projects, status__in=Phase.CURRENT)
    phases = {phase.project_id: phase for phase in current}
    runs = Run.objects.filter(project__in=projects, status__in=Run.UNFINISHED)
    planning = set(runs.values_list("project", flat=True))
    findings = dict(
        open_findings().filter(project__in=projects).order_by().values_list("project").annotate(Count("pk"))
    )
    return [
        ProjectSummary(
            each, progress[each.pk], phases.get(each.pk), each.pk in planning, findings.get(each.pk, 0)
        )
        for each in projects
    ]


def get_pattern(team: Team, pattern_id: int) -> Pattern:
    pattern = team.patterns.filter(pk=pattern_id).first()
    if pattern is None:
        raise NotFound(f"{team} has no pattern {pattern_id}.")
    return pattern


def suggested_pattern(finding: Finding) -> patterns.Pattern:
    """A first wording, for a person to improve."""
    stack = (
        item.split()[0].strip("`,:").lower()[:60]
        for item in finding.project.overview.get("stack", ())
        if item.strip()
    )
    lesson = finding.task.note if finding.task else ""
    parts = [
        f"A review found this, so guard against it: {finding.title}",
        "" if finding.detail.rstrip(". ").endswith(finding.title.rstrip(". ")) else finding.detail,
        lesson and f"The fix: {lesson}",
    ]
    return patterns.Pattern(
        excerpt(finding.title, 120), tuple(dict.fromkeys(stack)), "\n\n".join(filter(None, parts))
    )
