"""What waits for one person, across their projects."""

from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import Case, Count, Q, QuerySet, When

from plans.domain.phrases import count
from plans.domain.plan import Status
from plans.models import Phase, Project, Role, Run, SchemaReport, Task, User
from plans.models.projects import bulk_of
from plans.queries.ready import OPEN


class Errand(NamedTuple):
    project: Project
    text: str
    page: str
    """The name of the route where it is done."""


def errands_for(user: User) -> Iterator[Errand]:
    led, worked = _projects(user, Role.LEAD), _projects(user, Role.LEAD, Role.MEMBER)
    for project in led.filter(state=Project.State.DRAFT):
        yield Errand(project, "Review and approve the plan", "review")
    for project in led.filter(schema_reports__state=SchemaReport.State.PENDING):
        yield Errand(project, "Decide on a HIGH-risk change to the schema", "schema_reports")
    for project in led.exclude(draft=None):
        yield Errand(project, "Decide on a draft", "changes")
    for project in led.filter(phases__status=Phase.Status.IN_REVIEW):
        yield Errand(project, "A phase waits for its review", "board")
    unanswered = worked.exclude(state=Project.State.COMPLETE).filter(questions__answer="")
    for asking in unanswered.annotate(asked=Count("questions")):
        yield Errand(asking, f"Answer {count(asking.asked, 'question')}", "review")
    for project in worked.filter(runs__status=Run.Status.WAITING):
        yield Errand(project, "A relayed run waits for answers", "runs")


def tasks_of(user: User) -> QuerySet[Task]:
    """Those that they or their agents hold, then those assigned to them."""
    mine = Q(assignee=user, status__in=OPEN) | Q(claimed_by=user, status=Status.IN_PROGRESS)
    tasks = Task.objects.filter(mine, project__in=_projects(user, *Role).values("pk"))
    held_first = Case(When(status=Status.IN_PROGRESS, then=0), default=1)
    return (
        tasks.select_related("project").defer(*bulk_of("project")).order_by(held_first, "project", "position")
    )


def _projects(user: User, *roles: Role) -> QuerySet[Project]:
    teams = user.memberships.filter(role__in=roles).values("team")
    return Project.objects.filter(team__in=teams, archived=False).only("name", "slug")
