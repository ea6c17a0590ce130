"""Reads a review or a test run into findings. The format is told from the content, not from the name."""

import re
from dataclasses import replace

from plans.domain.findings import Finding
from plans.errors import TooLarge
from plans.limits import DEFAULT_LIMITS, Limits
from plans.reports.junit import read_junit
from plans.reports.markdown import read_markdown
from plans.reports.report import LAST_LINE, FreeProse, ReadReport, Unrecognised, check_count
from plans.reports.sarif import read_sarif
from plans.text.decoding import decode, marked
from plans.text.phrases import excerpt

__all__ = [
    "FreeProse",
    "ReadReport",
    "Unrecognised",
    "check_count",
    "fit_to_store",
    "format_of",
    "read_report",
]

# Markdown may start with a comment, a tag of HTML or a link, so a bracket alone decides nothing.
_XML = re.compile(
    r"(?>\s*<!--.*?-->)*+\s*(?:<\?xml|<!DOCTYPE|<(?:\w+:)?test|<assemblies)", re.DOTALL | re.IGNORECASE
)
_FENCED_DATA = re.compile(r"```(?:json|sarif|xml)\n(.*)\n```", re.DOTALL)
_JSON = re.compile(r'\s*(?:\{\s*(?:["}]|\Z)|\[\s*(?:[{"]|\]\s*\Z))')
_READERS = {"junit": read_junit, "sarif": read_sarif, "markdown": read_markdown}


def read_report(name: str, content: bytes, limits: Limits = DEFAULT_LIMITS) -> ReadReport:
    if len(content) > limits.file_bytes:
        raise TooLarge(
            f"{name} is larger than {limits.file_bytes:,} bytes. "
            f"Send it in parts, or raise {limits.variable('file_bytes')}."
        )
    text = _unfenced(decode(name, content))
    report = _READERS[format_of(text)](name, text, limits)
    check_count(name, len(report.findings), limits)
    return fit_to_store(report)


def format_of(text: str) -> str:
    """Detects a report's format from the start of its text, so it also works for a truncated file."""
    return "junit" if _XML.match(text) else "sarif" if _JSON.match(text) else "markdown"


def _unfenced(text: str) -> str:
    fenced = _FENCED_DATA.fullmatch(text.strip())
    return fenced[1] if fenced else text


def fit_to_store(report: ReadReport) -> ReadReport:
    """Replaces the characters, and drops the line numbers, that a database would refuse."""
    findings = tuple(map(_storable, report.findings))
    warnings, tools = tuple(map(marked, report.warnings)), tuple(map(marked, report.tools))
    return replace(
        report,
        findings=findings,
        strays=tuple(map(_storable, report.strays)),
        warnings=warnings,
        tools=tools,
        doubt=marked(report.doubt),
    )


def _storable(finding: Finding) -> Finding:
    line = finding.line if finding.file and 0 < (finding.line or 0) <= LAST_LINE else None
    return replace(
        finding,
        title=marked(finding.title.strip() or excerpt(finding.detail) or "Untitled finding"),
        detail=marked(finding.detail),
        tool=marked(finding.tool),
        fingerprints=tuple((marked(name), marked(value)) for name, value in finding.fingerprints),
        file=marked(finding.file) if finding.file else None,
        line=line,
        end_line=finding.end_line if line and line <= (finding.end_line or 0) <= LAST_LINE else None,
    )
