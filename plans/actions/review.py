"""Answering questions, ruling on objections and waiving checks, in the live plan and its draft alike."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import TypeVar

from plans.actions.changes import ProjectChange, changing_as_read, new_event, reading, retried
from plans.actions.follow_ups import FollowUps
from plans.actions.phases import advance_phases
from plans.actions.runs import apply_waiting_answers, inputs_of, start_answers
from plans.actions.storing import PlanUpdate, apply_update, prepare_update
from plans.domain.checks import check
from plans.domain.plan import Engine, Plan, Question, Waiver
from plans.domain.review import Objection, Ruling
from plans.errors import BadInput, NotFound, WrongState
from plans.models import Draft, Event, EventType, Project, Role, Run
from plans.queries.access import Actor
from plans.queries.drafts import preview_of, require_digest
from plans.queries.edits import Since
from plans.store.copies import Packed, copy_of, drop_unused_copies, packed
from plans.store.loading import load_plan
from plans.text.cleaning import required_text
from plans.text.phrases import excerpt, listing

Item = TypeVar("Item", Question, Objection)
Seen = Mapping[str, str]
"""Some fields of a question or an objection, as its sender read them. A new plan gives the same ids to others."""


def answer_question(
    actor: Actor, project: Project, key: str, answer: str = "", *, seen: Seen | None = None, version: str = ""
) -> Question:
    """With no answer, accepts the assumption. Any other answer is worked into its tasks by the plan's model."""
    question, changes_work = _answer(actor, project, key, answer, seen, version)
    if changes_work:
        apply_waiting_answers(actor, project)
    return question


@retried
def _answer(
    actor: Actor, project: Project, key: str, answer: str, seen: Seen | None, version: str
) -> tuple[Question, bool]:
    """Also says whether the answer differs from what the tasks were planned for."""
    with reading(actor, project) as project:
        Since(project, version).require_same_answer(key)
        plans = _live_and_draft(project)
        old = _find_question(plans, key, seen)
        new = replace(old, answer=required_text("The answer", answer.strip() or old.assumption))
        if new == old:
            return old, False
        changes_work = new.answer.split() != (old.answer or old.assumption).split()
        edit, events = partial(_with_question, old, new), [_answer_event(actor, old, new)]
        decision = _prepare(project, plans[0], edit, events, new if changes_work else None)
    with _deciding(actor, project, decision) as change:
        if changes_work:
            advance_phases(change)
            change.project.unapplied_answers = list(dict.fromkeys([*change.project.unapplied_answers, key]))
            change.project.save(update_fields=["unapplied_answers"])
    return new, changes_work


@retried
def accept_assumptions(actor: Actor, project: Project, seen: Mapping[str, Seen]) -> list[Question]:
    """Accepts the assumptions of the questions that the sender read, by their ids, and returns those questions.

    One that has an answer by now keeps it. If another has changed, none is accepted. The tasks were written to
    the assumptions, so no run starts.
    """
    with reading(actor, project) as project:
        plans = _live_and_draft(project)
        found = (_find_question(plans, key, fields) for key, fields in seen.items())
        if not (unanswered := [question for question in found if not question.answer]):
            return []
        if bare := [question.id for question in unanswered if not question.assumption.strip()]:
            raise BadInput(
                f"Nothing is assumed for {listing(bare)}, so nothing was accepted. Give an answer."
            )
        accepted = [replace(question, answer=question.assumption.strip()) for question in unanswered]

        def accept(plan: Plan) -> Plan:
            for old, new in zip(unanswered, accepted, strict=True):
                plan = _with_question(old, new, plan)
            return plan

        events = [_answer_event(actor, old, new) for old, new in zip(unanswered, accepted, strict=True)]
        decision = _prepare(project, plans[0], accept, events)
    with _deciding(actor, project, decision):
        return accepted


def _answer_event(actor: Actor, old: Question, new: Question) -> Event:
    before, after = {"answer": old.answer}, {"answer": new.answer}
    return new_event(actor, EventType.QUESTION_ANSWERED, new.id, before=before, after=after)


@retried
def work_in_answer(
    actor: Actor,
    project: Project,
    key: str,
    engine: Engine | None = None,
    *,
    seen: Seen | None = None,
    version: str = "",
) -> Run:
    """For an answer whose run failed, whose draft did not go in, or that was given with no model."""
    with reading(actor, project) as project:
        Since(project, version).require_same_answer(key)
        inputs = inputs_of(project)
    _answered(_find_question([inputs.live, inputs.start], key, seen))
    return start_answers(actor, project, inputs, key, engine)


@retried
def mark_answer_handled(
    actor: Actor, project: Project, key: str, reason: str = "", *, seen: Seen | None = None, version: str = ""
) -> Question:
    """A person says that the tasks agree with the answer, by an edit or as they stand."""
    with reading(actor, project) as project:
        Since(project, version).require_same_answer(key)
        plans = _live_and_draft(project)
        old = _answered(_find_question(plans, key, seen))
        if not old.awaits_work:
            return old
        new = replace(old, worked_in=old.answer)
        event = new_event(actor, EventType.ANSWER_HANDLED, key, after={"answer": new.answer}, reason=reason)
        decision = _prepare(project, plans[0], partial(_with_question, old, new), [event])
    with _deciding(actor, project, decision):
        return new


@retried
def rule_on_objection(
    actor: Actor, project: Project, key: str, reason: str, *, mended: bool = False, seen: Seen | None = None
) -> Objection:
    """A lead dismisses an open objection, or says that an edit has mended it."""
    reason = required_text("The reason", reason)
    with reading(actor, project, Role.LEAD) as project:
        plans = _live_and_draft(project)
        old = _find(plans, "objection", key, seen, lambda plan: plan.objections)
        if old.verdict is not Ruling.OPEN:
            raise WrongState(f"Objection {key} is already {old.verdict}.")
        verdict = Ruling.ACCEPTED if mended else Ruling.DISMISSED
        new = replace(old, verdict=verdict, decided_by=actor.name, reason=reason)
        action = EventType.OBJECTION_MENDED if mended else EventType.OBJECTION_DISMISSED
        event = new_event(
            actor, action, key, before={"verdict": old.verdict}, after={"verdict": verdict}, reason=reason
        )
        decision = _prepare(project, plans[0], partial(_with_objection, old, new), [event])
    with _deciding(actor, project, decision, Role.LEAD):
        return new


@retried
def waive_check(
    actor: Actor, project: Project, code: str, subject: str, reason: str, digest: str | None = None
) -> Waiver:
    """`digest` names the plan that the lead read, in which `subject` meant what they saw."""
    waiver = Waiver(code=code, subject=subject, reason=required_text("The reason", reason), by=actor.name)
    with reading(actor, project, Role.LEAD) as project:
        require_digest(project, digest)
        plans = _live_and_draft(project)
        errors = (error for plan in plans for error in check(plan, exempt_files=project.exempt_files).errors)
        error = next((error for error in errors if (error.code, error.subject) == (code, subject)), None)
        if error is None:
            raise WrongState(
                f"The plan has no error {code!r} for {subject!r}. It may be mended or waived already."
            )
        if not error.waivable:
            raise BadInput(f"{code} cannot be waived. {error.message}")
        live = plans[0]
        update = prepare_update(
            project, live, replace(live, waivers=(*_without(live, code, subject), waiver))
        )
    with changing_as_read(actor, project, (), Role.LEAD) as change:
        apply_update(change, update)
        change.record(EventType.CHECK_WAIVED, subject, after={"code": code}, reason=waiver.reason)
    return waiver


@retried
def withdraw_waiver(actor: Actor, project: Project, code: str, subject: str, reason: str = "") -> None:
    with reading(actor, project, Role.LEAD) as project:
        live = load_plan(project)
        if (kept := _without(live, code, subject)) == live.waivers:
            raise NotFound(f"There is no waiver of {code!r} for {subject!r}.")
        update = prepare_update(project, live, replace(live, waivers=kept))
    with changing_as_read(actor, project, (), Role.LEAD) as change:
        apply_update(change, update)
        change.record(EventType.WAIVER_WITHDRAWN, subject, before={"code": code}, reason=reason)


def _live_and_draft(project: Project) -> list[Plan]:
    preview = preview_of(project)
    return [preview.live, preview.plan] if preview else [load_plan(project)]


def _find_question(plans: Sequence[Plan], key: str, seen: Seen | None) -> Question:
    return _find(plans, "question", key, seen, lambda plan: plan.questions)


def _find(
    plans: Sequence[Plan], noun: str, key: str, seen: Seen | None, items: Callable[[Plan], tuple[Item, ...]]
) -> Item:
    named = [item for plan in plans for item in items(plan) if item.id == key]
    if not named:
        raise NotFound(f"The plan has no {noun} {key}.")
    for item in named:
        # By words, since a browser rewrites the ends of lines.
        if all(getattr(item, name, "").split() == text.split() for name, text in (seen or {}).items()):
            return item
    raise WrongState(
        f"The {noun} {key} has changed since you read it, so nothing was done. "
        f"It is now “{excerpt(named[-1].text)}”. Load it again, and see how it stands."
    )


def _answered(question: Question) -> Question:
    if not question.answer:
        raise WrongState(f"Question {question.id} has no answer yet. Answer it first.")
    return question


def _with_question(old: Question, new: Question, plan: Plan) -> Plan:
    return replace(plan, questions=_with(plan.questions, old, new))


def _with_objection(old: Objection, new: Objection, plan: Plan) -> Plan:
    return replace(plan, objections=_with(plan.objections, old, new))


def _with(items: tuple[Item, ...], old: Item, new: Item) -> tuple[Item, ...]:
    """A draft's copy of an item may have or cite other ids, so only what was said is copied."""
    said = {f.name: getattr(new, f.name) for f in fields(new) if getattr(new, f.name) != getattr(old, f.name)}
    alike = [item for item in items if item.text == old.text]
    meant = [item for item in alike if item.id == old.id] or alike[:1]
    return tuple(replace(item, **said) if item in meant else item for item in items)


def _without(plan: Plan, code: str, subject: str) -> tuple[Waiver, ...]:
    return tuple(waiver for waiver in plan.waivers if (waiver.code, waiver.subject) != (code, subject))


@dataclass(frozen=True)
class _Decision:
    """One edit, ready to be made in the live plan and in its draft."""

    update: PlanUpdate
    proposed: Packed | None


def _prepare(
    project: Project,
    live: Plan,
    edit: Callable[[Plan], Plan],
    events: Sequence[Event],
    answered: Question | None = None,
) -> _Decision:
    """The finished work that `answered` bears on gets follow-ups."""
    plan = edit(live)
    follow_ups = FollowUps(project, plan)
    for question in plan.questions:
        if answered and (question.text, question.answer) == (answered.text, answered.answer):
            follow_ups.add_for_answer(question)
    update = prepare_update(project, live, plan, events=events, follow_ups=follow_ups)
    draft = Draft.objects.select_related("plan").filter(project=project).first()
    return _Decision(update, packed(edit(draft.plan.as_value())) if draft else None)


@contextmanager
def _deciding(
    actor: Actor, read: Project, decision: _Decision, role: Role = Role.MEMBER
) -> Iterator[ProjectChange]:
    with changing_as_read(actor, read, decision.update.at_stake, role) as change:
        apply_update(change, decision.update)
        if decision.proposed:
            Draft.objects.filter(project=read).update(plan=copy_of(change.project, decision.proposed))
            drop_unused_copies(change.project)
        yield change
