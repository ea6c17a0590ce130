"""Reads JUnit XML. Its cases are counted, since the totals that it declares are often wrong."""

import io
import posixpath
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from textwrap import dedent
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from plans.domain.findings import Finding, FindingKind, Fingerprints, Severity
from plans.domain.paths import paths_in
from plans.errors import BadInput
from plans.limits import Limits
from plans.reports.checkout import is_absolute, plain_path, relative
from plans.reports.report import ReadReport, Unrecognised, check_count
from plans.text.markdown import fence_for
from plans.text.phrases import count, excerpt, listing

_LONGEST_SUITE_NAME = 500
_FAULTS = ("failure", "error")
_FLAKES = ("flakyFailure", "flakyError")
_NOT_RUN = ("skipped", "disabled", "notrun", "ignored", "pending")
# Runners leave colour codes in their output, raw or escaped, although XML allows neither.
_COLOUR = re.compile(r"(?:\x1b|&#27;|&#x1b;|#x1b)\[[\d;]*m", re.IGNORECASE)
_CONTROL = re.compile(r"[\x01-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_GO_PROGRESS = re.compile(r"^[ \t]*(?:=== [A-Z]+|--- [A-Z]+:) .*", re.MULTILINE)
_SAYS_NOTHING = re.compile(r"(?:test )?(?:failed|failure|error)?\W*", re.IGNORECASE)

_TO_DO = re.compile(r"\W*todo\b", re.IGNORECASE)
_TIMESTAMP = re.compile(r"-\d{14}\Z")
_SCRIPT = re.compile(r"\.[cm]?[jt]sx?\Z")
# Playwright puts its project, which is a browser, where others put the machine's name.
_BROWSER = re.compile(r"\A(?:\w+ )?(?:chromium|chrome|firefox|webkit|safari|edge)\Z", re.IGNORECASE)

_LONGEST_LINE = 1000
_PATH = r"(?:file://)?/?(?:[A-Za-z]:)?[^\s:()'\"<>,=]+\.[A-Za-z]\w{0,9}"
_SPACED_PATH = r"(?:file://)?/?(?:[A-Za-z]:)?[^:()]+\.[A-Za-z]\w{0,9}"
_NUMBER = r"(?P<line>\d{1,9})\b"
_PYTHON = re.compile(rf'\s*File "(?P<file>[^"]+)", line {_NUMBER}')
_PYTEST = re.compile(rf"\s*(?P<file>(?:[A-Za-z]:)?[^\s:]+\.py):{_NUMBER}:")
_JVM = re.compile(rf"\s*(?:at )?(?:\S*/)?(?P<owner>[\w.$<>-]+)[^()]*\((?P<file>[\w$-]+\.\w+):{_NUMBER}\)")
_DOTNET = re.compile(rf".* in (?P<file>{_SPACED_PATH}):line {_NUMBER}")
_NODE = re.compile(rf"\s*at (?:[^()]*\()?(?P<file>{_SPACED_PATH}):{_NUMBER}")
_ANY = re.compile(rf"(?<![^\s(\['\"])(?P<file>{_PATH})[:(]{_NUMBER}")
_LIBRARY_FILE = re.compile(
    r"(?:\A|/)(?:node_modules|site-packages|dist-packages|vendor|gems|\.cargo|rustc|pkg/mod|lib/python[\d.]+)/"
    r"|\Ainternal/.*\.js\Z|\A<|/src/(?:runtime|testing|reflect)/\w+\.(?:go|s)\Z|/Python\d*/Lib/"
    r"|\A[\w.-]+\.(?:com|org|net|io|local|internal)\Z"
)
_LIBRARY_CLASS = re.compile(
    r"(?:javax?|jdk|sun|com\.sun|junit|kotlinx?|scala|groovy|androidx?|io\.kotest|io\.restassured"
    r"|com\.google\.common|org\.(?:junit|testng|opentest4j|assertj|hamcrest|mockito|gradle|scalatest"
    r"|spockframework|springframework|hibernate|awaitility|codehaus|apache\.maven))\."
)


class Frame(NamedTuple):
    file: str
    line: int


def read_junit(name: str, text: str, limits: Limits) -> ReadReport:
    root = _parse(name, text, limits)
    if root.tag not in {"testsuites", "testsuite"} and root.find(".//testsuite") is None:
        raise Unrecognised(name, f"is XML, but starts with <{excerpt(root.tag, 40)}> and has no <testsuite>")
    attempts = list(_cases(root))
    cases, flaky = _last_attempts(attempts)
    failed = _without_parents([case for case in cases if case.failed])
    check_count(name, len(failed), limits)
    declared = _declared_faults(root)
    if declared and not any(case.has_fault for case in attempts):
        raise BadInput(
            f"{name} declares {count(declared, 'failure')}, but holds no failed case. "
            "See whether the test run broke off, and send a whole report."
        )
    if not any(case.ran or case.failed for case in cases):
        raise BadInput(f"{name} holds no test that ran, so it shows nothing. Check the test command.")
    failures = {(case.test, case.fingerprints) for case in cases if case.failed}
    passed = defaultdict(list)
    for case in cases:
        if case.ran and (case.test, case.fingerprints) not in failures:
            passed[case.test].append(case.fingerprints)
    warnings = _warnings(name, attempts, flaky, declared)
    return ReadReport(
        "junit",
        tuple(_findings(failed)),
        tuple(warnings),
        passed_tests=dict(passed),
        skipped_tests=tuple(case.test for case in cases if not (case.ran or case.failed)),
        is_dated=any(suite.get("timestamp") for suite in [root, *root.iter("testsuite")]),
    )


@dataclass(frozen=True)
class _Case:
    element: Element
    suite: Element

    @property
    def name(self) -> str:
        return self.element.get("name", "").strip() or self.owner or "(unnamed)"

    @property
    def owner(self) -> str:
        return self.element.get("classname", "").strip()

    @property
    def suite_name(self) -> str:
        return self.suite.get("name", "")[:_LONGEST_SUITE_NAME].strip().replace("\\", "/")

    @property
    def suite_file(self) -> str:
        """Jest and Vitest name a suite after its file."""
        name = self.suite_name
        return self.element.get("file") or self.suite.get("file") or (name if _is_file(name) else "")

    @property
    def test(self) -> str:
        """Jest has no classes, and two files may hold the same words. There the suite tells them apart."""
        is_class = self.owner and " " not in self.owner and self.owner != self.name
        suite = self.suite_name
        parts = [relative(suite) if not is_class or _is_file(suite) else "", self.owner, self.name]
        return "::".join(dict.fromkeys(filter(None, parts)))

    @property
    def fingerprints(self) -> Fingerprints:
        """Where it ran, without what changes from run to run: a timestamp, a checkout's folder, a machine's name."""
        file, host = relative(self.suite_file), self.suite.get("hostname", "")
        places = {
            "browser": host if _BROWSER.search(host) else "",
            "file": _end_of(file),
            "suite": _end_of(relative(_TIMESTAMP.sub("", self.suite_name))),
        }
        return tuple((name, value) for name, value in places.items() if value)

    @property
    def attempt_of(self) -> Hashable:
        """Equal for the attempts at one test. Jest and Vitest list no attempts, and let tests share a name."""
        if " " in self.owner or self.owner == self.name or _SCRIPT.search(self.owner):
            return self
        return self.test, self.fingerprints, self.suite.get("hostname"), self.element.get("line")

    def children(self, tags: Sequence[str]) -> list[Element]:
        return [child for child in self.element if child.tag in tags]

    @property
    def failed(self) -> bool:
        """A test that is marked as still to do is expected to fail."""
        marks = (mark.get(name, "") for mark in self.children(["skipped"]) for name in ("type", "message"))
        return self.has_fault and not any(map(_TO_DO.match, marks))

    @property
    def has_fault(self) -> bool:
        return bool(self.children(_FAULTS)) or self.element.get("status", "").lower() in {"fail", "failed"}

    @property
    def ran(self) -> bool:
        return not self.children(_NOT_RUN) and self.element.get("status", "").lower() not in _NOT_RUN


def _parse(name: str, text: str, limits: Limits) -> Element:
    source = io.StringIO(_CONTROL.sub("\ufffd", _COLOUR.sub("", text.lstrip())))
    depth = 0
    try:
        for event, element in iterparse(source, events=("start", "end"), forbid_dtd=True):
            depth += 1 if event == "start" else -1
            if depth > limits.nesting:
                raise limits.too_deep(name)
            element.tag = element.tag.rpartition("}")[2]
    except DefusedXmlException:
        raise BadInput(
            f"{name} declares a DTD or XML entities, which are refused. Send JUnit XML with no <!DOCTYPE>."
        ) from None
    except ParseError as error:
        raise BadInput(
            f"{name} is malformed or cut-off XML ({error}). Send the whole file, as the test runner wrote it."
        ) from None
    root: Element = element
    return root


def _cases(root: Element) -> Iterator[_Case]:
    for suite in root.iter():
        yield from (_Case(child, suite) for child in suite if child.tag == "testcase")
        # A suite that could not load or set up has the fault itself.
        if suite.tag == "testsuite" and any(child.tag in _FAULTS for child in suite):
            yield _Case(suite, suite)


def _last_attempts(attempts: Sequence[_Case]) -> tuple[list[_Case], list[str]]:
    """Each test once, and the names of those that passed only on a retry. A skipped attempt undoes no result."""
    tests = defaultdict(list)
    for case in attempts:
        tests[case.attempt_of].append(case)
    cases, flaky = [], []
    for tries in tests.values():
        last = next((case for case in reversed(tries) if case.ran or case.failed), tries[0])
        if last.failed:  # The first fault is the cause, where a later one may be of the clean-up.
            last = next(case for case in tries if case.failed)
        elif any(case.failed or case.children(_FLAKES) for case in tries):
            flaky.append(last.test)
        cases.append(last)
    return cases, flaky


def _end_of(path: str) -> str:
    return "/".join(path.split("/")[-2:]) if is_absolute(path) else path


def _is_file(name: str) -> bool:
    return "." in name and paths_in(name) == (name.removeprefix("./"),)


def _without_parents(failed: Sequence[_Case]) -> list[_Case]:
    """Go fails a test when a sub-test fails. One with something of its own to say has also failed itself."""
    parents = {
        (case.owner, case.name[: slash.start()])
        for case in failed
        for slash in re.finditer("/", case.name[:1000])
    }
    return [
        case
        for case in failed
        if (case.owner, case.name) not in parents or not _SAYS_NOTHING.fullmatch(_output(case))
    ]


def _output(case: _Case) -> str:
    parts = []
    for fault in case.children(_FAULTS):
        message = fault.get("message", "").strip()
        body = dedent(_GO_PROGRESS.sub("", "".join(fault.itertext()))).strip()
        is_said = message in body or (body and _SAYS_NOTHING.fullmatch(message))
        parts += [body] if is_said else [message, body]
    return "\n\n".join(filter(None, parts))


def _findings(failed: Sequence[_Case]) -> Iterator[Finding]:
    frames = [_own_frames(_output(case), case.owner) for case in failed]
    roots = [_root_of(own, [case.suite_file, case.owner]) for case, own in zip(failed, frames, strict=True)]
    usual = next(filter(None, roots), "")
    for case, own, root in zip(failed, frames, roots, strict=True):
        file, line = own[0] if own else _declared_place(case)
        yield Finding(
            kind=FindingKind.TEST_FAILURE,
            severity=Severity.HIGH,
            title=_title(case),
            detail=_detail(case),
            file=relative(file, [root or usual]) or None,
            line=line or None,
            test=case.test,
            fingerprints=case.fingerprints,
        )


def _declared_place(case: _Case) -> Frame:
    line = case.element.get("line", "")
    return Frame(case.suite_file, int(line) if re.fullmatch("[0-9]{1,9}", line) else 0)


def _title(case: _Case) -> str:
    name = f"{case.owner} {case.name}".strip() if case.name.startswith("[") else case.name
    messages = [fault.get("message", "") for fault in case.children(_FAULTS)]
    lines = (line.strip(" :") for text in [*messages, _output(case)] for line in text.split("\n"))
    cause = next((line for line in lines if not _SAYS_NOTHING.fullmatch(line.strip())), "")
    return f"{excerpt(name, 200)}: {excerpt(cause, 120)}" if cause else excerpt(name, 200)


def _detail(case: _Case) -> str:
    output = _output(case)
    if _SAYS_NOTHING.fullmatch(output):
        printed = (dedent(child.text or "").strip() for child in case.children(["system-out", "system-err"]))
        output = "\n\n".join(filter(None, printed))
    fence = fence_for(output)
    places = ", ".join(value for _, value in case.fingerprints if value not in case.test)
    summary = f"{case.test} failed in {places}." if places else f"{case.test} failed."
    return f"{summary}\n\n{fence}\n{output}\n{fence}" if output else summary


def _declared_faults(root: Element) -> int:
    innermost = [suite for suite in root.iter("testsuite") if suite.find("testsuite") is None]
    return max(_declared([root]), _declared(innermost))


def _declared(suites: Sequence[Element]) -> int:
    figures = (suite.get(total, "") for suite in suites for total in ("failures", "errors"))
    return sum(int(figure) for figure in figures if re.fullmatch("[0-9]{1,9}", figure))


def _warnings(name: str, cases: Sequence[_Case], flaky: Sequence[str], declared: int) -> Iterator[str]:
    faults = sum(len(case.children(_FAULTS)) or case.failed for case in cases)
    if declared > faults:
        yield f"{name} declares {count(declared, 'failure')}, but holds {faults:,}. Its cases were counted."
    if flaky:
        yield f"{count(len(flaky), 'test')} failed, then passed on a rerun: {listing(flaky)}."


def _own_frames(output: str, test_class: str) -> list[Frame]:
    """The frames outside libraries, the one nearest to the failure first."""
    lines = [line for line in output.split("\n") if len(line) <= _LONGEST_LINE]
    # Python prints the innermost frame last.
    python = [match for line in reversed(lines) if (match := _PYTEST.match(line) or _PYTHON.match(line))]
    if python:
        return list(_outside_libraries(python))
    if jvm := [match for line in lines if ")" in line and (match := _JVM.fullmatch(line.rstrip()))]:
        ours = ".".join(test_class.split(".")[:-1][:3])
        near = [match for match in jvm if ours and match["owner"].startswith(f"{ours}.")]
        jvm = near or [match for match in jvm if not _LIBRARY_CLASS.match(match["owner"])]
        return list(_outside_libraries(jvm))
    stack = [match for line in lines if (match := _DOTNET.match(line) or _NODE.match(line))]
    return list(_outside_libraries(stack or [match for line in lines if (match := _ANY.search(line))]))


def _outside_libraries(matches: list[re.Match[str]]) -> Iterator[Frame]:
    for match in matches:
        file = plain_path(match["file"])
        if not _LIBRARY_FILE.search(file):
            yield Frame(file, int(match["line"]))


def _root_of(frames: list[Frame], names: list[str]) -> str | None:
    """The folder that the tests ran in: what an absolute frame has before a name that the report gives it."""
    for frame in frames:
        stem = posixpath.splitext(frame.file)[0]
        for name in map(plain_path, names if is_absolute(frame.file) else []):
            if frame.file.endswith(f"/{name}"):
                return frame.file.removesuffix(name)
            module = name.replace(".", "/")
            for ending in (module, posixpath.dirname(module)):
                if frame.file.endswith(".py") and ending and stem.endswith(f"/{ending}"):
                    return stem.removesuffix(ending)
    return None
