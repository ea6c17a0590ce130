"""Writes the task that mends one finding, or several in one file."""

from collections import defaultdict
from collections.abc import Sequence

from plans.domain.findings.finding import Finding, FindingKind
from plans.domain.markdown import code
from plans.domain.paths import file_key
from plans.domain.phrases import count, excerpt
from plans.domain.plan import Complexity, Origin, Task

MOST_SINGLE_TASKS = 25
_SMALL_TASK = 3
_PLACE_WIDTH = 120


def bundles(findings: Sequence[Finding]) -> list[list[int]]:
    """The indexes of the findings that go into each task."""
    if len(findings) <= MOST_SINGLE_TASKS:
        return [[at] for at in range(len(findings))]
    shared = defaultdict(list)
    for at, finding in enumerate(findings):
        shared[finding.kind == FindingKind.COVERAGE_GAP, file_key(finding.file or "")].append(at)
    return list(shared.values())


def fix_task(findings: Sequence[Finding], test_command: str) -> Task:
    """The caller gives it its id."""
    files = {file_key(file): file for finding in findings if (file := finding.repository_file)}
    suite = [f"{code(test_command)} exits 0"] if test_command else []
    is_testing = all(finding.kind == FindingKind.COVERAGE_GAP for finding in findings)
    return Task(
        id="P0.F.0",
        title=_title(findings[0]) if len(findings) == 1 else _shared_title(findings),
        objective="\n\n".join(map(_account, findings)),
        files=tuple(files.values()),
        acceptance=(*dict.fromkeys(map(_criterion, findings)), *suite),
        gates=(test_command,) if test_command else (),
        owner_type="qa" if is_testing else "",
        complexity=Complexity.LOW if len(findings) <= _SMALL_TASK else Complexity.MEDIUM,
        origin=Origin.FINDING,
    )


def _title(finding: Finding) -> str:
    place, what = _within(finding.location), _short(finding.title)
    if finding.kind == FindingKind.COVERAGE_GAP:
        return f"Add the missing test{place} - {what}"
    if finding.kind == FindingKind.TEST_FAILURE:
        return f"Fix the {'failing test' if finding.test else 'test problem'}{place} - {what}"
    return f"Fix the defect{place} - {what}"


def _shared_title(findings: Sequence[Finding]) -> str:
    place, kinds = _within(findings[0].file or ""), {finding.kind for finding in findings}
    if kinds == {FindingKind.COVERAGE_GAP}:
        return f"Add {count(len(findings), 'missing test')}{place}"
    noun = "failing test" if all(finding.test for finding in findings) else "finding"
    return f"Fix {count(len(findings), noun)}{place}"


def _within(location: str) -> str:
    """A remark such as "no file for this alert" is kept for the objective."""
    is_remark = " " in location and "." not in location
    if not location or is_remark or len(location) > _PLACE_WIDTH:
        return ""
    return f" in {code(location)}"


def _short(title: str) -> str:
    line = excerpt(title, 90)
    return f"{line}`" if line.count("`") % 2 else line


def _account(finding: Finding) -> str:
    place = f" at {code(finding.location)}" if finding.location else ""
    heading = f"{finding.severity.capitalize()} finding{place}: {finding.title}"
    return f"{heading}\n\n{finding.detail}" if finding.detail.strip() else heading


def _criterion(finding: Finding) -> str:
    what = f"“{_short(finding.title)}”"
    if finding.test:
        return f"The test {code(finding.test)} runs and passes"
    if finding.kind == FindingKind.COVERAGE_GAP:
        return f"A test for {what} passes, and fails when that behaviour is broken"
    return (
        f"The review or check that reported {what}{_within(finding.location)} no longer does when run again"
    )
