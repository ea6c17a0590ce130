"""Has a model read a report that is free prose. Code checks that every finding it lists is in the report."""

import re
from collections.abc import Iterator
from dataclasses import replace

from plans.domain.findings import Finding, FindingKind, Severity, State
from plans.errors import BadInput, PlannerError
from plans.limits import DEFAULT_LIMITS, Limits
from plans.planning.llm.asking import Ask, Asker, Unusable
from plans.planning.llm.calls import Budget, CallLog, Model
from plans.planning.llm.quoting import quoted
from plans.planning.llm.shapes import Shape, Unreadable
from plans.planning.progress import NoProgress, Step
from plans.planning.prompts import prompt
from plans.reports import ReadReport, Unrecognised, fit_to_store
from plans.reports.checkout import relative
from plans.reports.markdown.results import rejection
from plans.reports.report import check_count
from plans.text.phrases import excerpt
from plans.text.secrets import mask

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


class ReportAnswer(Shape):
    findings: list[ListedFinding]
    """In the report's order."""
    clean_quote: str = ""
    """With no findings, the words in which the report says that nothing was found."""


class _ReportAsk(Ask[ReportAnswer]):
    @property
    def system(self) -> str:
        return prompt("report_system", fields=self.shape.described())


def read_prose(
    name: str, text: str, model: Model, log: CallLog, limits: Limits = DEFAULT_LIMITS
) -> ReadReport:
    """Reads a report with a model. Raises BadInput if its answer cannot be verified against the text.

    It may also raise ModelUnavailable or OverBudget.
    """
    text = mask(text)  # The model can only quote what it is shown.
    ask = _ReportAsk(
        name="report",
        step=Step.READ,
        prompt=prompt("report", report=quoted("section", text)),
        shape=ReportAnswer,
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
    warning = f"{name} is free prose, so {model.name} read it.{said}"
    return fit_to_store(ReadReport("prose", findings, (warning,), doubt=rejection(name, text.splitlines())))


def rate_strays(
    name: str, report: ReadReport, model: Model, log: CallLog, limits: Limits = DEFAULT_LIMITS
) -> ReadReport:
    """Has a model rate the findings outside a review's main list. Any that it skips stay unrated."""
    passages = {each: mask(f"{each.title}\n{each.detail}") for each in report.strays}
    text = "\n\n".join(passages.values())
    listed = mask("\n".join(f"- {each.title}" for each in report.findings if each not in passages))
    ask = _ReportAsk(
        name="report",
        step=Step.READ,
        prompt=prompt("report_strays", listed=quoted("section", listed), passages=quoted("section", text)),
        shape=ReportAnswer,
        vet=lambda reading: _vet(reading, text),
    )
    try:
        reading = Asker(model=model, log=log, progress=NoProgress(), budget=Budget(limits)).ask(ask)
    except PlannerError as error:
        reading = Unusable(str(error))
    if isinstance(reading, Unusable):
        warning = f"The model could not rate what stands outside the main list of {name}. {reading.reason}"
        return fit_to_store(replace(report, warnings=(*report.warnings, warning)))
    rated = {
        stray: replace(stray, severity=said.severity)
        for said in reading.findings
        for stray, passage in passages.items()
        if _plain(said.quote) in _plain(passage)
    }
    warning = f"{model.name} rated {len(rated):,} of the findings outside the main list of {name}."
    findings = tuple(rated.get(each, each) for each in report.findings)
    return replace(report, findings=findings, warnings=(*report.warnings, warning))


def _vet(reading: ReportAnswer, text: str) -> None:
    if faults := list(_faults(reading, text)):
        raise Unreadable(" ".join(faults[:_FAULTS_NAMED]))


def _faults(reading: ReportAnswer, text: str) -> Iterator[str]:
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
    """Normalises text for comparing quotations, by dropping wrapping, case, emphasis and quote marks."""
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
