"""What can honestly be said of a plan. A score means little until one knows what it leaves out."""

from dataclasses import dataclass

from plans.domain.checks import Report
from plans.domain.phrases import count
from plans.domain.plan import Engine, Plan

MADE_WITHOUT_A_MODEL = "Made without a model: rules arranged the design's own text, and did not judge it."


@dataclass(frozen=True, kw_only=True)
class Verdict:
    headline: str
    caveats: tuple[str, ...]
    """What was not checked. Show these before any score."""


def verdict_of(plan: Plan, report: Report) -> Verdict:
    return Verdict(headline=_headline(report), caveats=_caveats(plan, report))


def _headline(report: Report) -> str:
    errors, warnings = len(report.errors), len(report.warnings)
    if errors:
        return f"{count(errors, 'error')} to mend" + (
            f", and {count(warnings, 'warning')}" if warnings else ""
        )
    return f"Passes the checks, with {count(warnings, 'warning')}" if warnings else "Passes every check"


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
