"""Reads a review or a test run into findings. The format is told from the content, not from the name."""

import re
from dataclasses import replace

from plans.domain.errors import TooLarge
from plans.domain.findings import Finding
from plans.domain.limits import DEFAULT_LIMITS, Limits
from plans.domain.phrases import excerpt
from plans.domain.text import marked
from plans.formats.decoding import decode
from plans.formats.reports.junit import read_junit
from plans.formats.reports.markdown import read_markdown
from plans.formats.reports.report import LAST_LINE, FreeProse, ReadReport, Unrecognised, check_count
from plans.formats.reports.sarif import read_sarif

__all__ = ["FreeProse", "ReadReport", "Unrecognised", "fit_to_store", "read_report"]

# Markdown may start with a comment, a tag of HTML or a link, so a bracket alone decides nothing.
_XML = re.compile(
    r"(?>\s*<!--.*?-->)*+\s*(?:<\?xml|<!DOCTYPE|<(?:\w+:)?test|<assemblies)", re.DOTALL | re.IGNORECASE
)
_FENCED_DATA = re.compile(r"```(?:json|sarif|xml)\n(.*)\n```", re.DOTALL)
_JSON = re.compile(r'\s*(?:\{\s*(?:["}]|\Z)|\[\s*(?:[{"]|\]\s*\Z))')


def read_report(name: str, content: bytes, limits: Limits = DEFAULT_LIMITS) -> ReadReport:
    if len(content) > limits.file_bytes:
        raise TooLarge(
            f"{name} is larger than {limits.file_bytes:,} bytes. "
            f"Send it in parts, or raise {limits.variable('file_bytes')}."
        )
    text = decode(name, content)
    if fenced := _FENCED_DATA.fullmatch(text.strip()):
        text = fenced[1]
    reader = read_junit if _XML.match(text) else read_sarif if _JSON.match(text) else read_markdown
    report = reader(name, text, limits)
    check_count(name, len(report.findings), limits)
    return fit_to_store(report)


def fit_to_store(report: ReadReport) -> ReadReport:
    """With no character and no line number that a database would refuse."""
    findings = tuple(map(_storable, report.findings))
    return replace(report, findings=findings, warnings=tuple(map(marked, report.warnings)))


def _storable(finding: Finding) -> Finding:
    line = finding.line if finding.file and 0 < (finding.line or 0) <= LAST_LINE else None
    return replace(
        finding,
        title=marked(finding.title.strip() or excerpt(finding.detail) or "Untitled finding"),
        detail=marked(finding.detail),
        file=marked(finding.file) if finding.file else None,
        line=line,
        end_line=finding.end_line if line and line <= (finding.end_line or 0) <= LAST_LINE else None,
    )
