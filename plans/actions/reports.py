"""A report comes in: its findings are matched with those already known, and the grave ones become tasks."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby

from django.conf import settings
from django.utils import timezone

from plans.actions.changes import ProjectChange, changing_project
from plans.actions.documents import Upload
from plans.actions.findings import close_finding, make_fix_tasks
from plans.actions.phases import advance_phases
from plans.actions.pull_reviews import weigh_reports
from plans.actions.run_work import store_report_calls
from plans.actions.task_states import set_status
from plans.domain import findings as domain
from plans.domain.findings import located
from plans.domain.plan import Origin, Status
from plans.domain.pull_requests import PullState
from plans.domain.repository import branch_name
from plans.errors import BadInput, PlannerError, WrongState
from plans.models import Event, EventType, Finding, Project, PullRequest, Report, Role, Sighting, TaskFile
from plans.models.findings import Statement
from plans.planning.llm.calls import MemoryLog
from plans.planning.llm.providers import connect
from plans.queries.access import Actor, require_role
from plans.queries.findings import (
    completions,
    counted_findings,
    counted_reports,
    first_heard_of,
    get_finding,
    get_report,
    reason_to_hold,
    same_commit,
)
from plans.queries.pull_requests import pull_requests_for
from plans.queries.runs import configured_model
from plans.reports import FreeProse, ReadReport, Unrecognised, check_count, format_of, read_report
from plans.text.cleaning import one_line, required_text
from plans.text.decoding import decode
from plans.text.phrases import count

Outcome = Sighting.Outcome
State = Statement.State
ReportRun = Sequence[tuple[Report, ReadReport]]
"""Files that were sent together. They share a source, a commit and an `as_of`."""
_GRAVEST_FIRST = list(domain.Severity)
_KEPT_CURRENT = ["state", "severity", "line", "end_line", "fingerprints", "as_of", "reason", "closed_at"]


@dataclass(frozen=True)
class Received:
    reports: Sequence[Report]
    created_tasks: Sequence[str] = ()
    is_repeat: bool = False

    @property
    def report(self) -> Report:
        return self.reports[0]

    @property
    def size(self) -> int:
        return sum(report.size for report in self.reports)

    @property
    def warnings(self) -> list[str]:
        said = (text for report in self.reports for text in [*report.warnings, report.doubt])
        return list(dict.fromkeys(filter(None, said)))


def submit_report(
    actor: Actor, project: Project, *uploads: Upload, source: str = "", branch: str = "", commit: str = ""
) -> Received:
    """Stores the files of one review or test run, all or none, and judges them together."""
    require_role(actor, project.team_id, Role.MEMBER)
    _require_approval(project)
    if not uploads:
        raise BadInput("No report was sent. Choose its file, or paste its text.")
    about = {
        "source": one_line("The source", source, limit=200, required=False),
        "branch": one_line("The branch", branch, limit=255, required=False),
        "commit": one_line("The commit", commit, limit=200, required=False),
    }
    run, logs = [], []
    for upload in {upload.content: upload for upload in uploads}.values():
        name, calls = one_line("The report's name", upload.name, limit=255), MemoryLog()
        try:
            read = _read(name, upload.content, calls)  # Before the lock, since a model may be asked.
        except PlannerError as error:
            # A file of the wrong kind does not say what its source meant to send.
            meant = [each for each in uploads if each != upload or not isinstance(error, Unrecognised)]
            _record_refusal(actor, project, about["source"], about["branch"], meant)
            raise
        report = Report(
            project_id=project.pk,
            name=name,
            content=upload.content,
            digest=hashlib.sha256(upload.content).hexdigest(),
            format=read.format,
            size=len(read.findings),
            warnings=list(read.warnings),
            sent_by=actor.name,
            **about,
        )
        run.append((report, read))
        logs.append(calls)
    reports = [report for report, _ in run]
    check_count("This run", sum(report.size for report in reports), settings.LIMITS)

    with changing_project(actor, project) as change:
        project = change.project
        held = reason_to_hold(project, about["branch"])
        pulls = pull_requests_for(project, about["branch"], about["commit"]) if held else []
        if pulls and pulls[0].state == PullState.OPEN:
            held = f"It is for the branch of {pulls[0]}, so its findings go to the brief of that one's task."
        for report in reports:
            report.number, report.set_aside = change.chain.length + 1, held
        _assess(project, run)
        comparison = None if held else FindingsUpdate(project, run)
        earlier = _repeated(project, reports)
        if earlier and not (comparison and comparison.has_news and not _were_corrected(project, earlier)):
            change.nothing_changed()
            return Received(earlier, is_repeat=True)
        for report, calls in zip(reports, logs, strict=True):
            report.save()
            store_report_calls(report, calls)
            details = {"report": report.pk, "findings": report.size, **about}
            change.record(EventType.REPORT_RECEIVED, report.name, after=details, reason=held)
        if comparison is None:
            _hold(change, run, pulls)
            return Received(reports)
        created = make_fix_tasks(change, comparison.save(change))
        advance_phases(change)
    return Received(reports, created)


def _hold(change: ProjectChange, run: ReportRun, pulls: Sequence[PullRequest]) -> None:
    """Keeps what was found on another branch. It counts only for the pull requests of that branch."""
    waiting = (sighting_of(each, said, Outcome.HELD) for each, read in run for said in read.findings)
    Sighting.objects.bulk_create(waiting, 500)
    for pull in pulls:
        weigh_reports(change, pull)
    if any(pull.state == PullState.MERGED for pull in pulls):
        advance_phases(change)


def adopt_branch(actor: Actor, project: Project, report_id: int) -> Received:
    """Makes a held report's branch the project's, which applies all that is held for it."""
    with changing_project(actor, project, Role.LEAD) as change:
        project = change.project
        report = get_report(project, report_id)
        if not report.set_aside or not report.branch:
            raise WrongState(f"{report.name} is not held for its branch, so there is none to adopt.")
        before, project.branch = project.branch, branch_name(report.branch)
        project.save(update_fields=["branch"])
        change.record(
            EventType.PROJECT_CHANGED,
            project.slug,
            before={"branch": before},
            after={"branch": project.branch},
            reason=f"To apply the report {report.name}.",
        )
        created = apply_held_reports(change)
        advance_phases(change)
    return Received([get_report(project, report_id)], created)


def correct_finding(
    actor: Actor,
    project: Project,
    finding_id: int,
    *,
    severity: domain.Severity | None = None,
    state: domain.State | None = None,
    reason: str = "",
) -> Finding:
    """Puts right what was misread in a review. Making light of a grave finding takes a lead and a reason."""
    with changing_project(actor, project) as change:
        finding = get_finding(change.project, finding_id)
        if not finding.can_be_corrected:
            raise WrongState(
                f"Finding {finding_id} cannot be corrected. That is only for one that was read from a review, "
                "and is not held, dismissed or replaced by a later one."
            )
        before, was_due = (
            {"severity": finding.severity, "state": finding.state},
            finding.as_value().makes_task,
        )
        wanted = replace(finding.as_value(), severity=severity or finding.as_value().severity)
        wanted = replace(wanted, state=state or wanted.state)
        if wanted == finding.as_value():
            raise BadInput(f"Finding {finding_id} is already {finding.severity} and {finding.state}.")
        if was_due and not wanted.makes_task:
            require_role(actor, project.team_id, Role.LEAD)
            reason = required_text("The reason", reason)
        after = {"severity": wanted.severity, "state": wanted.state, "title": finding.title}
        change.record(EventType.FINDING_CORRECTED, finding.pk, before=before, after=after, reason=reason)
        finding.severity, finding.as_of = wanted.severity, max(finding.as_of, finding.report.as_of)
        if wanted.state is domain.State.OPEN:
            finding.state, finding.reason, finding.closed_at, finding.closed_with_task = (
                State.OPEN,
                reason,
                None,
                False,
            )
        finding.save()
        if wanted.state != finding.state:
            close_finding(change, finding, State(wanted.state), reason)
        elif wanted.makes_task and not finding.has_open_task:
            make_fix_tasks(change, [finding])
        elif was_due and not wanted.makes_task:
            _skip_unstarted_fix(change, finding, reason)
        advance_phases(change)
    return get_finding(project, finding_id)


def _skip_unstarted_fix(change: ProjectChange, finding: Finding, reason: str) -> None:
    task = change.project.tasks.filter(pk=finding.task_id or 0, status=Status.TODO, started_at=None).first()
    if task and not task.findings.filter(state=State.OPEN).exclude(pk=finding.pk).exists():
        set_status(change, task, Status.SKIPPED, EventType.TASK_SKIPPED, reason)


def apply_held_reports(change: ProjectChange) -> list[str]:
    """Part of an action that changed the project's branch. Returns the ids of the tasks that it made."""
    project, due = change.project, set[int]()
    held = project.reports.exclude(set_aside="").exclude(branch="").defer("content").order_by("number", "pk")
    ours = [report for report in held if not reason_to_hold(project, report.branch)]
    for _, files in groupby(ours, key=lambda report: report.number):
        run = [(report, _read_again(report)) for report in files]
        _assess(project, run)
        for report, _ in run:
            report.set_aside = ""
            report.save(update_fields=["set_aside", "as_of", "tools", "doubt", "skipped"])
            report.sightings.all().delete()
            report.findings.filter(task=None).delete()  # Version 0.1.0 stored them for held reports too.
            change.record(EventType.REPORT_APPLIED, report.name, after={"report": report.pk})
        due |= {row.pk for row in FindingsUpdate(project, run).save(change)}
    # Tasks come last, so that a fault which a later one of these reports shows to be fixed gets none.
    still_open = project.findings.filter(state=Finding.State.OPEN).select_related("task")
    return make_fix_tasks(change, [row for row in still_open if row.pk in due and not row.has_open_task])


def _require_approval(project: Project) -> None:
    if not project.is_approved:
        raise WrongState("The plan is not approved yet, so a report has nowhere to go. Approve it first.")


def _record_refusal(
    actor: Actor, project: Project, source: str, branch: str, files: Sequence[Upload]
) -> None:
    """A cut-off file may hide a failure, so the phase waits for its source to send those formats again."""
    if source and not reason_to_hold(project, branch):
        formats = {format_of(each.content[:2000].decode("utf-8-sig", "replace")) for each in files}
        with changing_project(actor, project) as change:
            change.record(EventType.REPORT_REFUSED, source, after={"formats": sorted(formats - {"markdown"})})


def _read(name: str, content: bytes, calls: MemoryLog) -> ReadReport:
    model = configured_model()
    try:
        read = read_report(name, content, settings.LIMITS)
    except FreeProse:
        if not model:
            raise
        from plans.planning.report_reading import read_prose  # Late, with all that asking a model imports.

        return read_prose(name, decode(name, content), connect(model), calls, settings.LIMITS)
    if model and read.strays:
        from plans.planning.report_reading import rate_strays

        return rate_strays(name, read, connect(model), calls, settings.LIMITS)
    return read


def _read_again(report: Report) -> ReadReport:
    if report.format != "prose":
        return read_report(report.name, bytes(report.content), settings.LIMITS)
    # The model is not asked twice, and never under the lock.
    return ReadReport("prose", tuple(each.as_value() for each in report.sightings.all()), doubt=report.doubt)


def _assess(project: Project, run: ReportRun) -> None:
    """Notes on each report how new its code is, and whether it can be called clean."""
    first = run[0][0]
    heard = first_heard_of(project, first.commit)
    if not first.commit:  # A file that states when it was made is the same run, however often it is sent.
        dated = counted_reports(project).filter(
            digest__in=[each.digest for each, read in run if read.is_dated]
        )
        heard = dated.order_by("as_of").values_list("as_of", flat=True).first()
    skipped = sum(len(read.skipped_tests) for _, read in run)
    ran = sum(len(read.tests_run) for _, read in run)
    for report, read in run:
        report.as_of = min(heard or report.number, report.number)
        report.tools, report.doubt = list(read.tools), read.doubt
        if read.skipped_tests and skipped > ran:
            report.doubt = f"A test run skipped {count(skipped, 'test')}, and ran only {ran:,}."
            report.skipped = list(read.skipped_tests)


def _made_up_for(project: Project, run: ReportRun) -> list[int]:
    """The mostly skipped reports whose place this run takes: it has their tests, or is their file for newer code."""
    first = run[0][0]
    tests = {test for _, read in run for test in [*read.tests_run, *read.skipped_tests]}
    files = {report.name for report, read in run if read.tests_run}
    earlier = counted_reports(project).filter(source=first.source, as_of__lte=first.as_of)
    return [
        report.pk
        for report in earlier.exclude(skipped=[]).exclude(number=first.number)
        if 2 * len(tests.intersection(report.skipped)) >= len(set(report.skipped))
        or (report.name in files and report.as_of < first.as_of)
    ]


def _repeated(project: Project, reports: Sequence[Report]) -> list[Report]:
    """The stored copies of these files, if sending them again says nothing new."""
    first = reports[0]
    alike = project.reports.filter(source=first.source, branch=first.branch, commit=first.commit)
    copies = alike.filter(digest__in=[report.digest for report in reports]).defer("content").order_by("pk")
    earlier = list({report.digest: report for report in copies}.values())
    if len(earlier) < len(reports):
        return []
    since = min(report.number for report in earlier)
    if completions(project).filter(number__gt=since).exists():
        return []
    # Bad news that was overruled in between is news again.
    is_bad = any(report.doubt or report.size for report in reports)
    clean = counted_reports(project).filter(source=first.source, number__gt=since, doubt="", size=0)
    return [] if is_bad and clean.filter(format=first.format).exists() else earlier


def _were_corrected(project: Project, reports: Sequence[Report]) -> bool:
    """The same files would be misread in the same way, which is no news."""
    since = Event.objects.filter(chain=project.chain_id, number__gt=min(report.number for report in reports))
    corrected = since.filter(action=EventType.FINDING_CORRECTED).values_list("target", flat=True)
    return Sighting.objects.filter(report__in=reports, finding__in=list(map(int, corrected))).exists()


class FindingsUpdate:
    """Part of an action. It writes nothing until `save`, so that a repeat with no news can be dropped."""

    def __init__(self, project: Project, run: ReportRun) -> None:
        self.project, self.run = project, run
        first = run[0][0]
        self.source, self.commit, self.as_of = first.source, first.commit, first.as_of
        self.known: dict[object, list[Finding]] = defaultdict(list)
        for row in counted_findings(project).filter(repeat=None).select_related("task"):
            self.known[_witness(row, row.source)].append(row)
        self.sightings: list[Sighting] = []
        self.new: list[Finding] = []
        self.changed: dict[int, Finding] = {}
        self.due: list[Finding] = []
        self.closing: dict[int, tuple[Finding, State, str]] = {}
        self.has_reopened = False
        self.made_up_for = _made_up_for(project, run)

        planned = TaskFile.objects.filter(owner__project=project).exclude(owner__origin=Origin.FINDING)
        for report, read in run:
            self._match(report, list(located(read.findings, planned.values_list("path", flat=True))))
        # Good news comes last, so that a fault in any file outweighs a pass in another.
        self.still_open = {id(each.finding) for each in self.sightings if each.state == State.OPEN}
        self._weigh_marks()
        self._weigh_absences()

    @property
    def has_news(self) -> bool:
        return bool(
            self.new
            or self.due
            or self.closing
            or self.has_reopened
            or (self.made_up_for and not self.run_is_doubted)
        )

    @property
    def run_is_doubted(self) -> bool:
        return any(report.doubt for report, _ in self.run)

    def save(self, change: ProjectChange) -> list[Finding]:
        """Call it once the reports are saved. Returns the findings that need a task."""
        self.project.reports.filter(pk__in=self.made_up_for).update(skipped=[])
        Finding.objects.bulk_create(self.new, 500)
        Finding.objects.bulk_update(self.changed.values(), _KEPT_CURRENT, 100)
        Sighting.objects.bulk_create(self.sightings, 500)
        due = self._without_shared_tasks(list(dict.fromkeys(self.due)))
        for row, state, reason in self.closing.values():
            close_finding(change, row, state, reason)
        return due

    def _match(self, report: Report, findings: Sequence[domain.Finding]) -> None:
        by_witness = defaultdict(list)
        for at, finding in enumerate(findings):
            by_witness[_witness(finding, self.source)].append(at)
        places: dict[int, int] = {}
        for witness, ats in by_witness.items():
            known = [row.as_value() for row in self.known[witness]]
            pairs = domain.pair_up(known, [findings[at] for at in ats])
            places |= {ats[new]: old for new, old in pairs.items()}
        for at, said in enumerate(findings):
            known_rows = self.known[_witness(said, self.source)]
            row = known_rows[places[at]] if at in places else None
            if row and said.state != domain.State.OPEN and self._is_elsewhere(row, said):
                row = None
            outcome = self._outcome(row, said) if row else Outcome.NEW
            if row is None:
                known_rows.append(row := self._add(report, said))
            elif outcome == Outcome.CAME_BACK and row.pk and not row.has_open_task:
                known_rows[places[at]] = row = self._add(report, said, repeats=row)
            elif outcome in {Outcome.SEEN_AGAIN, Outcome.CAME_BACK}:
                self._update(row, said)
            is_current = outcome in {Outcome.NEW, Outcome.SEEN_AGAIN, Outcome.CAME_BACK}
            if is_current and row.is_grave and said.state == domain.State.OPEN and not row.has_open_task:
                self.due.append(row)
            # CI repeats the same long text at every run, and one copy is enough.
            words = replace(said, detail="") if said.detail == row.detail else said
            self.sightings.append(sighting_of(report, words, outcome, row))

    def _is_elsewhere(self, row: Finding, said: domain.Finding) -> bool:
        """A source can tell that its own finding has moved. Another may mean the same fault in another place."""
        return row.source != self.source and bool(row.line and said.line) and row.line != said.line

    def _outcome(self, old: Finding, said: domain.Finding) -> Outcome:
        if said.state != domain.State.OPEN:
            return Outcome.UNPROVEN if old.state == State.OPEN else Outcome.ALREADY_CLOSED
        if old.state == State.DISMISSED and not old.closed_with_task:
            # Dismissing it as low says nothing of it as high.
            return Outcome.DISMISSED if old.is_grave or not said.makes_task else Outcome.CAME_BACK
        if (old.state == State.FIXED or old.awaits_run) and self._is_before_fix(old):
            return Outcome.BEFORE_FIX
        return Outcome.SEEN_AGAIN if old.state == State.OPEN else Outcome.CAME_BACK

    def _is_before_fix(self, old: Finding) -> bool:
        """Whether the run is of code that was already known to have the fault, and is not the fix's own commit."""
        fix = self.project.tasks.filter(same_commit(self.commit), pk=old.task_id or 0)
        return self.as_of <= old.as_of and not (self.commit and fix.exists())

    def _add(self, report: Report, said: domain.Finding, repeats: Finding | None = None) -> Finding:
        is_open = said.state == domain.State.OPEN
        row = Finding(
            project=self.project,
            report=report,
            source=self.source,
            as_of=self.as_of if is_open else 0,
            closed_at=None if is_open else timezone.now(),
            repeats=repeats,
            **_columns(said),
        )
        self.new.append(row)
        return row

    def _update(self, row: Finding, said: domain.Finding) -> None:
        severity = min(domain.Severity(row.severity), said.severity, key=_GRAVEST_FIRST.index)
        self.has_reopened |= row.state != State.OPEN
        row.state, row.severity, row.reason, row.closed_at = State.OPEN, severity, "", None
        if self.as_of >= row.as_of:
            row.as_of, row.fingerprints = self.as_of, said.fingerprints or row.fingerprints
            if not self._is_elsewhere(row, said):
                row.line, row.end_line = said.line or row.line, said.end_line
        if row.pk:
            self.changed[row.pk] = row

    def _weigh_marks(self) -> None:
        """Those that a report itself calls fixed or suppressed."""
        for sighting in self.sightings:
            row = sighting.finding
            if row and sighting.outcome == Outcome.UNPROVEN and id(row) not in self.still_open:
                # Accepting a risk takes no new code, as a fix does.
                is_accepted = sighting.state == State.SUPPRESSED and self.as_of == row.as_of
                if is_accepted or self.as_of > row.as_of:
                    sighting.outcome = Outcome.CLOSED
                    reason = f"{sighting.report.name} marks it as {sighting.state}."
                    self.closing[row.pk] = (row, State(sighting.state), reason)

    def _weigh_absences(self) -> None:
        named = {id(each.finding) for each in self.sightings}
        for rows in self.known.values():
            for row in rows:
                if row.state != State.OPEN or row.source != self.source or id(row) in named:
                    continue
                if evidence := next(self._evidence_against(row), None):
                    report, reason = evidence
                    outcome = Outcome.CLOSED if self.as_of > row.as_of else Outcome.UNPROVEN
                    if outcome == Outcome.CLOSED:
                        self.closing[row.pk] = (row, State.FIXED, reason)
                    if outcome == Outcome.CLOSED or row.test:
                        gone = replace(row.as_value(), detail="", state=domain.State.FIXED)
                        self.sightings.append(sighting_of(report, gone, outcome, row))

    def _evidence_against(self, row: Finding) -> Iterator[tuple[Report, str]]:
        """A test that was skipped or has vanished has not passed, and a scan that broke off shows nothing."""
        for report, read in self.run:
            if row.test:
                if read.passes(row.as_value()):
                    yield report, f"The test passes in {report.name}."
            elif row.tool:
                broke_off = any(row.tool in other.tools and other.doubt for _, other in self.run)
                if read.has_scanned(row.as_value()) and not broke_off:
                    yield report, f"{row.tool} no longer finds it in {report.name}."
            # A failure told in prose has no name to pass under, so it takes both its fix and a later report.
            elif row.awaits_run and not read.tools and not report.doubt:
                yield report, f"Its fix is done, and {report.name} no longer lists it."

    def _without_shared_tasks(self, due: list[Finding]) -> list[Finding]:
        """A test that fails for two sources is two findings, and one task fixes both."""
        for witness, rows in self.known.items():
            in_hand = [row for row in rows if row.state == State.OPEN and row.has_open_task]
            others = [row for row in due if _witness(row, row.source) != witness]
            if in_hand and others:
                pairs = domain.pair_up(list(map(_in_any_suite, in_hand)), list(map(_in_any_suite, others)))
                for new, old in pairs.items():
                    others[new].task, others[new].owner_id = in_hand[old].task, in_hand[old].owner_id
                    others[new].save(update_fields=["task", "owner"])
                due = [row for row in due if not row.has_open_task]
        return due


def sighting_of(
    report: Report, said: domain.Finding, outcome: Outcome, row: Finding | None = None
) -> Sighting:
    return Sighting(report=report, finding=row, outcome=outcome, **_columns(said))


def _witness(finding: domain.Finding | Finding, source: str) -> tuple[str, str] | None:
    """Who can speak of it. A test or a scan may go another way elsewhere, but any reviewer reads the same code."""
    return (source, finding.tool) if finding.tool or finding.kind == domain.FindingKind.TEST_FAILURE else None


def _in_any_suite(row: Finding) -> domain.Finding:
    return replace(row.as_value(), fingerprints=()) if row.test else row.as_value()


def _columns(finding: domain.Finding) -> dict[str, object]:
    return asdict(finding) | {"file": finding.file or ""}
