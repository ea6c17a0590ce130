"""The blueprint's seven checks, as the stored assessment left them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from plans.domain.checks import check
from plans.domain.checks.blueprint import Outcome, seven_checks
from plans.domain.checks.report import Level, Problem
from plans.domain.plan import Plan
from plans.models import Project


class CheckResult(NamedTuple):
    title: str
    ran: bool
    faults: Sequence[str]
    waived: int


def stored_checks(project: Project) -> list[CheckResult]:
    # Coverage needs a design, loops are always sought, and the other five run only for a blueprint.
    ran = [project.assessment.total > 0, True, *[project.blueprint] * 5]
    return [
        CheckResult(
            failed.title, has_run, [problem.message for problem in failed.problems], len(waived.problems)
        )
        for has_run, failed, waived in zip(
            ran, _outcomes(project, waived=False), _outcomes(project, waived=True), strict=True
        )
    ]


def _outcomes(project: Project, *, waived: bool) -> Sequence[Outcome]:
    rows = project.problems.filter(level=Level.ERROR, waived=waived).values_list("code", "message", "subject")
    problems = tuple(Problem(code, Level.ERROR, message, subject=subject) for code, message, subject in rows)
    return seven_checks(replace(check(Plan()), problems=problems))
