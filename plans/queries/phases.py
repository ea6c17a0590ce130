"""A phase: what it still waits for, its Board, its chart, and what its email says."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple

from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from plans.domain.burn_up import BurnUp, burn_up
from plans.domain.findings import FindingKind, Severity
from plans.domain.plan import Origin, Status
from plans.models import Event, EventType, Finding, Phase, Project, Report, Run, Task, TaskFile, Wait
from plans.queries.findings import (
    completions,
    counted_findings,
    counted_reports,
    landings,
    merges_of,
    same_commit,
)
from plans.queries.pull_requests import merged_faults, review_key
from plans.queries.tasks import (
    FirstRows,
    Progress,
    current_phase,
    files_in_use,
    first_rows,
    holding_manual_tasks,
    left_to_people,
    open_work,
    progress_by,
    ready_tasks,
)
from plans.text.phrases import count, excerpt, listing

MOST_LISTED = 50

MOST_CARDS = 15


@dataclass(frozen=True)
class Obstacle:
    what: str
    remedy: str
    is_fault: bool = True
    """Something bad is known, so a lead needs a reason to close the phase. A missing report is no fault."""

    def __str__(self) -> str:
        return f"{self.what} {self.remedy}"


def obstacles_of(phase: Phase) -> list[Obstacle]:
    project = phase.project
    began = _began_at(phase)
    work = landings(project).filter(number__gt=began, task__phase=phase, task__validates=False)
    last_work = work.values_list("number", flat=True).first() or 0
    during = list(
        counted_reports(project).filter(number__gt=began).defer("warnings").order_by("as_of", "number", "pk")
    )
    latest = _latest_reports(during)
    # A project that does not wait for reports may never send the one that would lift a doubt.
    since = began if project.require_review else max(began, last_work)
    last_words = {report for files in latest.values() for report in files}
    standing = [each for each in during if each.number > since and (each in last_words or each.skipped)]
    found = [
        *_open_findings(phase),
        *_merged_findings(project, during, began),
        *_unclean_reports(phase, standing),
        *_refused_reports(project, during, since),
    ]
    if project.require_review and (last_work or not phase.completions):
        found += _missing_reports(phase, latest, last_work)
    return found


def obstacles_in_review(phase: Phase | None) -> list[Obstacle]:
    return obstacles_of(phase) if phase and phase.status == Phase.Status.IN_REVIEW else []


def work_in(phase: Phase) -> QuerySet[Event]:
    """The completions of its tasks since it last became active, newest first."""
    return completions(phase.project).filter(number__gt=_began_at(phase), task__phase=phase)


def _began_at(phase: Phase) -> int:
    """One phase is active at a time, so its turn began at the event that last completed one."""
    ends = Event.objects.filter(chain=phase.project.chain_id, action=EventType.PHASE_COMPLETED)
    return ends.values_list("number", flat=True).first() or 0


def _latest_reports(reports: Sequence[Report]) -> dict[tuple[str, str], list[Report]]:
    """The last word of each source on each subject. A test run does not overrule a review, or one tool another."""
    latest: dict[tuple[str, str], list[Report]] = {}
    for _, files in groupby(reports, key=lambda report: report.number):
        run: dict[tuple[str, str], list[Report]] = {}
        for report in files:
            for subject in report.tools or ["tests" if report.format == "junit" else "review"]:
                run.setdefault((report.source, subject), []).append(report)
        latest |= run
    return latest


def _open_findings(phase: Phase) -> Iterator[Obstacle]:
    grave = counted_findings(phase.project).filter(
        state=Finding.State.OPEN, severity__in=[Severity.HIGH, Severity.MEDIUM]
    )
    failing = grave.filter(kind=FindingKind.TEST_FAILURE)
    for source in failing.order_by("source").values_list("source", flat=True).distinct():
        yield Obstacle(
            f"Known to fail for {_named(source)}: {_some(failing.filter(source=source), 'test')}.",
            "That source must send a passing run of a newer commit. A lead can dismiss a test that is gone.",
        )
    # Only a lead can move a fix to a later phase, and that phase then answers for it.
    put_off = Q(task__phase__number__gt=phase.number) & ~Q(task__status=Status.SKIPPED)
    if unfixed := grave.exclude(kind=FindingKind.TEST_FAILURE).exclude(put_off):
        yield Obstacle(
            f"Still open: {_some(unfixed, 'high or medium finding')}.",
            "On the Findings page, make a task of each, or have a lead dismiss it.",
        )


def _merged_findings(project: Project, reports: Sequence[Report], began: int) -> Iterator[Obstacle]:
    """They make no task, so they stand until their source has reported on the merged code."""
    for review in merged_faults(project):
        pull = review.pull_request
        merged = merges_of(pull).exclude(task=None).values_list("number", flat=True).first()
        was_closed_over = project.chain.events.filter(number=began, number__gt=merged or 0, at__gt=review.at)
        if not merged or was_closed_over.exists():
            continue
        if not any(review_key(each) == review.key and each.as_of >= merged for each in reports):
            yield Obstacle(
                f"{review.author} has high or medium findings in {pull}, which was merged.",
                "That source must report on the project's branch, which makes tasks of those that are left.",
            )


def _unclean_reports(phase: Phase, reports: Sequence[Report]) -> Iterator[Obstacle]:
    for source, doubt in dict.fromkeys((report.source, report.doubt) for report in reports if report.doubt):
        yield Obstacle(doubt, f"A clean one from {_named(source)} must take its place.")
    listed = phase.project.findings.filter(sightings__report__in=reports, sightings__state=Finding.State.OPEN)
    if unrated := listed.filter(state=Finding.State.OPEN, severity=Severity.UNRATED).distinct():
        yield Obstacle(
            f"Nobody has weighed {_some(unrated, 'unrated finding')}.",
            "On the Findings page, make a task of each, or dismiss it.",
        )
    if red := listed.filter(state=Finding.State.DISMISSED).exclude(test="").distinct():
        yield Obstacle(
            f"Dismissed, but failing in the latest run: {_some(red, 'test')}.",
            "Send a run with no such failure.",
        )


def _refused_reports(project: Project, reports: Sequence[Report], since: int) -> Iterator[Obstacle]:
    refusals = Event.objects.filter(chain=project.chain_id, action=EventType.REPORT_REFUSED, number__gt=since)
    awaited = set()
    for source, number, details in refusals.values_list("target", "number", "after"):
        sent = {report.format for report in reports if report.source == source and report.number > number}
        if not sent or not sent.issuperset(details["formats"] if details else ()):
            awaited.add(source)
    for source in sorted(awaited):
        yield Obstacle(
            f"A report from {source} was refused.",
            "That source must send one that can be read.",
            is_fault=False,
        )


def _missing_reports(
    phase: Phase, latest: Mapping[tuple[str, str], Sequence[Report]], last_work: int
) -> Iterator[Obstacle]:
    since = landings(phase.project).filter(number__gte=last_work)

    def is_fresh(report: Report) -> bool:
        if report.as_of > last_work:
            return True
        # Its commit was heard of earlier, but it is the very one at which the work ended.
        is_later = report.number > last_work and bool(report.commit)
        return is_later and since.filter(same_commit(report.commit, "task__commit")).exists()

    stale = {key: files for key, files in latest.items() if not any(map(is_fresh, files))}
    fresh = {source for source, _ in latest.keys() - stale.keys()}
    silent = sorted(
        {f"{source} ({subject})" if source in fresh else source for source, subject in stale if source}
    )
    if silent or not fresh:
        who = f" from {listing(silent)}" if silent else ""
        old = any(report.number > last_work for files in stale.values() for report in files)
        yield Obstacle(
            f"No report{who} covers the phase's last work.",
            "Send one for a commit that has that work: the last was for older code."
            if old
            else "Send a review or a test report.",
            is_fault=False,
        )


def _named(source: str) -> str:
    return f"the source {source}" if source else "the unnamed source"


def _some(findings: QuerySet[Finding], noun: str) -> str:
    names = [excerpt(test or title, 80) for test, title in findings.values_list("test", "title")]
    return f"{count(len(names), noun)} ({listing(names, 3)})"


def phase_summary(phase: Phase) -> dict[str, Any]:
    project, tasks = phase.project, phase.tasks.filter(parent=None)
    findings = counted_findings(project)
    following = project.phases.filter(number__gt=phase.number).exclude(status=Phase.Status.COMPLETE).first()
    manual = project.tasks.filter(
        parent=None, manual=True, status__in=Status.unsettled(), phase__number__lte=phase.number
    )
    return {
        "project": {"name": project.name, "slug": project.slug},
        "phase": {"number": phase.number, "title": phase.title},
        "parts": [
            [
                "Built",
                _listed(
                    tasks.filter(status=Status.DONE).exclude(origin=Origin.FINDING),
                    "key",
                    "commit",
                    "verified",
                ),
            ],
            ["Skipped", _listed(tasks.filter(status=Status.SKIPPED), "key", "note")],
            [
                "Findings fixed",
                _listed(findings.filter(state=Finding.State.FIXED, task__phase=phase), "severity", "file"),
            ],
            ["Findings still open", _listed(findings.filter(state=Finding.State.OPEN), "severity", "file")],
            ["Manual checks left", _listed(manual, "key")],
        ],
        "next": following
        and {
            "number": following.number,
            "title": following.title,
            "reason": following.reason,
            "tasks": following.tasks.filter(parent=None, status__in=Status.unsettled()).count(),
        },
    }


def _listed(rows: QuerySet[Any], *columns: str) -> dict[str, object]:
    return {
        "rows": list(rows.values("title", *columns)[:MOST_LISTED]),
        "more": max(rows.count() - MOST_LISTED, 0),
    }


class Board(NamedTuple):
    waiting: FirstRows[Task]
    ready: FirstRows[Task]
    in_progress: FirstRows[Task]
    done: FirstRows[Task]
    skipped: FirstRows[Task]
    for_people: FirstRows[Task]
    """Failed, on hold or manual: no agent will be handed these."""
    why: Mapping[int, str]
    """What each waiting task that is shown waits for, by its row."""


def board_of(phase: Phase) -> Board:
    tasks, ready = Task.objects.filter(phase=phase, parent=None), ready_tasks(phase)
    waiting = _cards(
        tasks.filter(status=Status.TODO, manual=False)
        .exclude(pk__in=ready.values("pk"))
        .order_by("wave", "position")
    )
    started = Task.objects.filter(project=phase.project_id, parent=None, phase__number__lte=phase.number)
    stuck = Q(status__in=Status.stuck()) | Q(manual=True, status=Status.TODO)
    steps = left_to_people(phase.project_id).filter(parent__isnull=False)
    return Board(
        waiting,
        _cards(ready),
        _cards(started.filter(status=Status.IN_PROGRESS)),
        _cards(tasks.filter(status=Status.DONE).order_by(F("finished_at").desc(nulls_last=True))),
        _cards(tasks.filter(status=Status.SKIPPED)),
        _cards(started.filter(stuck) | steps),
        _reasons(phase, waiting.rows),
    )


def cards_left(project: Project) -> FirstRows[Task]:
    """What is still open once every phase is complete."""
    return _cards(left_to_people(project.pk) if project.is_approved else Task.objects.none())


def _cards(tasks: QuerySet[Task]) -> FirstRows[Task]:
    return first_rows(tasks.select_related("assignee", "claimed_by", "pull_link__pull_request"), MOST_CARDS)


def _reasons(phase: Phase, tasks: Sequence[Task]) -> dict[int, str]:
    waits = Wait.objects.filter(task__in=tasks, on__status__in=Status.unsettled())
    awaited = _grouped(waits.values_list("task", "on__key"))
    held = files_in_use().filter(owner__phase=phase)
    holders = dict(held.values_list("key", "owner__key"))
    files = TaskFile.objects.filter(owner__in=tasks, key__in=held.values("key"))
    taken = _grouped(
        (task, f"{holders[key]} holds {path}")
        for task, key, path in files.values_list("owner", "key", "path")
        if key in holders
    )
    has_work = open_work(phase).filter(validates=False).exists()

    def reason(task: Task) -> str:
        if task.validates and has_work:
            return "Waits for the rest of the phase"
        return f"Waits for {listing(awaited[task.pk], 4)}" if awaited[task.pk] else listing(taken[task.pk], 2)

    return {task.pk: reason(task) for task in tasks}


def _grouped(pairs: Iterable[tuple[int, str]]) -> defaultdict[int, list[str]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups


class PhaseChart(NamedTuple):
    phase: Phase
    progress: Progress
    chart: BurnUp | None
    """None until the phase starts."""


def charts_of(phases: Sequence[Phase]) -> list[PhaseChart]:
    tasks = Task.objects.filter(phase__in=phases, parent=None).order_by()
    progress = progress_by("phase", tasks)
    started = tasks.filter(phase__started_at__isnull=False)
    finished = _by_phase(started.filter(status=Status.DONE).values_list("phase", "finished_at"))
    # Only a task's first event can be its addition, and an index finds that without reading the others.
    first = Event.objects.filter(task=OuterRef("pk")).order_by("pk").values("pk")[:1]
    firsts = started.values(first=Subquery(first))
    additions = Event.objects.filter(pk__in=firsts, action=EventType.TASK_ADDED)
    added = _by_phase(additions.order_by().values_list("task__phase", "at"))

    def chart(phase: Phase) -> BurnUp | None:
        if phase.started_at is None:
            return None
        end = timezone.now() if phase.is_current else phase.completed_at or phase.started_at
        done, total, _ = progress[phase.pk]
        return burn_up(
            phase.started_at, end, done=done, total=total, finished=finished[phase.pk], added=added[phase.pk]
        )

    return [PhaseChart(phase, progress[phase.pk], chart(phase)) for phase in phases]


def _by_phase(rows: Iterable[tuple[int, datetime | None]]) -> dict[int, list[datetime]]:
    times = defaultdict(list)
    for phase, at in rows:
        if at:
            times[phase].append(at)
    return times


def why_nothing_is_ready(project: Project) -> str:
    """The reason, and what to do about it."""
    phase = current_phase(project)
    if not project.is_approved and (run := project.runs.filter(status=Run.Status.WAITING).first()):
        return f"Run {run.pk} is waiting for answers to its calls. Answer them to finish the plan."
    if not project.has_plan:
        return "There is no plan yet. Upload a design and plan it."
    if not project.is_approved:
        return "The plan is not approved yet. A lead must approve it."
    if phase is None:
        if left := list(left_to_people(project.pk).values_list("key", flat=True)):
            return f"Every phase is complete. A person still has to do {listing(left)}."
        return "Every phase is complete. There is nothing left to do."
    if phase.status == Phase.Status.IN_REVIEW:
        waits = " ".join(map(str, obstacles_of(phase)))
        return f"Phase {phase.number} is in review. {waits} Or ask a lead to close it."
    return " ".join(_stalls(phase))


def _stalls(phase: Phase) -> list[str]:
    def named(tasks: QuerySet[Task]) -> str:
        return listing(list(tasks.values_list("key", flat=True)))

    tasks = Task.objects.filter(phase=phase, parent=None)
    manual = Task.objects.filter(
        project=phase.project_id, manual=True, status__in=Status.unsettled(), parent=None
    )
    awaited = manual.filter(Q(awaited_by__task__in=open_work(phase)) | Q(pk__in=holding_manual_tasks(phase)))
    assigned = ready_tasks(phase).exclude(assignee=None).values_list("assignee__email", flat=True)
    held, running = tasks.filter(status=Status.BLOCKED), tasks.filter(status=Status.IN_PROGRESS)
    advice = [
        (named(running.filter(awaits_merge=False)), "In progress: {}. Ask again when one is done."),
        (named(running.filter(awaits_merge=True)), "Held by a pull request: {}. A person must see to it."),
        (named(tasks.filter(status=Status.FAILED)), "Failed: {}. A member must retry it, or a lead skip it."),
        (named(held.filter(question="")), "On hold: {}. A person must lift the hold."),
        (named(held.exclude(question="")), "Asked a question: {}. A person must answer it."),
        (named(awaited.distinct()), "Waiting for a person to do {}."),
        (listing(sorted(set(assigned))), "Ready, but assigned to {}. Use their token, or assign it again."),
    ]
    left = count(open_work(phase).count(), "open task")
    return [f"Phase {phase.number} has {left}.", *(text.format(keys) for keys, text in advice if keys)]
