"""Turns findings into fix tasks: which findings share a task, what it says, and which command checks it."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from plans.domain import ids
from plans.domain.edits.groups import find_group, with_group
from plans.domain.edits.relabelling import IdAllocator
from plans.domain.findings import Finding, FindingKind
from plans.domain.paths import file_key
from plans.domain.plan import Complexity, Origin, Plan, Status, Task, in_order
from plans.domain.test_contract import is_test_file
from plans.text.markdown import code
from plans.text.phrases import count, excerpt

MOST_SINGLE_TASKS = 25
_MOST_GATES = 10
_SMALL_TASK = 3
_PLACE_WIDTH = 120

_PARAMETERS = re.compile(r"(?<=\w)(?:\(\S*?\))?\[.*\]\Z|(?<=\w)\(.+\)\Z", re.DOTALL)
_GO_TEST = re.compile(r"\A(.*::(Test\w*))(?:/.*)?\Z", re.DOTALL)
_PYTEST = re.compile(r"(?P<module>(?:\w[\w-]*\.)*?\w+)(?P<classes>(?:\.[A-Z]\w*)*)::(?P<name>\w+)")
_SHELL = re.compile(r"[;&|<>$`\n]")
_TAKE_A_FILE = {"jest", "vitest", "mocha", "rspec", "phpunit"}


def bundles(findings: Sequence[Finding]) -> list[list[int]]:
    """Groups findings into tasks, as lists of indexes.

    The cases of one parametrised test share a task. If that leaves too many tasks, the findings of each file
    share one.
    """
    cases: dict[object, list[int]] = defaultdict(list)
    for at, finding in enumerate(findings):
        test = _without_parameters(finding.test)
        cases[at if test == finding.test else (test, finding.fingerprints)].append(at)
    if len(cases) <= MOST_SINGLE_TASKS:
        return list(cases.values())
    shared: dict[object, list[int]] = defaultdict(list)
    for bundle in cases.values():
        first = findings[bundle[0]]
        shared[first.kind == FindingKind.COVERAGE_GAP, file_key(first.file or "")] += bundle
    return list(shared.values())


def fix_task(findings: Sequence[Finding], test_command: str, related: Sequence[str] = ()) -> Task:
    """The task that fixes these findings. The caller gives it its id.

    `related` lists files that the fix may need besides those that the findings name.
    """
    named = [file for finding in findings if (file := finding.repository_file)]
    files = {file_key(file): file for file in [*related, *named]}
    gates = tuple(dict.fromkeys(gate_for(finding, test_command) for finding in findings if test_command))
    if test_command in gates or len(gates) > _MOST_GATES:
        gates = (test_command,)
    suite = [f"{code(gate)} exits 0" for gate in gates]
    is_testing = all(finding.kind == FindingKind.COVERAGE_GAP for finding in findings)
    return Task(
        id="P0.F.0",
        title=_single_title(findings[0]) if len(findings) == 1 else _shared_title(findings),
        objective="\n\n".join([*_advice(findings), *map(_account, findings)]),
        files=tuple(sorted(files.values(), key=is_test_file)),
        acceptance=(*dict.fromkeys(map(_criterion, findings)), *suite),
        gates=gates,
        owner_type="qa" if is_testing else "",
        complexity=Complexity.LOW if len(findings) <= _SMALL_TASK else Complexity.MEDIUM,
        origin=Origin.FINDING,
    )


def with_fixes(plan: Plan, phase: int, fixes: Sequence[tuple[str, Task]]) -> tuple[Plan, list[str]]:
    """Adds fix tasks to a phase, and returns the plan and their new ids.

    Each fix is a pair of its group's letter, F or T, and a task with no id yet.
    """
    numbers = IdAllocator(plan)
    added = [replace(task, id=numbers.take(f"P{phase}.{letter}")) for letter, task in fixes]
    again = _validation_again(plan, phase)
    new = added + [replace(task, id=numbers.take(f"P{phase}.{ids.VALIDATION}")) for task in again]
    for group_id in {task.place.group_id for task in new}:
        plan = with_group(plan, find_group(plan, group_id))
    return replace(plan, tasks=in_order([*plan.tasks, *new])), [task.id for task in added]


def gate_for(finding: Finding, test_command: str) -> str:
    """The command that runs only the failing test, so that other failures do not block its fix.

    It is the whole suite if the test runner is not known, or the test cannot be selected.
    """
    if not finding.test or _SHELL.search(test_command):
        return test_command
    test, words = _without_parameters(finding.test), {posixpath.basename(w) for w in test_command.split()}
    path, arguments = finding.repository_file or "", []
    if path.startswith("-"):  # A runner would take it for an option.
        return test_command
    if "pytest" in words and (node := _pytest_node(test, path)):
        arguments = [node]
    elif {"go", "test"} <= words and (found := _GO_TEST.match(test)):
        arguments = ["-run", rf"^{found[2]}\z"]
    elif words & _TAKE_A_FILE and "npm" not in words and is_test_file(path):
        arguments = [path]
    return f"{test_command} {shlex.join(arguments)}" if arguments else test_command


def _single_title(finding: Finding) -> str:
    place, what = _within(finding.location), _short(finding.title)
    if finding.kind == FindingKind.PROPOSAL:
        return finding.title
    if finding.kind == FindingKind.COVERAGE_GAP:
        return f"Add the missing test{place} - {what}"
    if finding.kind == FindingKind.TEST_FAILURE:
        return f"Fix the {'failing test' if finding.test else 'test problem'}{place} - {what}"
    return f"Fix the defect{place} - {what}"


def _shared_title(findings: Sequence[Finding]) -> str:
    place, kinds = _within(findings[0].file or ""), {finding.kind for finding in findings}
    if kinds == {FindingKind.COVERAGE_GAP}:
        return f"Add {count(len(findings), 'missing test')}{place}"
    if len(tests := {_without_parameters(finding.test) for finding in findings}) == 1 and all(tests):
        name = excerpt(tests.pop().rpartition("::")[2], 90)
        return f"Fix {count(len(findings), 'failing case')} of {code(name)}{place}"
    noun = "failing test" if all(finding.test for finding in findings) else "finding"
    return f"Fix {count(len(findings), noun)}{place}"


def _within(location: str) -> str:
    """ " in `path`" for a title. Empty if the location is too long, or is a remark such as "no file for this alert"."""
    is_remark = " " in location and "." not in location
    if not location or is_remark or len(location) > _PLACE_WIDTH:
        return ""
    return f" in {code(location)}"


def _short(title: str) -> str:
    line = excerpt(title, 90)
    return f"{line}`" if line.count("`") % 2 else line


def _advice(findings: Sequence[Finding]) -> Iterator[str]:
    if any(finding.test for finding in findings):
        yield "Fix the code under test. Change a test only where it contradicts the design, and say so in your note."
    if any(finding.kind == FindingKind.DEFECT for finding in findings):
        yield "Where a test can show the fault, add one that fails without the fix."


def _account(finding: Finding) -> str:
    place = f" at {code(finding.location)}" if finding.location else ""
    heading = f"{finding.severity.capitalize()} finding{place}: {finding.title}"
    if finding.kind == FindingKind.PROPOSAL:
        heading = f"A builder proposed this: {finding.title}"
    return f"{heading}\n\n{finding.detail}" if finding.detail.strip() else heading


def _criterion(finding: Finding) -> str:
    what = f"“{_short(finding.title)}”"
    if finding.kind == FindingKind.PROPOSAL:
        return f"A test shows that {what} is done"
    if finding.test:
        return f"The test {code(_without_parameters(finding.test))} runs and passes"
    if finding.kind == FindingKind.COVERAGE_GAP:
        return f"A test for {what} passes, and fails when that behaviour is broken"
    return (
        f"The review or check that reported {what}{_within(finding.location)} no longer does when run again"
    )


def _validation_again(plan: Plan, phase: int) -> list[Task]:
    """A new validation task, if the phase's validation began before this fix and no repeat is waiting yet."""
    checks = [t for t in plan.top_level_tasks if t.is_validation and t.place.phase == phase and not t.manual]
    begun = [task for task in checks if task.status in Status.started()]
    if not begun or any(task.origin is Origin.FINDING and task.status is Status.TODO for task in checks):
        return []
    return [
        Task(
            id=begun[0].id,
            title=f"Validate phase {phase} again, after its fixes",
            objective="The phase was validated before its latest fixes. Check that all of it still holds.",
            acceptance=tuple(
                dict.fromkeys(line for task in begun for line in task.acceptance or [task.title])
            ),
            gates=tuple(dict.fromkeys(gate for task in begun for gate in task.gates)),
            owner_type="qa",
            complexity=Complexity.LOW,
            origin=Origin.FINDING,
        )
    ]


def _without_parameters(test: str) -> str:
    """The name that every case of a parametrised test shares."""
    return _PARAMETERS.sub("", _GO_TEST.sub(r"\1", test))


def _pytest_node(test: str, raised_in: str) -> str:
    """pytest reports `tests/test_a.py::TestB::test_c` as `tests.test_a.TestB::test_c`."""
    if not (found := _PYTEST.fullmatch(test)):
        return ""
    path = f"{found['module'].replace('.', '/')}.py"
    if raised_in.endswith(f"/{path}"):  # pytest ran in a folder.
        path = raised_in
    return f"{path}{found['classes'].replace('.', '::')}::{found['name']}" if is_test_file(path) else ""
