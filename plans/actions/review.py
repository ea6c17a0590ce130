"""What people say to a plan's questions, objections and failed checks, in the live plan and its draft alike."""

from collections.abc import Callable
from dataclasses import fields, replace
from typing import TypeVar

from plans.actions.changes import ProjectChange, changing_project
from plans.actions.names import required_text
from plans.actions.runs import apply_waiting_answers
from plans.actions.storing import store_plan
from plans.domain.checks import check
from plans.domain.errors import BadInput, NotFound, WrongState
from plans.domain.plan import Plan, Question, Waiver
from plans.domain.review import Objection, Ruling
from plans.formats.plans import plan_from_data, plan_to_data
from plans.models import EventType, Project, Role
from plans.queries.access import Actor
from plans.queries.drafts import pending_draft, preview_of
from plans.queries.plan_values import load_plan

Item = TypeVar("Item", Question, Objection)


def answer_question(actor: Actor, project: Project, key: str, answer: str = "") -> Question:
    """With no answer, accepts the assumption. Any other answer is worked into its tasks by the plan's model."""
    with changing_project(actor, project) as change:
        old = _find(change.project, "question", key, lambda plan: plan.questions)
        new = replace(old, answer=required_text("The answer", answer.strip() or old.assumption))
        if new == old:
            change.nothing_changed()
            return old
        _update(change, lambda plan: replace(plan, questions=_with(plan.questions, old, new)))
        change.record(
            EventType.QUESTION_ANSWERED, key, before={"answer": old.answer}, after={"answer": new.answer}
        )
        if new.answer != (old.answer or old.assumption):
            change.project.unapplied_answers = list(dict.fromkeys([*change.project.unapplied_answers, key]))
            change.project.save(update_fields=["unapplied_answers"])
            apply_waiting_answers(change)
    return new


def rule_on_objection(
    actor: Actor, project: Project, key: str, reason: str, *, mended: bool = False
) -> Objection:
    """A lead dismisses an open objection, or says that an edit has mended it."""
    reason = required_text("The reason", reason)
    with changing_project(actor, project, Role.LEAD) as change:
        old = _find(change.project, "objection", key, lambda plan: plan.objections)
        if old.verdict is not Ruling.OPEN:
            raise WrongState(f"Objection {key} is already {old.verdict}.")
        new = replace(
            old, verdict=Ruling.ACCEPTED if mended else Ruling.DISMISSED, decided_by=actor.name, reason=reason
        )
        _update(change, lambda plan: replace(plan, objections=_with(plan.objections, old, new)))
        event = EventType.OBJECTION_MENDED if mended else EventType.OBJECTION_DISMISSED
        change.record(
            event, key, before={"verdict": old.verdict}, after={"verdict": new.verdict}, reason=reason
        )
    return new


def waive_check(actor: Actor, project: Project, code: str, subject: str, reason: str) -> Waiver:
    waiver = Waiver(code=code, subject=subject, reason=required_text("The reason", reason), by=actor.name)
    with changing_project(actor, project, Role.LEAD) as change:
        plans = _live_and_draft(change.project)
        errors = (
            error for plan in plans for error in check(plan, exempt_files=change.project.exempt_files).errors
        )
        error = next((error for error in errors if (error.code, error.subject) == (code, subject)), None)
        if error is None:
            raise WrongState(
                f"The plan has no error {code!r} for {subject!r}. It may be mended or waived already."
            )
        if not error.waivable:
            raise BadInput(f"{code} cannot be waived. {error.message}")
        store_plan(change, replace(plans[0], waivers=(*_without(plans[0], code, subject), waiver)))
        change.record(EventType.CHECK_WAIVED, subject, after={"code": code}, reason=waiver.reason)
    return waiver


def withdraw_waiver(actor: Actor, project: Project, code: str, subject: str, reason: str = "") -> None:
    with changing_project(actor, project, Role.LEAD) as change:
        plan = load_plan(change.project)
        if (kept := _without(plan, code, subject)) == plan.waivers:
            raise NotFound(f"There is no waiver of {code!r} for {subject!r}.")
        store_plan(change, replace(plan, waivers=kept))
        change.record(EventType.WAIVER_WITHDRAWN, subject, before={"code": code}, reason=reason)


def _live_and_draft(project: Project) -> list[Plan]:
    preview = preview_of(project)
    return [preview.live, preview.plan] if preview else [load_plan(project)]


def _find(project: Project, noun: str, key: str, items: Callable[[Plan], tuple[Item, ...]]) -> Item:
    for plan in _live_and_draft(project):
        if found := next((item for item in items(plan) if item.id == key), None):
            return found
    raise NotFound(f"The plan has no {noun} {key}.")


def _with(items: tuple[Item, ...], old: Item, new: Item) -> tuple[Item, ...]:
    """The draft's copy of an item may cite other ids than the live one, so only what was said is carried over."""
    said = {f.name: getattr(new, f.name) for f in fields(new) if getattr(new, f.name) != getattr(old, f.name)}
    return tuple(
        replace(item, **said) if (item.id, item.text) == (old.id, old.text) else item for item in items
    )


def _without(plan: Plan, code: str, subject: str) -> tuple[Waiver, ...]:
    return tuple(waiver for waiver in plan.waivers if (waiver.code, waiver.subject) != (code, subject))


def _update(change: ProjectChange, edit: Callable[[Plan], Plan]) -> None:
    store_plan(change, edit(load_plan(change.project)))
    if draft := pending_draft(change.project):
        draft.plan = plan_to_data(edit(plan_from_data(draft.plan)))
        draft.save(update_fields=["plan"])
