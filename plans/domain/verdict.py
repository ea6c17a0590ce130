"""The verdict on a plan: a headline, what was not checked, and what blocks its approval."""

from dataclasses import dataclass

from plans.domain.checks import Level, Problem, Report
from plans.domain.plan import Engine, Plan
from plans.errors import WrongState
from plans.text.phrases import count, excerpt

MADE_WITHOUT_A_MODEL = "Made without a model: rules arranged the design's own text, and did not judge it."
_AN_OUTLINE = "An outline: rules cannot judge whether these are the right tasks."


@dataclass(frozen=True, kw_only=True)
class Verdict:
    headline: str
    caveats: tuple[str, ...]
    """What was not checked. Show these before any score."""


class Refused(WrongState):
    """Raised when the checks do not allow a change."""

    def __init__(self, what: str, problems: tuple[Problem, ...]) -> None:
        more = f" ({count(len(problems) - 3, 'more reason')}.)" if len(problems) > 3 else ""
        super().__init__(f"{what} {' '.join(problem.message for problem in problems[:3])}{more}")
        self.what, self.problems = what, problems


def verdict_of(plan: Plan, report: Report) -> Verdict:
    headline = headline_of(len(report.errors), len(report.warnings), plan.engine)
    return Verdict(headline=headline, caveats=_caveats(plan, report))


def headline_of(errors: int, warnings: int, engine: str | None) -> str:
    """One line on the result of the checks. For an outline, it first says that no model judged the tasks."""
    if errors:
        checked = f"{count(errors, 'error')} to mend" + (
            f", and {count(warnings, 'warning')}" if warnings else ""
        )
    else:
        checked = (
            f"Passes the checks, with {count(warnings, 'warning')}" if warnings else "Passes every check"
        )
    return f"{_AN_OUTLINE} {checked}" if engine == Engine.BUILTIN else checked


def obstacles(plan: Plan, report: Report) -> tuple[Problem, ...]:
    """Everything that blocks approval: errors, unanswered blocking questions and open objections."""
    questions = (
        Problem(
            "blocking-question",
            Level.ERROR,
            f"Question {question.id} (“{excerpt(question.text)}”) is blocking. Answer it, or accept its assumption.",
            elements=question.elements,
            subject=question.id,
        )
        for question in plan.blocking_questions
    )
    objections = (
        Problem(
            "open-objection",
            Level.ERROR,
            f"Objection {objection.id} (“{excerpt(objection.text)}”) is open. Mend it, or dismiss it with a reason.",
            objection.tasks,
            objection.elements,
            objection.id,
        )
        for objection in plan.open_objections
    )
    return (*report.errors, *questions, *objections)


def _caveats(plan: Plan, report: Report) -> tuple[str, ...]:
    caveats = [MADE_WITHOUT_A_MODEL] if plan.engine is Engine.BUILTIN else []
    caveats += [f"Rules stood in for the model: {fallback}" for fallback in plan.fallbacks]
    caveats += _of_the_challenge(plan, report)
    if left := len(plan.open_objections):
        caveats.append(f"Approval waits for {count(left, 'open objection')}.")
    if blocking := len(plan.blocking_questions):
        caveats.append(f"Approval waits for {count(blocking, 'blocking question')}.")
    if not report.coverage.total:
        caveats.append("The plan holds no design, so its coverage is unchecked.")
    if unfiled := sum(problem.code == "no-files" for problem in report.problems):
        verb, whose = ("names", "its") if unfiled == 1 else ("name", "their")
        caveats.append(f"{count(unfiled, 'task')} {verb} no file, so {whose} collisions are unchecked.")
    if report.waived:
        caveats.append(f"{count(len(report.waived), 'error')} waived, and left out of the score.")
    return tuple(caveats)


def _of_the_challenge(plan: Plan, report: Report) -> list[str]:
    if plan.challenge is None:
        return ["Not challenged by a model."]
    caveats = []
    if not plan.challenge.model:
        caveats.append("The reviews were relayed or replayed, so their independence is not verified.")
    if any(problem.code == "stale-review" for problem in report.warnings):
        caveats.append("Changes since the last challenge have not been challenged.")
    return caveats
