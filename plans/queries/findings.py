"""Findings, and the reports that count."""

import re
from dataclasses import dataclass

from django.db.models import Case, Q, QuerySet, When

from plans.domain.findings import Severity
from plans.domain.repository import branch_name
from plans.errors import NotFound
from plans.models import Event, EventType, Finding, Project, PullRequest, Report, Sighting

ANY_STATE = "any"
PROPOSAL_FORMAT = "proposal"
_GRAVITY = Case(*(When(severity=severity, then=at) for at, severity in enumerate(Severity)))

USUAL_BRANCHES = ("main", "master")
_HASH = re.compile(r"[0-9a-f]{7,64}", re.IGNORECASE)
# A line or a range, as Planner, a compiler or a link to a forge writes it: a.py:4-9, a.py:4:17: or a.py#L4-L9.
_LOCATION = re.compile(r"(?P<file>.+?)(?::|#L)(?P<first>[0-9]{1,9})(?:-L?(?P<last>[0-9]{1,9})|:[0-9]+)?:?")


def findings_of(project: Project) -> QuerySet[Finding]:
    return project.findings.select_related("report", "task", "owner").defer("report__content")


def counted_findings(project: Project) -> QuerySet[Finding]:
    """Version 0.1.0 also stored findings for the reports that it held, and those count for nothing."""
    return project.findings.filter(report__set_aside="")


def get_finding(project: Project, finding_id: int) -> Finding:
    finding = findings_of(project).filter(pk=finding_id).first()
    if finding is None:
        raise NotFound(f"{project} has no finding {finding_id}.")
    return finding


@dataclass(frozen=True, kw_only=True)
class FindingFilter:
    q: str = ""
    state: str = ""
    """Empty is open, or for one report's findings any."""
    severity: str = ""
    report: int | None = None

    def __bool__(self) -> bool:
        return self != FindingFilter()


def open_findings() -> QuerySet[Finding]:
    return Finding.objects.filter(state=Finding.State.OPEN, report__set_aside="")


def find_findings(project: Project, wanted: FindingFilter) -> QuerySet[Finding]:
    """The findings that match the filter, the most severe first."""
    findings = findings_of(project).filter(report__set_aside="").select_related("repeats__task")
    if wanted.state != ANY_STATE:
        findings = findings.filter(state=wanted.state or Finding.State.OPEN)
    return findings.filter(_matching(wanted, "task__key")).order_by(_GRAVITY, "id")


def find_sightings(report: Report, wanted: FindingFilter) -> QuerySet[Sighting]:
    """All that a report held, and what it closed, gravest first. The state is the finding's present one."""
    sightings = report.sightings.select_related(
        "finding__task", "finding__owner", "finding__report", "finding__repeat"
    ).defer("finding__report__content")
    if wanted.state not in {"", ANY_STATE}:
        sightings = sightings.filter(Q(finding__state=wanted.state) | Q(finding=None, state=wanted.state))
    return sightings.filter(_matching(wanted, "finding__task__key")).order_by(_GRAVITY, "id")


def _matching(wanted: FindingFilter, task_key: str) -> Q:
    matching = Q(severity=wanted.severity) if wanted.severity else Q()
    for word in wanted.q.split():
        matching &= (
            Q(title__icontains=word) | Q(file__icontains=word) | Q((task_key, word)) | at_location(word)
        )
    return matching


def at_location(word: str) -> Q:
    """Matches the findings that touch a place such as `refunds.py:40`. For any other word, it is empty."""
    place = _LOCATION.fullmatch(word.strip("`(),"))
    if not place:
        return Q()
    first, last = int(place["first"]), int(place["last"] or place["first"])
    reaches = Q(line__gte=first) | Q(end_line__gte=first)
    return Q(reaches, file__iendswith=place["file"].removeprefix("./"), line__lte=last)


def get_report(project: Project, report_id: int) -> Report:
    report = project.reports.defer("content").filter(pk=report_id).first()
    if report is None:
        raise NotFound(f"{project} has no report {report_id}.")
    return report


def counted_reports(project: Project) -> QuerySet[Report]:
    """A proposal is stored as a report, but it is no review and says nothing of the code."""
    return project.reports.filter(set_aside="").exclude(format=PROPOSAL_FORMAT).defer("content")


def branches_of(project: Project) -> tuple[str, ...]:
    """Where its finished work goes."""
    return (branch_name(project.branch),) if project.branch else USUAL_BRANCHES


def reason_to_hold(project: Project, branch: str) -> str:
    """Why a report for that branch is held back, or an empty string if it counts."""
    ours = branches_of(project)
    if not branch or branch_name(branch) in ours:
        return ""
    return f"It is for the branch {branch}, and the project's is {' or '.join(ours)}."


def completions(project: Project) -> QuerySet[Event]:
    """The completions of tasks, newest first."""
    return Event.objects.filter(chain=project.chain_id, action=EventType.TASK_COMPLETED)


def landings(project: Project) -> QuerySet[Event]:
    """The events at which work reached the project's branch, newest first. A merge may complete its task much later."""
    merged = Q(action=EventType.PULL_MERGED, after__into__in=branches_of(project))
    completed = Q(action=EventType.TASK_COMPLETED) & ~Q(after__has_key="pull_request")
    return Event.objects.filter(merged | completed, chain=project.chain_id)


def merges_of(pull: PullRequest) -> QuerySet[Event]:
    """One for each id that it names, oldest first."""
    merges = Event.objects.filter(chain=pull.project.chain_id, action=EventType.PULL_MERGED)
    return merges.filter(after__pull_request=pull.url).order_by("number")


def first_heard_of(project: Project, commit: str) -> int | None:
    """The event at which a report, a merge or a finished task first named the commit.

    The server has no repository to ask which of two commits is newer, so this stands in for their order.
    """
    if not commit:
        return None
    reported = counted_reports(project).filter(same_commit(commit)).order_by("as_of")
    built = completions(project).filter(task__in=project.tasks.filter(same_commit(commit))).order_by("number")
    merged = map(merges_of, project.pull_requests.filter(same_commit(commit, "merge_commit")))
    numbers = [
        number for events in (built, *merged) for number in events.values_list("number", flat=True)[:1]
    ]
    return min([*reported.values_list("as_of", flat=True)[:1], *numbers], default=None)


def same_commit(commit: str, column: str = "commit") -> Q:
    """Whether two hashes name one commit. Either may be abbreviated, and case is ignored."""
    if not _HASH.fullmatch(commit):
        return Q((column, commit))
    shorter = [commit[:length] for length in range(7, len(commit))]
    spellings = [*map(str.lower, shorter), *map(str.upper, shorter)]
    return Q((f"{column}__istartswith", commit)) | Q((f"{column}__in", spellings))
