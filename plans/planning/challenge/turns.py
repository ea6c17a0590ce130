"""The turns of a challenge: three reviews, then the architect's triage, the product manager's patches and a recheck.

All three reviews are requested before any answer is read, so no reviewer can see another's.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from plans.domain.design import Kind
from plans.domain.diff import diff
from plans.domain.plan import Plan, Task
from plans.domain.review import Audit, Objection, Reviewer, Ruling
from plans.planning.challenge.state import (
    CALL_PREFIX,
    ChallengeState,
    Decision,
    Dismissal,
    Dismissals,
    RecheckAnswer,
    ReviewAnswer,
    RulingAnswer,
    SettlingAnswer,
    objection_line,
    quoted_objections,
    vet_objections,
)
from plans.planning.grounding import Codebase, files_touched
from plans.planning.llm.asking import Ask, work_apart, work_through
from plans.planning.llm.calls import tokens_in
from plans.planning.llm.quoting import elements_within, lines_within, quoted, quoted_elements
from plans.planning.llm.shapes import Unreadable
from plans.planning.model.patches import Harmful, Patched
from plans.planning.model.plan_text import open_tasks
from plans.planning.progress import Step
from plans.planning.prompts import prompt
from plans.text.markdown import blocks
from plans.text.phrases import count

_REPORTS_TO = {
    Reviewer.ARCHITECT: Reviewer.PRODUCT_MANAGER,
    Reviewer.INVESTIGATOR: Reviewer.ARCHITECT,
    Reviewer.CONTRARIAN: Reviewer.ARCHITECT,
}
_MOST_PROBLEM_TOKENS = 3000
_MOST_RISKS = 1500
_MOST_BACKGROUND = 1000
"""Tokens. Only the architect is shown every passage that the tasks cite."""

_ROLES = (Reviewer.ARCHITECT, Reviewer.PRODUCT_MANAGER)

_SETTLING_ROLES = (Reviewer.PRODUCT_MANAGER, Reviewer.ARCHITECT)
_HAS_THE_LAST_WORD = {Audit.STRUCTURE, Audit.SIZE, Audit.SCOPE}
_ABOUT_THE_DESIGN = {Audit.TRACEABILITY, Audit.SCOPE, Audit.SIZE}
"""To settle one of these takes all that its tasks cite. Any other objection names the passages that it rests on."""


def review(state: ChallengeState, codebase: Codebase | None) -> None:
    tasks = open_tasks(state.plan)
    work_apart([_Review(state, reviewer, tasks, codebase) for reviewer in _REPORTS_TO], state.asker)


@dataclass
class _Review:
    state: ChallengeState
    reviewer: Reviewer
    items: Sequence[Task]
    codebase: Codebase | None

    def ask(self, items: Sequence[Task], spare: int) -> Ask[ReviewAnswer]:
        state = self.state
        plan_text = state.plan_text
        text = prompt(
            "review",
            plan_text=blocks(plan_text.tasks(items, spare // 2), self._known(spare // 8)),
            evidence=self._evidence(items, spare * 3 // 8),
            role=self.reviewer,
            brief=prompt(f"review_{self.reviewer}"),
        )
        return Ask(
            name=f"{CALL_PREFIX}{self.reviewer}",
            step=Step.CHALLENGE,
            prompt=text,
            shape=ReviewAnswer,
            vet=lambda answer: vet_objections(answer.objections, state.plan),
            fresh=True,
        )

    def keep(self, items: Sequence[Task], answer: ReviewAnswer) -> None:
        state = self.state
        state.was_reviewed = True
        findings = state.raise_objections(self.reviewer, answer.objections, state.earlier)
        state.hand_off(self.reviewer, _REPORTS_TO[self.reviewer], answer, findings=findings)

    def give_up(self, items: Sequence[Task], name: str, reason: str) -> None:
        instead = "only the checks ran in place of this review"
        self.state.fell_back(self.reviewer, _REPORTS_TO[self.reviewer], name, instead, reason)

    def _evidence(self, tasks: Sequence[Task], spare: int) -> str:
        """The text that only this reviewer needs. It comes after the shared text, so that a provider can cache that."""
        plan_text, cited, files = self.state.plan_text, [], ""
        if self.reviewer is Reviewer.ARCHITECT:
            cited = plan_text.passages(tasks)
        elif self.reviewer is Reviewer.CONTRARIAN:
            risks = (element for element in self.state.plan.elements if element.kind is Kind.RISK)
            cited = elements_within(risks, min(spare // 3, _MOST_RISKS))
        else:
            files = files_touched(self.codebase, tasks, spare * 2 // 3)
        background = plan_text.background(tasks, cited, min(spare // 3, _MOST_BACKGROUND))
        return blocks(quoted_elements("design", cited), background, files)

    def _known(self, tokens: int) -> str:
        problems = [f"- {p.level} `{p.code}`: {p.message}" for p in self.state.problems]
        earlier = [objection_line(o) for o in self.state.earlier if o.verdict is not Ruling.ACCEPTED]
        return blocks(
            quoted("problems", lines_within(problems, min(tokens, _MOST_PROBLEM_TOKENS))),
            quoted("objections", lines_within(earlier, tokens)),
        )


def recheck(state: ChallengeState, answered: Sequence[str]) -> None:
    if standing := [o for o in map(state.objection, answered) if o.verdict is not Ruling.DISMISSED]:
        work_apart([_Recheck(state, standing)], state.asker)


@dataclass
class _Recheck:
    state: ChallengeState
    items: Sequence[Objection]

    def ask(self, items: Sequence[Objection], spare: int) -> Ask[RecheckAnswer]:
        state = self.state

        def vet(answer: RecheckAnswer) -> None:
            _vet_dismissals(answer, items)
            vet_objections(answer.objections, state.plan)

        notes = lines_within(state.passed_to(Reviewer.ARCHITECT)[-1:], spare // 4)
        disputed = [objection for objection in items if objection.verdict is Ruling.OPEN]
        tasks = [*state.tasks_changed_by(items), *state.tasks_at_issue(disputed)]
        passages = state.plan_text.passages(state.tasks_at_issue(disputed), _elements_named(items))
        text = prompt(
            "recheck",
            objections=quoted_objections(items, notes),
            plan_text=blocks(
                state.plan_text.tasks(tasks, max(0, spare - tokens_in(notes)), others=False),
                quoted_elements("design", passages),
            ),
        )
        name = f"{CALL_PREFIX}recheck-{state.round}"
        return Ask(name=name, step=Step.CHALLENGE, prompt=text, shape=RecheckAnswer, vet=vet, fresh=True)

    def keep(self, items: Sequence[Objection], answer: RecheckAnswer) -> None:
        state = self.state
        decisions = _dismiss(state, answer)
        findings = state.raise_objections(Reviewer.ARCHITECT, answer.objections, state.plan.objections)
        state.hand_off(*_ROLES, answer, findings=findings, decisions=decisions)

    def give_up(self, items: Sequence[Objection], name: str, reason: str) -> None:
        self.state.fell_back(*_ROLES, name, "only the checks saw the last revision", reason)


def _elements_named(objections: Sequence[Objection]) -> list[str]:
    return [id_ for objection in objections for id_ in objection.elements]


def _vet_dismissals(answer: Dismissals, shown: Sequence[Objection]) -> None:
    allowed = [objection.id for objection in shown if objection.verdict is Ruling.OPEN]
    if unknown := [each.objection for each in answer.dismissals if each.objection not in allowed]:
        raise Unreadable(f"`dismissals` names `{unknown[0]}`. It may name: {', '.join(allowed) or 'none'}.")


def _dismiss(state: ChallengeState, answer: Dismissals) -> list[str]:
    for each in answer.dismissals:
        objection = state.objection(each.objection)
        state.record(
            replace(
                objection, verdict=Ruling.DISMISSED, decided_by=Reviewer.ARCHITECT.value, reason=each.reason
            )
        )
    return [f"Dismissed {each.objection}: {each.reason}" for each in answer.dismissals]


def settle(state: ChallengeState) -> None:
    """Asks for the architect's triage and the product manager's rulings, in one call since both need the same text."""
    work_through([_Settling(state, [objection.id for objection in state.open])], state.asker)


@dataclass
class _Settling:
    state: ChallengeState
    items: Sequence[str]
    """Ids, since an earlier part's patch may move the tasks that an objection names."""

    def ask(self, items: Sequence[str], spare: int) -> Ask[SettlingAnswer]:
        state = self.state
        objections = [state.objection(id_) for id_ in items]
        passed = [
            *state.passed_to(Reviewer.ARCHITECT) * (state.round == 1),
            *state.passed_to(Reviewer.PRODUCT_MANAGER),
        ]
        notes = lines_within(passed, spare // 4)
        on_design = state.tasks_at_issue([each for each in objections if each.audit in _ABOUT_THE_DESIGN])
        passages = state.plan_text.passages(on_design, _elements_named(objections))
        text = prompt(
            "settle",
            ids=", ".join(items),
            triage=prompt("triage")
            if state.round == 1
            else "The architect has spoken: leave `dismissals` empty.",
            patching=prompt("patching"),
            objections=quoted_objections(objections, notes),
            plan_text=blocks(
                state.plan_text.tasks(state.tasks_at_issue(objections), max(0, spare - tokens_in(notes))),
                quoted_elements("design", passages),
            ),
        )
        return Ask(
            name=f"{CALL_PREFIX}settle-{state.round}",
            step=Step.CHALLENGE,
            prompt=text,
            shape=SettlingAnswer,
            vet=lambda answer: self._vet(items, answer),
        )

    def keep(self, items: Sequence[str], answer: SettlingAnswer) -> None:
        state = self.state
        ruled = [ruling.objection for ruling in answer.rulings]
        if state.round == 1:
            routed = [f"Routed to the product manager: {', '.join(ruled)}"] if ruled else []
            done = f"Triaged {count(len(items), 'objection')}."
            state.hand_off(*_ROLES, answer, decisions=[*_dismiss(state, answer), *routed], done=done)
        if ruled:
            state.plan = _settled(state.plan, answer)
            decisions = [f"{o.id} {o.verdict}: {o.reason}" for o in map(state.objection, ruled)]
            state.hand_off(*_SETTLING_ROLES, answer, decisions=decisions)

    def _vet(self, ids: Sequence[str], answer: SettlingAnswer) -> None:
        if answer.dismissals and self.state.round > 1:
            raise Unreadable("Only the architect gives `dismissals`. Answer each objection under `rulings`.")
        entries: list[Dismissal | RulingAnswer] = [*answer.dismissals, *answer.rulings]
        if sorted(entry.objection for entry in entries) != sorted(ids):
            raise Unreadable(
                f"`dismissals` and `rulings` together need one entry for each of {', '.join(ids)}, and no other."
            )
        _settled(self.state.plan, answer)

    def give_up(self, items: Sequence[str], name: str, reason: str) -> None:
        self.state.fell_back(*_SETTLING_ROLES, name, f"nothing was done about {', '.join(items)}", reason)


def _settled(plan: Plan, answer: SettlingAnswer) -> Plan:
    """Applies the rulings.

    An invalid patch raises Unreadable to get a repair. A harmful one leaves its objection open.
    """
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
    """Restores the task ids of an objection that would name nothing, because its patch removed its only task."""
    pairs = zip(before.objections, after.objections, strict=True)
    return replace(
        after, objections=tuple(n if n.tasks or n.elements else replace(n, tasks=o.tasks) for o, n in pairs)
    )
