"""A report comes in: its findings are matched with those already known, and the grave ones become tasks."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from plans.actions.calls import store_report_calls
from plans.actions.changes import ProjectChange, changing_project
from plans.actions.documents import Upload
from plans.actions.findings import close_finding, make_fix_tasks
from plans.actions.names import one_line
from plans.actions.phases import advance
from plans.domain import findings as domain
from plans.domain.errors import WrongState
from plans.domain.findings.locating import located
from plans.domain.plan import Origin, Status
from plans.formats.decoding import decode
from plans.formats.reports import FreeProse, ReadReport, read_report
from plans.models import EventType, Finding, Project, Report, Role, TaskFile
from plans.planning.calls import MemoryLog
from plans.planning.providers import connect
from plans.queries.access import Actor, require_role
from plans.queries.model_settings import configured_model


@dataclass(frozen=True)
class Received:
    report: Report
    created_tasks: Sequence[str] = ()
    is_repeat: bool = False


def submit_report(
    actor: Actor, project: Project, upload: Upload, *, source: str = "", branch: str = "", commit: str = ""
) -> Received:
    require_role(actor, project.team_id, Role.MEMBER)
    _require_approval(project)
    identity = {
        "digest": hashlib.sha256(upload.content).hexdigest(),
        "source": one_line("The source", source, limit=200, required=False),
        "branch": one_line("The branch", branch, limit=255, required=False),
        "commit": one_line("The commit", commit, limit=200, required=False),
    }
    name, calls = one_line("The report's name", upload.name, limit=255), MemoryLog()
    read = _read(name, upload.content, calls)  # Before the lock, since a model may be asked.
    with changing_project(actor, project) as change:
        project = change.project
        same = project.reports.filter(**identity).defer("content").first()
        if same and not _has_news(same, read):
            change.nothing_changed()
            return Received(same, is_repeat=True)
        report = project.reports.create(
            name=name,
            content=upload.content,
            format=read.format,
            size=len(read.findings),
            warnings=list(read.warnings),
            set_aside=_reason_to_set_aside(project, read, identity["branch"], identity["commit"]),
            sent_by=actor.name,
            **identity,
        )
        store_report_calls(report, calls)
        details = {
            "report": report.pk,
            "findings": report.size,
            "branch": report.branch,
            "commit": report.commit,
        }
        change.record(EventType.REPORT_RECEIVED, name, after=details, reason=report.set_aside)
        if report.set_aside:
            Finding.objects.bulk_create(_row(report, finding) for finding in read.findings)
            return Received(report)
        planned = TaskFile.objects.filter(owner__project=project).exclude(owner__origin=Origin.FINDING)
        read = replace(read, findings=tuple(located(read.findings, planned.values_list("path", flat=True))))
        created = make_fix_tasks(change, _take_in(change, report, read))
        advance(change)
    return Received(report, created)


def _require_approval(project: Project) -> None:
    if not project.is_approved:
        raise WrongState("The plan is not approved yet, so a report has nowhere to go. Approve it first.")


def _read(name: str, content: bytes, calls: MemoryLog) -> ReadReport:
    try:
        return read_report(name, content, settings.LIMITS)
    except FreeProse:
        if not (model := configured_model()):
            raise
    from plans.planning.report_reading import read_prose  # Late, with all that asking a model imports.

    return read_prose(name, decode(name, content), connect(model), calls, settings.LIMITS)


def _has_news(earlier: Report, read: ReadReport) -> bool:
    """The same bytes say something new once a task has been completed, or a test has gone the other way."""
    project, since = earlier.project, earlier.created_at
    if project.tasks.filter(status=Status.DONE, finished_at__gt=since).exists():
        return True
    tests = (
        project.findings.filter(report__set_aside="", repeat=None)
        .exclude(test="")
        .values_list("test", flat=True)
    )
    passed_since = set(tests.filter(state=Finding.State.FIXED, closed_at__gt=since))
    failed_since = set(tests.filter(state=Finding.State.OPEN, report__created_at__gt=since))
    turned = failed_since & read.passed_tests or passed_since & {finding.test for finding in read.findings}
    return bool(turned) and not earlier.set_aside


def _reason_to_set_aside(project: Project, read: ReadReport, branch: str, commit: str) -> str:
    ours, theirs = (name.removeprefix("refs/heads/") for name in (project.branch, branch))
    if ours and theirs and ours != theirs:
        return f"It is for the branch {branch}, and the project's is {project.branch}."
    if not commit or not any(finding.makes_task for finding in read.findings):
        return ""
    first = project.reports.filter(_same_commit(commit), set_aside="").defer("content").last()
    fixes = project.tasks.filter(origin=Origin.FINDING, status=Status.DONE, validates=False).exclude(
        _same_commit(commit)
    )
    if first and (fix := fixes.filter(finished_at__gt=first.created_at).first()):
        return f"Its commit, {commit}, was already reported before the fix {fix.key}."
    return ""


def _same_commit(commit: str) -> Q:
    """In full, or cut as short as git cuts it."""
    if not re.fullmatch(r"[0-9a-f]{7,64}", commit):
        return Q(commit=commit)
    return Q(commit__startswith=commit) | Q(commit__in=[commit[:length] for length in range(7, len(commit))])


def _take_in(change: ProjectChange, report: Report, read: ReadReport) -> list[Finding]:
    """Brings the known findings up to date, stores the new ones, and returns those that need a task."""
    known = list(change.project.findings.filter(report__set_aside="", repeat=None).select_related("task"))
    pairs = domain.pair_up([row.as_value() for row in known], read.findings)
    new, due = [], []
    for at, finding in enumerate(read.findings):
        old = known[pairs[at]] if at in pairs else None
        row = old if old and _is_still(change, old, finding, report) else _row(report, finding, repeats=old)
        if row is not old:
            new.append(row)
        if finding.makes_task and row.state == Finding.State.OPEN and not row.task_id:
            due.append(row)
    Finding.objects.bulk_create(new, 500)
    failing = {finding.test for finding in read.findings}
    for row in known:
        if row.state == Finding.State.OPEN and row.test in read.passed_tests and row.test not in failing:
            close_finding(change, row, Finding.State.FIXED, f"The test passes in {report.name}.")
    return due


def _is_still(change: ProjectChange, old: Finding, seen: domain.Finding, report: Report) -> bool:
    """Updates a finding that was seen again. False if it has come back after its fix, and so is a new one."""
    if seen.state != domain.State.OPEN:
        if old.state == Finding.State.OPEN:
            close_finding(change, old, Finding.State(seen.state), f"{report.name} marks it as {seen.state}.")
        return True
    if old.state == Finding.State.DISMISSED:
        return old.is_grave or not seen.makes_task  # Dismissing it as low says nothing of it as high.
    if old.state != Finding.State.OPEN and not (old.task and not Status(old.task.status).settled):
        return False
    latest = {
        "state": Finding.State.OPEN,
        "severity": seen.severity,
        "line": seen.line,
        "end_line": seen.end_line,
    }
    if changed := [name for name, value in latest.items() if getattr(old, name) != value]:
        vars(old).update(latest)
        old.save(update_fields=changed)
    return True


def _row(report: Report, finding: domain.Finding, repeats: Finding | None = None) -> Finding:
    columns = asdict(finding) | {"file": finding.file or ""}
    closed_at = None if finding.state == domain.State.OPEN else timezone.now()
    return Finding(
        project_id=report.project_id, report=report, repeats=repeats, closed_at=closed_at, **columns
    )
