"""Every check on a plan. To add one, write its function and give it a line in CHECKS."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from plans.domain.checks import blueprint, files, structure, tracing, workability
from plans.domain.checks.survey import Fault, Level, Problem, Report, Survey
from plans.domain.coverage import Coverage
from plans.domain.paths import DEFAULT_EXEMPT
from plans.domain.plan import Plan

__all__ = ["CHECKS", "Level", "Problem", "Report", "check", "score_of"]


class Check(NamedTuple):
    find: Callable[[Survey], Iterable[Fault]]
    level: Level
    waivable: bool = False
    penalty: int | None = None
    """What one problem takes from the score, where that is not the usual for its level."""


CHECKS = {
    "duplicate-id": Check(structure.duplicate_id, Level.ERROR),
    "cycle": Check(structure.cycle, Level.ERROR),
    "unknown-dependency": Check(structure.unknown_dependency, Level.ERROR),
    "unknown-element": Check(tracing.unknown_element, Level.ERROR),
    "later-phase-dependency": Check(structure.later_phase_dependency, Level.ERROR),
    "unsafe-path": Check(files.unsafe_path, Level.ERROR),
    "empty-phase": Check(structure.empty_phase, Level.ERROR),
    "uncovered-element": Check(tracing.uncovered_element, Level.ERROR, waivable=True),
    "untraced-task": Check(tracing.untraced_task, Level.ERROR, waivable=True),
    "file-conflict": Check(files.file_conflict, Level.ERROR, waivable=True),
    "no-acceptance": Check(workability.no_acceptance, Level.ERROR, waivable=True, penalty=10),
    "no-tests": Check(structure.no_tests, Level.ERROR, waivable=True),
    "interface-maker": Check(structure.interface_maker, Level.ERROR, waivable=True),
    "interface-order": Check(structure.interface_order, Level.ERROR, waivable=True),
    "contract-gap": Check(blueprint.contract_gap, Level.ERROR, waivable=True),
    "no-test-contract": Check(blueprint.no_test_contract, Level.ERROR, waivable=True),
    "unowned-file": Check(blueprint.unowned_file, Level.ERROR, waivable=True),
    "invalid-handoff": Check(blueprint.invalid_handoff, Level.ERROR, waivable=True),
    "shared-file": Check(files.shared_file, Level.WARNING),
    "vague-acceptance": Check(workability.vague_acceptance, Level.WARNING),
    "oversized-task": Check(workability.oversized_task, Level.WARNING),
    "no-files": Check(files.no_files, Level.WARNING, penalty=15),
    "undeclared-file": Check(files.undeclared_file, Level.WARNING),
    "unknown-interface": Check(structure.unknown_interface, Level.WARNING),
    "weak-link": Check(tracing.weak_link, Level.WARNING),
    "non-goal": Check(tracing.non_goal, Level.WARNING),
    "stale-review": Check(structure.stale_review, Level.WARNING),
}
_USUAL_PENALTY = {Level.ERROR: 10, Level.WARNING: 5}


def check(plan: Plan, *, exempt_files: Sequence[str] = DEFAULT_EXEMPT) -> Report:
    survey = Survey(plan, exempt_files)
    waivers = {(waiver.code, waiver.subject) for waiver in plan.waivers}
    problems: list[Problem] = []
    waived: list[Problem] = []
    for code, rule in CHECKS.items():
        for fault in rule.find(survey):
            level = Level.WARNING if fault.imported else rule.level
            waivable = rule.waivable and level is Level.ERROR
            problem = Problem(
                code, level, fault.message, fault.tasks, fault.elements, fault.subject, waivable
            )
            (waived if waivable and (code, fault.subject) in waivers else problems).append(problem)
    total = sum(element.needs_work for element in plan.elements_by_id.values())
    return Report(
        problems=tuple(sorted(problems, key=lambda problem: problem.level is Level.WARNING)),
        waived=tuple(waived),
        coverage=Coverage(total - len(survey.uncovered), total),
        score=score_of(problems, len(plan.tasks)),
        graph=survey.graph,
    )


def score_of(problems: Iterable[Problem], tasks: int) -> int:
    penalty = sum(CHECKS[problem.code].penalty or _USUAL_PENALTY[problem.level] for problem in problems)
    return max(0, round(100 - penalty * 10 / max(tasks, 10)))
