"""The product manager's turn: each open objection is accepted with a patch, or dismissed with a reason."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from plans.domain.diff import diff
from plans.domain.plan import Plan
from plans.domain.review import Audit, Objection, Reviewer, Ruling
from plans.planning.asking import Ask
from plans.planning.challenge.answers import Decision, RulingAnswer, SettlingAnswer
from plans.planning.challenge.hearing import CALL_PREFIX, Hearing, quoted_objections
from plans.planning.lenient_json import Unreadable
from plans.planning.model_engine.mends import Patched
from plans.planning.model_engine.patch_guards import Harmful
from plans.planning.parts import work_through
from plans.planning.progress import Step
from plans.planning.prompts import prompt
from plans.planning.quoting import lines_within
from plans.planning.tokens import tokens_in

_ROLES = (Reviewer.PRODUCT_MANAGER, Reviewer.ARCHITECT)
_HAS_THE_LAST_WORD = {Audit.STRUCTURE, Audit.SIZE, Audit.SCOPE}


def settle(hearing: Hearing) -> None:
    work_through([_Settling(hearing, [objection.id for objection in hearing.open])], hearing.asker)


@dataclass
class _Settling:
    hearing: Hearing
    items: Sequence[str]
    """Ids, since an earlier part's patch may move the tasks that an objection names."""

    def ask(self, items: Sequence[str], spare: int) -> Ask[SettlingAnswer]:
        hearing = self.hearing
        objections = [hearing.objection(id_) for id_ in items]
        notes = lines_within(hearing.passed_to(Reviewer.PRODUCT_MANAGER), spare // 4)
        text = prompt(
            "settle",
            ids=", ".join(items),
            patching=prompt("patching"),
            objections=quoted_objections(objections, notes),
            dossier=hearing.dossier_on(objections, max(0, spare - tokens_in(notes))),
        )
        return Ask(
            name=f"{CALL_PREFIX}settle-{hearing.round}",
            step=Step.CHALLENGE,
            prompt=text,
            shape=SettlingAnswer,
            vet=lambda answer: _settled(hearing.plan, items, answer),
        )

    def keep(self, items: Sequence[str], answer: SettlingAnswer) -> None:
        hearing = self.hearing
        hearing.plan = _settled(hearing.plan, items, answer)
        decisions = [f"{o.id} {o.verdict}: {o.reason}" for o in map(hearing.objection, items)]
        hearing.hand_off(*_ROLES, answer, decisions=decisions)

    def give_up(self, items: Sequence[str], name: str, reason: str) -> None:
        self.hearing.fell_back(*_ROLES, name, f"nothing was done about {', '.join(items)}", reason)


def _settled(plan: Plan, ids: Sequence[str], answer: SettlingAnswer) -> Plan:
    """A patch that is wrong is worth a repair. One that does harm leaves its objection open."""
    if sorted(ruling.objection for ruling in answer.rulings) != sorted(ids):
        raise Unreadable(f"`rulings` needs one entry for each of {', '.join(ids)}, and no other.")
    patched, was_refused = Patched(seen=plan, plan=plan), False
    for ruling in answer.rulings:
        objection = next(each for each in patched.plan.objections if each.id == ruling.objection)
        try:
            patched, objection = _ruled(patched, objection, ruling)
        except Unreadable as error:
            # After a refusal, a patch may fail only because it builds on the refused one.
            if not (was_refused := was_refused or isinstance(error, Harmful)):
                raise Unreadable(f"The `patch` for {objection.id}: {error}") from None
            objection = replace(objection, reason=f"The product manager's patch was refused. {error}")
        objections = tuple(objection if each.id == objection.id else each for each in patched.plan.objections)
        patched = replace(patched, plan=replace(patched.plan, objections=objections))
    return _still_naming(plan, patched.plan)


def _ruled(patched: Patched, objection: Objection, ruling: RulingAnswer) -> tuple[Patched, Objection]:
    decided = replace(objection, decided_by=Reviewer.PRODUCT_MANAGER.value, reason=ruling.reason)
    if ruling.decision is Decision.DISMISS:
        if objection.audit in _HAS_THE_LAST_WORD:
            return patched, replace(decided, verdict=Ruling.DISMISSED)
        return patched, replace(objection, reason=f"The product manager disagrees: {ruling.reason}")
    after = patched.after(ruling.patch)
    if not (patch := diff(patched.plan, after.plan)):
        return patched, replace(objection, reason=f"Accepted, but nothing was changed: {ruling.reason}")
    tasks = next(each.tasks for each in after.plan.objections if each.id == objection.id)
    return after, replace(decided, verdict=Ruling.ACCEPTED, tasks=tasks, patch=patch)


def _still_naming(before: Plan, after: Plan) -> Plan:
    """An objection whose only task was removed goes on naming it, or it would be about nothing."""
    pairs = zip(before.objections, after.objections, strict=True)
    return replace(
        after, objections=tuple(n if n.tasks or n.elements else replace(n, tasks=o.tasks) for o, n in pairs)
    )
