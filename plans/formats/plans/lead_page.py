"""The parts of a plan's overview that several exports show, as Markdown."""

from collections.abc import Iterator

from plans.domain.design import Kind
from plans.domain.markdown import blocks, code, inline
from plans.domain.phrases import count
from plans.domain.plan import Engine, Plan
from plans.domain.verdict import MADE_WITHOUT_A_MODEL
from plans.formats.plans.label_lists import listed
from plans.formats.plans.markdown_values import atom, cited, id_list, labelled

NOTHING = "_None stated._"
SIGNPOST = "This page is for the lead. Each phase links to the checklist that its builders work from."


def provenance(plan: Plan) -> Iterator[str]:
    lines = [
        *[MADE_WITHOUT_A_MODEL] * (plan.engine is Engine.BUILTIN),
        *labelled("Drafted on", inline(plan.date)),
        *labelled("Drafted by", code(plan.model)),
        *labelled("Rules stood in for the model", *map(inline, plan.fallbacks)),
    ]
    return (f"> {line}" for line in lines)


def at_a_glance(plan: Plan) -> str:
    size = f"{count(len(plan.top_level_tasks), 'task')} in {count(len(plan.phases), 'phase')}"
    unanswered = sum(not question.answer for question in plan.questions)
    questions = f", and {count(unanswered, 'open question')}" if unanswered else ""
    return f"{size}{questions}. {SIGNPOST}"


def paragraphs(text: str) -> str:
    return blocks(*map(inline, text.strip().split("\n\n")))


def tools(plan: Plan) -> str:
    return "\n".join(
        [
            *listed("Stack", map(inline, plan.overview.stack)),
            *listed("Test command", [code(plan.overview.test_command)]),
            *listed("Branch", [code(plan.branch)]),
        ]
    )


def waivers(plan: Plan) -> Iterator[str]:
    for waiver in plan.waivers:
        head = f"**Waived** {atom(waiver.code)} for {atom(waiver.subject)}: {inline(waiver.reason)}"
        yield "\n  ".join([head, *labelled("By", inline(waiver.by))])


def constraints(plan: Plan) -> Iterator[str]:
    for element in plan.elements:
        if element.kind is Kind.CONSTRAINT and element.applies_to:
            text = inline(" ".join(element.text.replace("**", "").lstrip("-*+ ").split()))
            scope = "" if element.applies_to == "all" else id_list(element.applies_to)
            lines = [f"**Constraint**: {text}", *labelled("Applies to", scope), f"Source: {cited(element)}"]
            yield "\n  - ".join(lines)
