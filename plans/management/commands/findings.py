"""`planner findings`: what a report holds, and which of its findings would become tasks."""

import os
from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from plans.domain.findings import Finding, State, bundles
from plans.domain.limits import Limits
from plans.domain.phrases import count
from plans.domain.text import marked
from plans.formats.decoding import decode
from plans.formats.plans import json_text
from plans.formats.reports import FreeProse, ReadReport, read_report
from plans.management.given_files import STDIN, read_given
from plans.management.offline import OfflineCommand
from plans.management.terminal import one_line

_FIELDS = ("kind", "severity", "title", "detail", "file", "line", "end_line", "state", "makes_task")


class Command(OfflineCommand):
    help = "Show what a report holds, and which findings would become tasks. Exits 2 if it cannot be read."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "report", metavar="REPORT", help="a review, a test report, JUnit or SARIF, or - for stdin"
        )
        parser.add_argument("--json", action="store_true", help="print the result as JSON")

    def handle(self, **options: Any) -> None:
        report = _read(options["report"], Limits.from_environment(os.environ))
        if options["json"]:
            findings = [{field: getattr(finding, field) for field in _FIELDS} for finding in report.findings]
            self.write_data(json_text.dump({"findings": findings, "warnings": list(report.warnings)}))
            return
        for warning in report.warnings:
            self.note(f"Warning: {warning}")
        self.write_lines(map(one_line, _lines(report)))


def _read(given: str, limits: Limits) -> ReadReport:
    name = "stdin" if given == STDIN else marked(given)
    content = read_given(given, limits.file_bytes, "a report")
    try:
        return read_report(name, content, limits)
    except FreeProse:
        # The model's client is slow to import, and most reports need none.
        from plans.planning.calls import MemoryLog
        from plans.planning.providers import model_from_environment
        from plans.planning.report_reading import read_prose

        if model := model_from_environment(os.environ):
            return read_prose(name, decode(name, content), model, MemoryLog(), limits)
        raise


def _lines(report: ReadReport) -> Iterator[str]:
    if not report.findings:
        passed = f", and {count(len(report.passed_tests), 'test')} passed" if report.passed_tests else ""
        yield f"A clean report: it has no findings{passed}."
        return
    for finding in report.findings:
        yield f"{_outcome(finding):<11}{finding.severity:<8}{finding.title}"
        if finding.location:
            yield f"{'':<19}{finding.location}"
    due = [finding for finding in report.findings if finding.makes_task]
    yield ""
    tasks = f"{len(due):,} would make {count(len(bundles(due)), 'task')}" if due else "none would make a task"
    yield f"{count(len(report.findings), 'finding')}, of which {tasks}."


def _outcome(finding: Finding) -> str:
    if finding.makes_task:
        return "task"
    return "triage" if finding.state is State.OPEN else finding.state
