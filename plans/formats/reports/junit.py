"""Reads JUnit XML. Its cases are counted, since the totals that it declares are often wrong."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import dedent
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from plans.domain.errors import BadInput
from plans.domain.findings import Finding, FindingKind, Severity
from plans.domain.limits import Limits
from plans.domain.paths import paths_in
from plans.domain.phrases import count, excerpt, listing
from plans.formats.reports.checkout import relative
from plans.formats.reports.report import ReadReport, Unrecognised, check_count, too_deep
from plans.formats.reports.traces import Frame, own_frames, root_of

_LONGEST_SUITE_NAME = 500
_FAULTS = ("failure", "error")
_FLAKES = ("flakyFailure", "flakyError")
_NOT_RUN = ("skipped", "disabled", "notrun", "ignored", "pending")
# Runners leave colour codes in their output, raw or escaped, although XML allows neither.
_COLOUR = re.compile(r"(?:\x1b|&#27;|&#x1b;|#x1b)\[[\d;]*m", re.IGNORECASE)
_CONTROL = re.compile(r"[\x01-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_GO_PROGRESS = re.compile(r"^[ \t]*(?:=== [A-Z]+|--- [A-Z]+:) .*", re.MULTILINE)
_SAYS_NOTHING = re.compile(r"(?:test )?(?:failed|failure|error)?\W*", re.IGNORECASE)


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

    def children(self, tags: Sequence[str]) -> list[Element]:
        return [child for child in self.element if child.tag in tags]

    @property
    def failed(self) -> bool:
        return bool(self.children(_FAULTS)) or self.element.get("status", "").lower() in {"fail", "failed"}

    @property
    def ran(self) -> bool:
        return not self.children(_NOT_RUN) and self.element.get("status", "").lower() not in _NOT_RUN


def read_junit(name: str, text: str, limits: Limits) -> ReadReport:
    root = _parse(name, text, limits)
    if root.tag not in {"testsuites", "testsuite"} and root.find(".//testsuite") is None:
        raise Unrecognised(name, f"is XML, but starts with <{excerpt(root.tag, 40)}> and has no <testsuite>")
    cases = list(_cases(root))
    failed = _without_parents([case for case in cases if case.failed])
    check_count(name, len(failed), limits)
    declared = _declared_faults(root)
    if not failed and declared:
        raise BadInput(
            f"{name} declares {count(declared, 'failure')}, but holds no failed case. "
            "See whether the test run broke off, and send a whole report."
        )
    if not any(case.ran or case.failed for case in cases):
        raise BadInput(f"{name} holds no test that ran, so it shows nothing. Check the test command.")
    passed = {case.test for case in cases if case.ran} - {case.test for case in cases if case.failed}
    warnings = _warnings(name, cases, declared)
    return ReadReport("junit", tuple(_findings(failed)), tuple(warnings), frozenset(passed))


def _parse(name: str, text: str, limits: Limits) -> Element:
    source = io.StringIO(_CONTROL.sub("\ufffd", _COLOUR.sub("", text.lstrip())))
    depth = 0
    try:
        for event, element in iterparse(source, events=("start", "end"), forbid_dtd=True):
            depth += 1 if event == "start" else -1
            if depth > limits.nesting:
                raise too_deep(name, limits)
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
    frames = [own_frames(_output(case), case.owner) for case in failed]
    roots = [root_of(own, [case.suite_file, case.owner]) for case, own in zip(failed, frames, strict=True)]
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
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", output))])
    return f"{case.test} failed." + (f"\n\n{fence}\n{output}\n{fence}" if output else "")


def _declared_faults(root: Element) -> int:
    innermost = [suite for suite in root.iter("testsuite") if suite.find("testsuite") is None]
    return max(_declared([root]), _declared(innermost))


def _declared(suites: Sequence[Element]) -> int:
    figures = (suite.get(total, "") for suite in suites for total in ("failures", "errors"))
    return sum(int(figure) for figure in figures if re.fullmatch("[0-9]{1,9}", figure))


def _warnings(name: str, cases: Sequence[_Case], declared: int) -> Iterator[str]:
    faults = sum(len(case.children(_FAULTS)) or case.failed for case in cases)
    if declared > faults:
        yield f"{name} declares {count(declared, 'failure')}, but holds {faults:,}. Its cases were counted."
    if flaky := [case.test for case in cases if case.children(_FLAKES) and not case.failed]:
        yield f"{count(len(flaky), 'test')} failed, then passed on a rerun: {listing(flaky)}."
