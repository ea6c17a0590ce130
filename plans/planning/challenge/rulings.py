"""The architect's turns after the reviews: the triage, and a check of each revision."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from plans.domain.review import Objection, Reviewer, Ruling
from plans.planning.asking import Ask
from plans.planning.challenge.answers import Dismissals, RecheckAnswer, TriageAnswer, vet_objections
from plans.planning.challenge.hearing import CALL_PREFIX, Hearing, objection_line, quoted_objections
from plans.planning.lenient_json import Unreadable
from plans.planning.parts import work_apart
from plans.planning.progress import Step
from plans.planning.prompts import prompt
from plans.planning.quoting import lines_within
from plans.planning.tokens import tokens_in

_ROLES = (Reviewer.ARCHITECT, Reviewer.PRODUCT_MANAGER)


def triage(hearing: Hearing) -> None:
    """Of all that is open but what the architect has just raised. What an earlier challenge left may be gone."""
    if waiting := [o for o in hearing.open if o.raised_by is not Reviewer.ARCHITECT or o in hearing.earlier]:
        work_apart([_Triage(hearing, waiting)], hearing.asker)


def recheck(hearing: Hearing, answered: Sequence[str]) -> None:
    if standing := [o for o in map(hearing.objection, answered) if o.verdict is not Ruling.DISMISSED]:
        work_apart([_Recheck(hearing, standing)], hearing.asker)


@dataclass
class _Triage:
    hearing: Hearing
    items: Sequence[Objection]

    def ask(self, items: Sequence[Objection], spare: int) -> Ask[TriageAnswer]:
        hearing = self.hearing
        # Only those before these, so that two parts cannot each dismiss one as a repeat of the other's.
        before = self.items[: self.items.index(items[0])]
        others = [objection_line(o) for o in hearing.open if o not in self.items or o in before]
        more = lines_within([*hearing.passed_to(Reviewer.ARCHITECT), *others], spare // 4)
        text = prompt(
            "triage",
            ids=", ".join(objection.id for objection in items),
            objections=quoted_objections(items, more),
            dossier=hearing.dossier_on(items, max(0, spare - tokens_in(more))),
        )
        return Ask(
            name=f"{CALL_PREFIX}triage",
            step=Step.CHALLENGE,
            prompt=text,
            shape=TriageAnswer,
            vet=lambda answer: _vet_dismissals(answer, items),
        )

    def keep(self, items: Sequence[Objection], answer: TriageAnswer) -> None:
        decisions = _dismiss(self.hearing, answer)
        if routed := [o.id for o in self.hearing.open if o in items]:
            decisions.append(f"Routed to the product manager: {', '.join(routed)}")
        self.hearing.hand_off(*_ROLES, answer, decisions=decisions)

    def give_up(self, items: Sequence[Objection], name: str, reason: str) -> None:
        self.hearing.fell_back(*_ROLES, name, "every objection went to the product manager", reason)


@dataclass
class _Recheck:
    hearing: Hearing
    items: Sequence[Objection]

    def ask(self, items: Sequence[Objection], spare: int) -> Ask[RecheckAnswer]:
        hearing = self.hearing

        def vet(answer: RecheckAnswer) -> None:
            _vet_dismissals(answer, items)
            vet_objections(answer.objections, hearing.plan)

        notes = lines_within(hearing.passed_to(Reviewer.ARCHITECT)[-1:], spare // 4)
        text = prompt(
            "recheck",
            objections=quoted_objections(items, notes),
            dossier=hearing.dossier_on(items, max(0, spare - tokens_in(notes))),
        )
        name = f"{CALL_PREFIX}recheck-{hearing.round}"
        return Ask(name=name, step=Step.CHALLENGE, prompt=text, shape=RecheckAnswer, vet=vet, fresh=True)

    def keep(self, items: Sequence[Objection], answer: RecheckAnswer) -> None:
        hearing = self.hearing
        decisions = _dismiss(hearing, answer)
        findings = hearing.raise_objections(Reviewer.ARCHITECT, answer.objections, hearing.plan.objections)
        hearing.hand_off(*_ROLES, answer, findings=findings, decisions=decisions)

    def give_up(self, items: Sequence[Objection], name: str, reason: str) -> None:
        self.hearing.fell_back(*_ROLES, name, "only the checks saw the last revision", reason)


def _vet_dismissals(answer: Dismissals, shown: Sequence[Objection]) -> None:
    allowed = [objection.id for objection in shown if objection.verdict is Ruling.OPEN]
    if unknown := [each.objection for each in answer.dismissals if each.objection not in allowed]:
        raise Unreadable(f"`dismissals` names `{unknown[0]}`. It may name: {', '.join(allowed) or 'none'}.")


def _dismiss(hearing: Hearing, answer: Dismissals) -> list[str]:
    for each in answer.dismissals:
        objection = hearing.objection(each.objection)
        hearing.record(
            replace(
                objection, verdict=Ruling.DISMISSED, decided_by=Reviewer.ARCHITECT.value, reason=each.reason
            )
        )
    return [f"Dismissed {each.objection}: {each.reason}" for each in answer.dismissals]
