"""How each project stands, and its team's patterns."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

from django.conf import settings
from django.db.models import Count, DateField
from django.db.models.functions import Cast
from django.utils import timezone

from plans.domain import patterns
from plans.domain.pace import Pace, pace_of
from plans.domain.plan import Status
from plans.errors import NotFound
from plans.models import Draft, Finding, Pattern, Phase, Project, Run, SchemaReport, Task, Team
from plans.queries.findings import open_findings
from plans.queries.tasks import Progress, progress_by
from plans.text.phrases import excerpt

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


class ProjectSummary(NamedTuple):
    project: Project
    progress: Progress
    phase: Phase | None
    planning: bool
    findings: int
    """Those that are open."""
    pace: Pace | None


def project_summaries(projects: Sequence[Project]) -> list[ProjectSummary]:
    progress = progress_by("project", Task.objects.filter(project__in=projects))
    current = Phase.objects.filter(project__in=projects, status__in=Phase.CURRENT)
    phases = {phase.project_id: phase for phase in current}
    runs = Run.objects.filter(project__in=projects, status__in=Run.UNFINISHED)
    planning = set(runs.values_list("project", flat=True))
    findings = dict(
        open_findings().filter(project__in=projects).order_by().values_list("project").annotate(Count("pk"))
    )
    paces = _paces(projects, progress)
    return [
        ProjectSummary(
            each,
            progress[each.pk],
            phases.get(each.pk),
            each.pk in planning,
            findings.get(each.pk, 0),
            paces.get(each.pk),
        )
        for each in projects
    ]


def _paces(projects: Sequence[Project], progress: Mapping[int, Progress]) -> dict[int, Pace | None]:
    """From the tasks as they stand, by days in UTC.

    A task that was imported as done has no time, and one that was reopened has only that of its last completion.
    """
    building = [each.pk for each in projects if each.state == Project.State.APPROVED and not each.archived]
    done = Task.objects.filter(project__in=building, parent=None, status=Status.DONE).exclude(
        finished_at=None
    )
    by_day = done.order_by().values_list("project", Cast("finished_at", DateField())).annotate(Count("pk"))
    days: defaultdict[int, dict[date, int]] = defaultdict(dict)
    for pk, day, tasks in by_day:
        days[pk][day] = tasks
    today = timezone.now().date()
    return {pk: pace_of(days[pk], progress[pk].left, today) for pk in days}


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
