"""The state of a challenge in progress, and the shapes of the reviewers' answers."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import StrEnum

from pydantic import Field

from plans.domain.checks import check
from plans.domain.fingerprint import fingerprint
from plans.domain.ids import next_label
from plans.domain.plan import Plan, Task
from plans.domain.review import Audit, Challenge, Handoff, Objection, Reviewer, Ruling, Subject
from plans.planning.llm.asking import Asker
from plans.planning.llm.quoting import quoted
from plans.planning.llm.shapes import Shape, Unreadable
from plans.planning.model.patches import Patch
from plans.planning.model.plan_text import PlanText, session_on
from plans.planning.progress import Step
from plans.text.phrases import count
from plans.text.words import subjects

CALL_PREFIX = f"{Step.CHALLENGE}-"
_SAME_POINT = 0.6
"""The share of their words that two objections to one task have in common when one repeats the other."""


class Turn(Shape):
    summary: str = ""
    """One sentence on what you did."""
    pass_forward: str = ""
    """What the next role must know and is said nowhere else. Usually empty."""


class ObjectionAnswer(Shape):
    text: str = Field(min_length=1)
    """The fault, its evidence and its cost, in two or three sentences."""
    audit: Audit
    tasks: list[str] = []
    """Ids of the tasks at fault. Name at least one task or element."""
    elements: list[str] = []


class ChallengeState:
    """The plan so far, its objections, and every turn taken."""

    def __init__(self, plan: Plan, guidance: str, asker: Asker) -> None:
        self.plan, self.asker, self.round = plan, asker, 1
        self.session = session_on(plan, guidance, asker)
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
    def plan_text(self) -> PlanText:
        return PlanText(self.session, self.plan)

    @property
    def open(self) -> Sequence[Objection]:
        return self.plan.open_objections

    @property
    def resolved(self) -> list[Objection]:
        """The objections that this challenge has accepted or dismissed."""
        before = {objection.id for objection in self.earlier if objection.verdict is not Ruling.OPEN}
        return [o for o in self.plan.objections if o.verdict is not Ruling.OPEN and o.id not in before]

    def tasks_at_issue(self, objections: Sequence[Objection]) -> list[Task]:
        """The tasks that these name, and those that cover the elements that they name."""
        elements = {id_ for objection in objections for id_ in objection.elements}
        named = {id_ for objection in objections for id_ in objection.tasks}
        return [task for task in self.plan.tasks if task.id in named or not elements.isdisjoint(task.covers)]

    def tasks_changed_by(self, objections: Sequence[Objection]) -> list[Task]:
        """With the maker and the users of each interface that their patches changed."""
        changes = [change for objection in objections for change in objection.patch]
        names = {change.id for change in changes if change.subject is Subject.INTERFACE}
        ids = {change.id for change in changes if change.subject is Subject.TASK}
        ids |= {interface.made_by for interface in self.plan.interfaces if interface.name in names}
        return [task for task in self.plan.tasks if task.id in ids or not names.isdisjoint(task.uses)]

    def raise_objections(
        self, reviewer: Reviewer, raised: Iterable[ObjectionAnswer], known: Sequence[Objection]
    ) -> list[str]:
        """Adds objections to the plan, and returns a line about each.

        One that repeats an open or dismissed objection in `known` is not added.
        """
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
        done: str = "",
    ) -> None:
        """Records a turn.

        Pass `done` when two turns share a call. The answer's own summary and note then belong to the second turn.
        """
        self.handoffs.append(
            Handoff(
                sender=sender.value,
                receiver=receiver.value,
                status="objections" if findings else "decided" if decisions else "clear",
                done=done or turn.summary,
                decisions=tuple(decisions),
                findings=tuple(findings),
                open=self._open_ids(),
                pass_forward="" if done else turn.pass_forward,
                call=self.asker.call_of(turn),
            )
        )

    def fell_back(self, sender: Reviewer, receiver: Reviewer, call: str, instead: str, reason: str) -> None:
        self.session.fell_back(call, instead, reason)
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
        """The final plan. It is marked as challenged only if at least one review could be used."""
        fallbacks = self.plan.fallbacks
        plan = replace(self.plan, questions=tuple(self.session.questions))
        if self.was_reviewed:
            fallbacks = tuple(fallback for fallback in fallbacks if not fallback.startswith(CALL_PREFIX))
            handoffs = (*self.handoffs[:-1], replace(self.handoffs[-1], receiver="lead"))
            model = self.asker.model.name if self.asker.model else ""
            plan = replace(
                plan, challenge=Challenge(model=model, fingerprint=fingerprint(plan), handoffs=handoffs)
            )
        return replace(plan, fallbacks=tuple(dict.fromkeys([*fallbacks, *self.session.fallbacks])))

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


class Objections(Shape):
    objections: list[ObjectionAnswer]


class Dismissal(Shape):
    objection: str
    """Its id."""
    reason: str = Field(min_length=1)


class Dismissals(Shape):
    dismissals: list[Dismissal] = []
    """The architect's."""


class Decision(StrEnum):
    ACCEPT = "accept"
    DISMISS = "dismiss"


class RulingAnswer(Shape):
    objection: str
    """Its id."""
    decision: Decision
    reason: str = Field(min_length=1)
    """A sentence for the lead: what you changed, or why nothing should change."""
    patch: Patch = Patch()
    """Empty for a dismissal."""


class Rulings(Shape):
    rulings: list[RulingAnswer] = []
    """The product manager's."""


# A turn's fields come last, so that a model sums up after it has done the work.
class ReviewAnswer(Turn, Objections):
    pass


class RecheckAnswer(Turn, Objections, Dismissals):
    pass


class SettlingAnswer(Turn, Rulings, Dismissals):
    pass


def vet_objections(objections: Iterable[ObjectionAnswer], plan: Plan) -> None:
    for at, objection in enumerate(objections):
        if not objection.tasks and not objection.elements:
            raise Unreadable(f"`objections[{at}]` names nothing. Give ids in `tasks` or `elements`.")
        for name, known in [("tasks", plan.tasks_by_id.keys()), ("elements", plan.elements_by_id.keys())]:
            if unknown := [id_ for id_ in getattr(objection, name) if id_ not in known]:
                raise Unreadable(
                    f"`objections[{at}].{name}` names `{unknown[0]}`, which is none of the {name}."
                )
