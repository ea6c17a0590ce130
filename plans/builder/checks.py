"""Decides whether a commit does its task: what it may change, its gates, and the repository's tests."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePosixPath

from plans.builder import config
from plans.builder.commands import TIMED_OUT, Failure, Ran, Results
from plans.builder.git import Repository
from plans.builder.project import Assignment, is_among
from plans.builder.site import Job
from plans.domain.findings import Finding
from plans.domain.paths import is_exempt
from plans.domain.test_contract import is_test_file
from plans.text.markdown import code
from plans.text.phrases import listing

WHOLE_SUITE = "the test command"
"""Stands for all the tests in a report, when the runner does not name them."""

_IMPORT = re.compile(r"(?:import|from|use|using|require)\b.*|")
_FAULT = re.compile(r"fail|error|panic|exception|not ok|not found|[✗✘×✖]", re.IGNORECASE)
_VARYING = re.compile(r"0x[0-9a-f]+|\d+(?:\.\d+)? ?(?:m?s|seconds)\b|(?<=:)\d+|(?<=line )\d+|/\S*/checkout")


def guard(
    repository: Repository, task: Assignment, parent: str, changes: Mapping[str, str], commit: str
) -> None:
    """Refuses a change to the rules that the task is judged by."""
    if any(is_among(path, [config.FILE]) for path in changes):
        raise Failure(f"It changed {config.FILE}, which no task may change.")
    for path, letter in changes.items():
        if letter == "A" or task.owns(path) or not is_test_file(path):
            continue
        before, after = (_test_lines(repository.text(each, path)) for each in (parent, commit))
        if letter == "D" or after[: len(before)] != before:
            raise Failure(
                f"It {'removed' if letter == 'D' else 'rewrote'} {code(path)}, a test file that is not among "
                "its files. It may only add imports to that file, and new tests at its end."
            )


def guard_held(
    repository: Repository, task: Assignment, commit: str, paths: Collection[str], held: list[str]
) -> None:
    taken = [path for path in paths if is_among(path, held) and not task.owns(path) and not is_exempt(path)]
    # An empty file that two tasks both need, such as `__init__.py`, merges with whatever its owner writes.
    if taken := [p for p in taken if repository.text(commit, p) or repository.text(f"{commit}^", p)]:
        raise Failure(f"It changed {listing(list(map(code, taken)))}, which another task is working on.")


def _test_lines(text: str) -> list[str]:
    return [line for line in map(str.rstrip, text.splitlines()) if not _IMPORT.fullmatch(line)]


def run_checks(job: Job, commit: str, task: Assignment | None = None, added: Collection[str] = ()) -> Results:
    """In a fresh worktree, so that nothing passes because of a file that is not committed."""
    with job.runner(commit) as runner:
        setup = runner.setup()
        foreign = [path for path in added if task and not task.owns(path) and not is_exempt(path)]
        before = runner.worktree.written_at(foreign)
        # The tests come first, so that a gate cannot change what they see.
        tests = runner.tests()
        gates = tuple(
            runner.gate(gate, parts)
            for gate in (task.gates if task else ())
            if gate != job.config.test and (parts := job.config.allowed_parts(gate))
        )
        after = runner.worktree.written_at(foreign)
    litter = tuple(path for path in foreign if before[path] != after[path])
    results = Results(setup=setup, gates=gates, tests=tests, litter=litter)
    job.site.remember(commit, results)
    return results


def judge_gates(results: Results) -> None:
    """A gate that merely runs the whole suite is judged as the tests are."""
    for gate in results.gates:
        is_suite = gate.reports and _outcomes(gate) == _outcomes(results.tests) and _failures(gate)
        if gate.exit and not is_suite:
            broken = results.setup and results.setup.exit and results.setup.failure("The set-up")
            raise broken or gate.failure("Its gate")


def judge_tests(job: Job, task: Assignment, parent: str, changes: Collection[str], now: Results) -> None:
    """A failure is forgiven only if the parent commit has it too, and it is not the task's to mend."""
    setup_failed = bool(now.setup and now.setup.exit)
    if not (setup_failed or now.tests.exit or now.tests.reports):
        return
    before = job.site.results_at(parent) or run_checks(job, parent)
    if now.setup and setup_failed and not (before.setup and before.setup.exit):
        raise now.setup.failure("The set-up")
    if lost := list(_silenced(before.tests, now.tests, changes)) if not now.tests.exit else []:
        raise Failure(f"These tests passed before, and no longer run: {listing(list(map(code, lost)))}.")
    if now.tests.exit and not _is_forgiven(
        job.site.repository, task, parent, changes, before.tests, now.tests
    ):
        raise now.tests.failure("The tests")


def _is_forgiven(
    repository: Repository, task: Assignment, parent: str, changes: Collection[str], before: Ran, now: Ran
) -> bool:
    if not before.exit or now.exit == TIMED_OUT:
        return False
    if failures := _failures(now):
        old = {finding.test for finding in _failures(before)}
        is_old = all(finding.test in old and not _must_mend(task, finding) for finding in failures)
        return is_old and not any(_silenced(before, now, changes))
    if task.is_fix and _names(task.brief, WHOLE_SUITE):
        return False
    if not any(map(_holds_tests, repository.files(parent))):
        # A new repository, whose test command cannot pass until some task brings the first test.
        return not any(map(_holds_tests, changes))
    if before.reports or any(map(_holds_tests, changes)):
        return False
    # With no names to go by, the run must fail in the same words. It has no new test that could hide in it.
    faults = _faults(now)
    is_own = any(path in line for path in filter(is_test_file, task.files) for line in faults)
    return now.exit == before.exit and bool(faults) and faults <= _faults(before) and not is_own


def _holds_tests(path: str) -> bool:
    return is_test_file(path) and not re.match(r"__init__\.|conftest\.|\.", PurePosixPath(path).name)


def _failures(ran: Ran) -> list[Finding]:
    return [finding for report in ran.reports for finding in report.findings]


def _outcomes(ran: Ran) -> tuple[set[str], set[str]]:
    passed = {name for report in ran.reports for name in report.passed_tests}
    return passed, {finding.test for finding in _failures(ran)}


def _must_mend(task: Assignment, failure: Finding) -> bool:
    """Two fix tasks may share a file, so a fix answers only for the tests that its brief names."""
    if task.is_fix:
        return _names(task.brief, failure.test.partition("[")[0])
    return any(_is_in(failure.test, path) for path in filter(is_test_file, task.files))


def _names(brief: str, test: str) -> bool:
    return bool(re.search(rf"{re.escape(test)}(?!\w)", brief.replace("\\", "")))


def _is_in(test: str, path: str) -> bool:
    """Runners name a test after its file, its module or its class, and all of those have the file's stem."""
    return bool(re.search(rf"(?<!\w){re.escape(PurePosixPath(path).stem)}(?!\w)", test.partition("[")[0]))


def _silenced(before: Ran, now: Ran, changes: Collection[str]) -> Iterator[str]:
    """Tests that were skipped or deselected from outside their own file. Parameters may come and go."""
    running = {name.partition("[")[0] for names in _outcomes(now) for name in names}
    for name in sorted({name.partition("[")[0] for name in _outcomes(before)[0]} - running):
        if not any(_is_in(name, path) for path in changes):
            yield name


def _faults(ran: Ran) -> Counter[str]:
    return Counter(_VARYING.sub("", line).strip() for line in ran.output.splitlines() if _FAULT.search(line))
