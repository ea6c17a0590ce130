"""One challenge as it goes: the plan so far, its objections, and every turn taken."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from plans.domain.checks import check
from plans.domain.fingerprint import fingerprint
from plans.domain.ids import next_label
from plans.domain.phrases import count
from plans.domain.plan import Plan
from plans.domain.review import Challenge, Handoff, Objection, Reviewer, Ruling, Subject
from plans.domain.words import subjects
from plans.planning.asking import Asker
from plans.planning.challenge.answers import ObjectionAnswer, Turn
from plans.planning.dossier import Dossier, sitting_on
from plans.planning.progress import Step
from plans.planning.quoting import quoted

CALL_PREFIX = f"{Step.CHALLENGE}-"
_SAME_POINT = 0.6
"""The share of their words that two objections to one task have in common when one repeats the other."""


class Hearing:
    def __init__(self, plan: Plan, guidance: str, asker: Asker) -> None:
        self.plan, self.asker, self.round = plan, asker, 1
        self.sitting = sitting_on(plan, guidance, asker)
        self.earlier = plan.objections
        self.problems = [p for p in check(plan).problems if p.code != "stale-review"]
        self.was_reviewed = False
        self.handoffs = [
            Handoff(
                sender="checks",
                receiver=Reviewer.ARCHITECT.value,
                status="problems" if self.problems else "clear",
                done=f"Ran every check, and found {count(len(self.problems), 'problem')}.",
                findings=tuple(f"{problem.code}: {problem.message}" for problem in self.problems),
                open=self._open_ids(),
            )
        ]

    @property
    def dossier(self) -> Dossier:
        return Dossier(self.sitting, self.plan)

    @property
    def open(self) -> list[Objection]:
        return [objection for objection in self.plan.objections if objection.verdict is Ruling.OPEN]

    @property
    def resolved(self) -> list[Objection]:
        """By this challenge."""
        before = {objection.id for objection in self.earlier if objection.verdict is not Ruling.OPEN}
        return [o for o in self.plan.objections if o.verdict is not Ruling.OPEN and o.id not in before]

    def dossier_on(self, objections: Sequence[Objection], spare: int) -> str:
        """The tasks that these name or changed, and those that cover the elements that they name."""
        elements = [id_ for objection in objections for id_ in objection.elements]
        named = {id_ for objection in objections for id_ in objection.tasks}
        named |= {change.id for o in objections for change in o.patch if change.subject is Subject.TASK}
        tasks = (task for task in self.plan.tasks if task.id in named or set(task.covers) & set(elements))
        return self.dossier.on(tasks, spare, elements)

    def raise_objections(
        self, reviewer: Reviewer, raised: Iterable[ObjectionAnswer], known: Sequence[Objection]
    ) -> list[str]:
        """Returns a line on each. One that repeats an open or dismissed one of `known` is not raised again."""
        findings = []
        for answer in raised:
            objection = Objection(
                id=next_label("O", (each.id for each in self.plan.objections)),
                raised_by=reviewer,
                audit=answer.audit,
                text=answer.text,
                round=self.round,
                tasks=tuple(dict.fromkeys(answer.tasks)),
                elements=tuple(dict.fromkeys(answer.elements)),
            )
            if first := next((other for other in known if _repeats(objection, other)), None):
                findings.append(f"Not raised again, since it repeats {first.id}: {objection.text}")
            else:
                self.plan = replace(self.plan, objections=(*self.plan.objections, objection))
                findings.append(f"{objection.id}: {objection.text}")
        return findings

    def objection(self, id_: str) -> Objection:
        return next(objection for objection in self.plan.objections if objection.id == id_)

    def record(self, ruled: Objection) -> None:
        objections = tuple(ruled if each.id == ruled.id else each for each in self.plan.objections)
        self.plan = replace(self.plan, objections=objections)

    def hand_off(
        self,
        sender: Reviewer,
        receiver: Reviewer,
        turn: Turn,
        *,
        findings: Sequence[str] = (),
        decisions: Sequence[str] = (),
    ) -> None:
        self.handoffs.append(
            Handoff(
                sender=sender.value,
                receiver=receiver.value,
                status="objections" if findings else "decided" if decisions else "clear",
                done=turn.summary,
                decisions=tuple(decisions),
                findings=tuple(findings),
                open=self._open_ids(),
                pass_forward=turn.pass_forward,
                call=self.asker.call_of(turn),
            )
        )

    def fell_back(self, sender: Reviewer, receiver: Reviewer, call: str, instead: str, reason: str) -> None:
        self.sitting.fell_back(call, instead, reason)
        self.handoffs.append(
            Handoff(
                sender=sender.value,
                receiver=receiver.value,
                status="unusable",
                done=reason,
                open=self._open_ids(),
                call=call,
            )
        )

    def passed_to(self, receiver: Reviewer) -> list[str]:
        """The latest notes that were passed forward to a role."""
        turns = [turn for turn in self.handoffs if turn.receiver == receiver][-2:]
        return [f"Note from the {turn.sender}: {turn.pass_forward}" for turn in turns if turn.pass_forward]

    def closed(self) -> Plan:
        """With no usable review, the plan does not claim to have been challenged."""
        fallbacks = self.plan.fallbacks
        plan = replace(self.plan, questions=tuple(self.sitting.questions))
        if self.was_reviewed:
            fallbacks = tuple(fallback for fallback in fallbacks if not fallback.startswith(CALL_PREFIX))
            handoffs = (*self.handoffs[:-1], replace(self.handoffs[-1], receiver="lead"))
            model = self.asker.model.name if self.asker.model else ""
            plan = replace(
                plan, challenge=Challenge(model=model, fingerprint=fingerprint(plan), handoffs=handoffs)
            )
        return replace(plan, fallbacks=tuple(dict.fromkeys([*fallbacks, *self.sitting.fallbacks])))

    def _open_ids(self) -> tuple[str, ...]:
        return tuple(objection.id for objection in self.open)


def objection_line(objection: Objection) -> str:
    about = ", ".join([*objection.tasks, *objection.elements])
    line = f"- {objection.id} ({objection.raised_by}, {objection.audit}; {about}): {objection.text}"
    if objection.reason:
        line += f" | {objection.verdict}: {objection.reason}"
    if objection.patch:
        changes = (f"{change.operation} {change.id or change.subject}" for change in objection.patch)
        line += f" | patch: {', '.join(changes)}"
    return " ".join(line.split())


def quoted_objections(objections: Iterable[Objection], *more: str) -> str:
    return quoted("objections", "\n".join(filter(None, [*map(objection_line, objections), *more])))


def _repeats(new: Objection, old: Objection) -> bool:
    if old.verdict is Ruling.ACCEPTED or {*new.tasks, *new.elements}.isdisjoint([*old.tasks, *old.elements]):
        return False
    words, others = subjects(new.text), subjects(old.text)
    return new.text == old.text or len(words & others) > _SAME_POINT * len(words | others)
