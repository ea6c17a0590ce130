"""Judges an edit by its effect on the whole plan: new errors, and lost scope."""

from collections import defaultdict

from plans.domain.checks import Problem, Report
from plans.domain.coverage import uncovered
from plans.domain.plan import Plan


def new_unwaivable(before: Report, after: Report) -> tuple[Problem, ...]:
    """The errors that no waiver can lift, and that were not there before.

    Moving a task changes what its old error says, so a kind of error is new only where there is more of it.
    """
    old, new = _unwaivable(before), _unwaivable(after)
    known = {problem.message for problems in old.values() for problem in problems}
    grown = (problems for code, problems in new.items() if len(problems) > len(old.get(code, ())))
    return tuple(problem for problems in grown for problem in problems if problem.message not in known)


def reduces_scope(before: Plan, after: Plan) -> tuple[str, ...]:
    """The elements that an edit demotes, or leaves with no task."""
    lost = {e.id for e in uncovered(after)} - {e.id for e in uncovered(before)}
    needed = {e.id for e in after.elements if e.needs_work}
    return tuple(e.id for e in before.elements if e.needs_work and (e.id in lost or e.id not in needed))


def _unwaivable(report: Report) -> dict[str, list[Problem]]:
    by_code = defaultdict(list)
    for problem in report.errors:
        if not problem.waivable:
            by_code[problem.code].append(problem)
    return by_code
