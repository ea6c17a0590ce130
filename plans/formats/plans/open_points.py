"""What a plan leaves open, as the Markdown that every export with room for prose shows."""

from collections.abc import Iterable

from plans.domain.brief import Brief
from plans.domain.markdown import blocks, bullets, inline, section
from plans.domain.plan import Plan, Question
from plans.domain.review import Objection, Ruling
from plans.formats.plans.label_lists import short_citations
from plans.formats.plans.markdown_values import atom, id_list, labelled


def open_points(plan: Plan) -> str:
    return blocks(
        section("Questions and Assumptions", questions(plan)),
        section("Open Objections", open_objections(plan.objections)),
    )


def prompt_of(plan: Plan, brief: Brief) -> str:
    """A brief, and the open objections to its task."""
    against = open_objections(each for each in plan.objections if brief.task.id in each.tasks)
    return blocks(brief.markdown().rstrip("\n"), section("Open objections", against)) + "\n"


def questions(plan: Plan, *, open_only: bool = False) -> str:
    return bullets(_question(plan, each) for each in plan.questions if not (open_only and each.answer))


def open_objections(objections: Iterable[Objection]) -> str:
    return bullets(_objection(each) for each in objections if each.verdict is Ruling.OPEN)


def _question(plan: Plan, question: Question) -> str:
    return question_item(question, *labelled("About", short_citations(plan, question.elements)))


def question_item(question: Question, *more: str) -> str:
    kind = f"{question.category}, blocking" if question.blocking else question.category
    lines = [
        f"{atom(question.id)} ({kind}): {inline(question.text)}",
        *labelled("Assumption", inline(question.assumption)),
        *labelled("Answer", inline(question.answer)),
        *more,
    ]
    return "\n  - ".join(lines)


def _objection(objection: Objection) -> str:
    lines = [
        f"{atom(objection.id)} ({objection.raised_by}, {objection.audit}): {inline(objection.text)}",
        *labelled("Tasks", id_list(objection.tasks)),
        *labelled("About", ", ".join(map(atom, objection.elements))),
    ]
    return "\n  - ".join(lines)
