"""The result of the checks, as `validate --json` prints it."""

from typing import Any

from plans.domain.checks import Problem, Report
from plans.domain.plan import Plan
from plans.domain.verdict import verdict_of


def report_to_data(plan: Plan, report: Report) -> dict[str, Any]:
    verdict = verdict_of(plan, report)
    return {
        "ok": report.ok,
        "verdict": {"headline": verdict.headline, "caveats": list(verdict.caveats)},
        "score": report.score,
        "coverage": report.coverage._asdict(),
        "problems": [problem_to_data(problem) for problem in report.problems],
        "waived": [problem_to_data(problem) for problem in report.waived],
        "waves": [list(wave) for wave in report.graph.waves],
        "longest_chain": list(report.graph.longest_chain),
    }


def problem_to_data(problem: Problem) -> dict[str, Any]:
    return {
        "code": problem.code,
        "level": problem.level.value,
        "message": problem.message,
        "tasks": list(problem.tasks),
        "elements": list(problem.elements),
        "subject": problem.subject,
        "waivable": problem.waivable,
    }
