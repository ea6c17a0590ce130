"""Carries a change in the design into the overview and the questions."""

from dataclasses import replace
from itertools import count

from plans.domain.design import Document
from plans.domain.merge.fields import merged_fields, names_of
from plans.domain.plan import Overview, Plan, Question
from plans.planning.builtin import overview_of
from plans.planning.builtin.questions import questions_of
from plans.planning.intake.missing_documents import with_missing_documents
from plans.planning.replan.version import Version


def with_head(plan: Plan, version: Version) -> Plan:
    """What rules would now say differently is changed. What a person or a model wrote stays."""
    if not version.touched:
        return plan
    old_goal, old = overview_of(version.old_design) if version.old_design.elements else ("", Overview())
    goal, new = overview_of(replace(version.design, documents=()))
    return replace(
        plan,
        goal=goal if plan.goal == old_goal else plan.goal,
        overview=merged_fields(old, new, plan.overview, names_of(Overview), "", []),
        questions=_questions(plan, version),
    )


def _questions(plan: Plan, version: Version) -> tuple[Question, ...]:
    """An answer is a decision, and outlives its passage."""
    names = tuple(Document(name=name, text="") for name in version.current.documents)
    was, marked = (
        with_missing_documents(questions_of(design.elements, version.say), design)
        for design in (replace(version.old_design, documents=names), version.design)
    )
    was_marked = {question.text for question in was}
    settled = was_marked - {question.text for question in marked}
    settled |= {
        question.text
        for question in version.current.questions
        if question.elements and all(id_ in version.dropped for id_ in question.elements)
    }
    kept = [question for question in plan.questions if question.answer or question.text not in settled]
    asked = was_marked | {question.text for question in kept}
    used = {question.id for question in plan.questions}
    ids = (f"Q{number}" for number in count(len(used) + 1) if f"Q{number}" not in used)
    return (*kept, *(replace(question, id=next(ids)) for question in marked if question.text not in asked))
