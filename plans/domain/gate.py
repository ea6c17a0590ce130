"""What stands between a plan and its approval. Only a lead can clear these, and never a model."""

from plans.domain.checks import Level, Problem, Report
from plans.domain.errors import WrongState
from plans.domain.phrases import count, excerpt
from plans.domain.plan import Plan


class Refused(WrongState):
    """A change that the checks do not let through."""

    def __init__(self, what: str, problems: tuple[Problem, ...]) -> None:
        more = f" ({count(len(problems) - 3, 'more reason')}.)" if len(problems) > 3 else ""
        super().__init__(f"{what} {' '.join(problem.message for problem in problems[:3])}{more}")
        self.what, self.problems = what, problems


def obstacles(plan: Plan, report: Report) -> tuple[Problem, ...]:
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
