"""`planner findings`: what a report holds, and which of its findings would become tasks."""

import os
from collections.abc import Iterator

import click

from plans.cli.command import STDIN, Command, read_given
from plans.cli.terminal import note, one_line, write_data, write_lines
from plans.domain.findings import Finding, State
from plans.domain.fixes import bundles
from plans.formats import json_text
from plans.limits import Limits
from plans.planning.llm.calls import MemoryLog, Model
from plans.reports import FreeProse, ReadReport, read_report
from plans.text.decoding import decode, marked
from plans.text.phrases import count

_FIELDS = ("kind", "severity", "title", "detail", "file", "line", "end_line", "state", "makes_task")


@click.command(cls=Command)
@click.argument("source", metavar="REPORT")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def findings(source: str, as_json: bool) -> None:
    """Show what a report holds, and which findings would become tasks. Exits 2 if it cannot be read.

    REPORT is a review, a test report, JUnit or SARIF, or - for stdin.
    """
    report = _read(source, Limits.from_environment(os.environ))
    if as_json:
        rows = [{field: getattr(finding, field) for field in _FIELDS} for finding in report.findings]
        write_data(json_text.dump({"findings": rows, "warnings": _warnings(report)}))
        return
    for warning in _warnings(report):
        note(f"Warning: {warning}")
    write_lines(map(one_line, _lines(report)))


def _read(given: str, limits: Limits) -> ReadReport:
    name = "stdin" if given == STDIN else marked(given)
    content = read_given(given, limits.file_bytes, "a report")
    try:
        report = read_report(name, content, limits)
    except FreeProse:
        if not (model := _model()):
            raise
        from plans.planning.report_reading import read_prose

        return read_prose(name, decode(name, content), model, MemoryLog(), limits)
    if report.strays and (model := _model()):
        from plans.planning.report_reading import rate_strays

        return rate_strays(name, report, model, MemoryLog(), limits)
    return report


def _model() -> Model | None:
    # The model's client is slow to import, and most reports need none.
    from plans.planning.llm.providers import model_from_environment

    return model_from_environment(os.environ)


def _warnings(report: ReadReport) -> list[str]:
    return list(dict.fromkeys(filter(None, [*report.warnings, report.doubt])))


def _lines(report: ReadReport) -> Iterator[str]:
    if not report.findings:
        passed = f", and {count(len(report.passed_tests), 'test')} passed" if report.passed_tests else ""
        yield f"{'Not clean, though' if report.doubt else 'A clean report:'} it has no findings{passed}."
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
