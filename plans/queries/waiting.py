"""What waits for a person in all of their projects. It takes the same few queries however many there are."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum, auto

from django.db.models import Case, Count, Exists, OuterRef, Q, QuerySet, When
from django.db.models.functions import Coalesce
from django.urls import reverse

from plans.domain.plan import Status
from plans.models import Draft, Phase, Project, Question, Revision, Role, Run, SchemaReport, Task, User
from plans.models.projects import bulk_of
from plans.queries.pull_requests import waiting_merges
from plans.text.phrases import count, excerpt

Projects = Mapping[int, Project]


class Kind(StrEnum):
    PLAN = auto()
    DRAFT = auto()
    SCHEMA_CHANGE = auto()
    PHASE = auto()
    MERGE = auto()
    FAILED_RUN = auto()
    RELAYED_RUN = auto()
    QUESTIONS = auto()
    TASK_QUESTION = auto()
    FAILED_TASK = auto()


@dataclass(frozen=True)
class Errand:
    kind: Kind
    project: Project
    text: str
    route: str
    """The portal's page where it is done."""
    subject: int | str | None = None
    """The id of the task, run or report that the page is about."""
    anchor: str = ""

    @property
    def path(self) -> str:
        return reverse(self.route, args=list(filter(None, [self.project.slug, self.subject]))) + self.anchor


def errands_of(user: User) -> list[Errand]:
    """Only what their role lets them do. What holds up a whole project comes first."""
    projects = _projects(user, Role.LEAD, Role.MEMBER).only("name", "slug", "state").in_bulk()
    led = projects.keys() & set(_projects(user, Role.LEAD).values_list("pk", flat=True))
    return [
        *_decisions(projects, led),
        *_merges(projects, led),
        *_runs(projects),
        *_questions(projects),
        *_stuck_tasks(projects, led, user),
    ]


def tasks_of(user: User) -> QuerySet[Task]:
    """A person's tasks: those that they or their agents hold, then those assigned to them."""
    mine = Q(assignee=user, status__in=Status.unsettled()) | Q(claimed_by=user, status=Status.IN_PROGRESS)
    tasks = Task.objects.filter(mine, project__in=_projects(user, *Role))
    held_first = Case(When(status=Status.IN_PROGRESS, then=0), default=1)
    return (
        tasks.select_related("project").defer(*bulk_of("project")).order_by(held_first, "project", "position")
    )


def _projects(user: User, *roles: Role) -> QuerySet[Project]:
    teams = user.memberships.filter(role__in=roles).values("team")
    return Project.objects.filter(team__in=teams, archived=False)


def _decisions(projects: Projects, led: set[int]) -> Iterator[Errand]:
    drafts = set(Draft.objects.filter(project__in=projects).values_list("project", flat=True))
    for pk, project in projects.items():
        # A draft must be decided before its plan can be approved, and until then a member may do that.
        if pk in drafts and (pk in led or not project.is_approved):
            yield Errand(Kind.DRAFT, project, "Decide on a draft", "changes")
        elif pk in led and project.state == Project.State.DRAFT:
            yield Errand(Kind.PLAN, project, "Review and approve the plan", "review")
    reports = SchemaReport.objects.filter(project__in=led, state=SchemaReport.State.PENDING)
    for pk, report in reports.values_list("project", "pk"):
        text = "Decide on a HIGH-risk change to the schema"
        yield Errand(Kind.SCHEMA_CHANGE, projects[pk], text, "schema_report", report)
    phases = Phase.objects.filter(project__in=led, status=Phase.Status.IN_REVIEW).order_by("-project")
    for pk, number in phases.values_list("project", "number"):
        yield Errand(Kind.PHASE, projects[pk], f"Phase {number} waits for its review", "board")


def _merges(projects: Projects, led: set[int]) -> Iterator[Errand]:
    merges = waiting_merges().filter(pull_request__project__in=led)
    for pk, key, problem in merges.values_list(
        "pull_request__project", Coalesce("task__key", "key"), "problem"
    ):
        text = f"{key} is merged, but not done: {excerpt(problem, 120)}"
        yield Errand(Kind.MERGE, projects[pk], text, "board", anchor="#merges")


def _runs(projects: Projects) -> Iterator[Errand]:
    """A failure is over once there is a later run, or a plan has been imported, restored or approved since."""
    later_run = Run.objects.filter(project=OuterRef("project"), pk__gt=OuterRef("pk"))
    later_plan = Revision.objects.filter(project=OuterRef("project"), created_at__gt=OuterRef("finished_at"))
    failed = Q(status=Run.Status.FAILED) & ~Exists(later_run) & ~Exists(later_plan)
    runs = Run.objects.filter(failed | Q(status=Run.Status.WAITING), project__in=projects)
    for pk, run, status in runs.values_list("project", "pk", "status"):
        if status == Run.Status.FAILED:
            yield Errand(Kind.FAILED_RUN, projects[pk], f"Run {run} failed", "run", run)
        else:
            yield Errand(Kind.RELAYED_RUN, projects[pk], f"Run {run} waits for relayed answers", "run", run)


def _questions(projects: Projects) -> Iterator[Errand]:
    unanswered = Question.objects.filter(project__in=projects, answer="").order_by("-project")
    for pk, asked in unanswered.values_list("project").annotate(Count("pk")):
        if projects[pk].state != Project.State.COMPLETE:
            text = f"Answer {count(asked, 'question')}"
            yield Errand(Kind.QUESTIONS, projects[pk], text, "review", anchor="#questions")


def _stuck_tasks(projects: Projects, led: set[int], user: User) -> Iterator[Errand]:
    """An assigned task waits for its assignee and the leads, and any other for whoever sees it first."""
    stuck = Task.objects.filter(project__in=projects, status__in=Status.stuck()).order_by(
        "-project", "position"
    )
    mine = stuck.filter(Q(project__in=led) | Q(assignee=None) | Q(assignee=user))
    rows = mine.exclude(status=Status.BLOCKED, question="").values_list("project", "key", "title", "question")
    for pk, key, title, question in rows:
        if question:
            yield Errand(
                Kind.TASK_QUESTION, projects[pk], f"{key} asks: {excerpt(question, 120)}", "task", key
            )
        else:
            yield Errand(Kind.FAILED_TASK, projects[pk], f"{key} failed: {excerpt(title, 120)}", "task", key)
