"""The blueprint's contracts, and its seven checks as the stored assessment left them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from plans.blueprint.contracts import contracts_of
from plans.domain.checks import check
from plans.domain.checks.blueprint import BlueprintCheck, seven_checks
from plans.domain.checks.survey import Level, Problem
from plans.domain.contracts import Contracts
from plans.domain.plan import Plan
from plans.models import Project
from plans.store.loading import CONTRACTS


class CheckResult(NamedTuple):
    title: str
    ran: bool
    faults: Sequence[str]
    waived: int


def all_contracts(project: Project) -> Contracts:
    """The design's, and those that the plan's interfaces define."""
    interfaces = tuple(row.as_value() for row in project.interfaces.all())
    return contracts_of(Plan(contracts=CONTRACTS.validate_python(project.contracts), interfaces=interfaces))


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


def _outcomes(project: Project, *, waived: bool) -> Sequence[BlueprintCheck]:
    rows = project.problems.filter(level=Level.ERROR, waived=waived).values_list("code", "message", "subject")
    problems = tuple(Problem(code, Level.ERROR, message, subject=subject) for code, message, subject in rows)
    return seven_checks(replace(check(Plan()), problems=problems))
