"""What a reviewer needs in order to judge a phase's work against its criteria and the design."""

from collections.abc import Sequence

from plans.domain.brief import Brief, briefs_of, quoted_element
from plans.domain.plan import Plan, Status
from plans.text.markdown import blocks, bullets, code, inline, section
from plans.text.secrets import mask


def review_brief(plan: Plan, number: int, title: str, exit_criteria: Sequence[str]) -> str:
    """`plan` may be a slice that holds the phase. Each line of the design is quoted once."""
    briefs = [brief for brief in briefs_of(plan) if brief.task.place.phase == number]
    built = [brief for brief in briefs if brief.task.status is not Status.SKIPPED]
    skipped = [brief.task for brief in briefs if brief.task.status is Status.SKIPPED]
    design = {element.id: element for brief in built for element in brief.design}
    constraints = {element.id: element for brief in built for element in brief.constraints}
    answers = {
        f"{inline(question.text)} {inline(said)}": None
        for brief in built
        for question in brief.questions
        if (said := question.answer or question.assumption)
    }
    text = blocks(
        f"# Review of phase {number}" + (f": {inline(mask(title))}" if title else ""),
        plan.goal and f"Goal of the plan: {inline(mask(plan.goal))}",
        section("The phase is done when", bullets(inline(mask(line)) for line in exit_criteria)),
        section("Tasks", *map(_task, built)),
        section("Skipped, so not expected", bullets(f"{task.id} {inline(task.title)}" for task in skipped)),
        section("What the design says", *map(quoted_element, design.values())),
        section("Constraints in force", *map(quoted_element, constraints.values())),
        section("Questions, as answered or assumed", bullets(answers)),
    )
    return f"{text}\n"


def _task(brief: Brief) -> str:
    covers = ", ".join(inline(element.id) for element in brief.design)
    return blocks(
        f"### {brief.task.id} {inline(brief.task.title)}",
        "A person does this one." * brief.task.manual,
        covers and f"Covers: {covers}",
        f"Files: {', '.join(map(code, brief.files))}" if brief.files else "",
        bullets(map(inline, [*brief.criteria, *brief.edge_cases])),
    )
