"""Has a model read a report in free prose. Code checks that all it lists stands in the report."""

import re
from collections.abc import Iterator

from plans.domain.errors import BadInput
from plans.domain.findings import Finding, FindingKind, Severity, State
from plans.domain.limits import DEFAULT_LIMITS, Limits
from plans.domain.phrases import excerpt
from plans.formats.reports import ReadReport, Unrecognised, fit_to_store
from plans.formats.reports.checkout import relative
from plans.formats.reports.report import check_count
from plans.planning.asking import Ask, Asker, Unusable
from plans.planning.budget import Budget
from plans.planning.calls import CallLog, Model
from plans.planning.lenient_json import Unreadable
from plans.planning.progress import NoProgress, Step
from plans.planning.prompts import prompt
from plans.planning.quoting import quoted
from plans.planning.shapes import Shape

_SHORTEST_QUOTE = 10
_SHORTEST_CLEAN_QUOTE = 4
_FAULTS_NAMED = 8


class ListedFinding(Shape):
    quote: str
    """The sentences of the report that state the problem, word for word."""
    title: str
    """The problem, in under twelve words."""
    kind: FindingKind = FindingKind.DEFECT
    """A test that fails is a test_failure, and behaviour with no test is a coverage_gap."""
    severity: Severity = Severity.UNRATED
    """As its writer weighs it: high if it breaks something or blocks a merge, medium if it should be fixed, low if
    it is optional, and unrated if the report gives no hint."""
    state: State = State.OPEN
    """Open, unless the report says that it was fixed or is to be left."""
    file: str = ""
    """The path as the report writes it, or empty."""
    line: int = 0
    """The first line, or 0."""
    end_line: int = 0
    """The last line, or 0."""


class Reading(Shape):
    findings: list[ListedFinding]
    """In the report's order."""
    clean_quote: str = ""
    """With no findings, the words in which the report says that nothing was found."""


class _ReportAsk(Ask[Reading]):
    @property
    def system(self) -> str:
        return prompt("report_system", fields=self.shape.described())


def read_prose(
    name: str, text: str, model: Model, log: CallLog, limits: Limits = DEFAULT_LIMITS
) -> ReadReport:
    """Raises BadInput if the model's reading cannot be borne out, and ModelUnavailable or OverBudget."""
    ask = _ReportAsk(
        name="report",
        step=Step.READ,
        prompt=prompt("report", report=quoted("section", text)),
        shape=Reading,
        vet=lambda reading: _vet(reading, text),
    )
    reading = Asker(model=model, log=log, progress=NoProgress(), budget=Budget(limits)).ask(ask)
    if isinstance(reading, Unusable):
        raise BadInput(
            f"{name} is free prose, and the model's reading of it could not be used. {reading.reason} "
            "Send it again with a heading, a list item or a table row for each finding."
        )
    if not reading.findings and not reading.clean_quote:
        raise Unrecognised(
            name, "holds no finding and no clean result that the rules or the model can make out"
        )
    findings = tuple(dict.fromkeys(_finding(listed, text) for listed in reading.findings))
    check_count(name, len(findings), limits)
    said = "" if findings else f" It took this for a clean result: “{excerpt(reading.clean_quote, 200)}”"
    return fit_to_store(
        ReadReport("prose", findings, (f"{name} is free prose, so {model.name} read it.{said}",))
    )


def _vet(reading: Reading, text: str) -> None:
    if faults := list(_faults(reading, text)):
        raise Unreadable(" ".join(faults[:_FAULTS_NAMED]))


def _faults(reading: Reading, text: str) -> Iterator[str]:
    report = _plain(text)
    for at, listed in enumerate(reading.findings):
        if len(_plain(listed.quote)) < _SHORTEST_QUOTE or _plain(listed.quote) not in report:
            yield f"`findings[{at}].quote` is not a sentence of the report: “{excerpt(listed.quote)}”."
        if _plain(listed.file) not in report:
            yield f"`findings[{at}].file` is not in the report: “{excerpt(listed.file)}”."
    clean = _plain(reading.clean_quote)
    if (
        not reading.findings
        and reading.clean_quote
        and (len(clean) < _SHORTEST_CLEAN_QUOTE or clean not in report)
    ):
        yield f"`clean_quote` is not in the report: “{excerpt(reading.clean_quote)}”."


def _plain(text: str) -> str:
    """Without what a faithful quotation may still change: wrapping, case, emphasis and the style of quotes."""
    text = text.replace("&lt;", "<").replace("\\", "/")
    return " ".join(re.sub("[*`>\"'“”\u2018\u2019]", "", text).casefold().split()).rstrip(".")


def _finding(listed: ListedFinding, text: str) -> Finding:
    line, end_line = (
        n if re.search(rf"(?<!\d){n}(?!\d)", text) else None for n in (listed.line, listed.end_line)
    )
    return Finding(
        kind=listed.kind,
        severity=listed.severity,
        title=excerpt(listed.title or listed.quote, 160),
        detail=listed.quote,
        file=relative(listed.file) or None,
        line=line,
        end_line=end_line,
        state=listed.state,
    )
