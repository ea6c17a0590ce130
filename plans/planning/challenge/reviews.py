"""The three reviews. All are written before any is read, so no reviewer can see another's."""

from collections.abc import Sequence
from dataclasses import dataclass

from plans.domain.design import Kind
from plans.domain.plan import Task
from plans.domain.review import Reviewer, Ruling
from plans.planning.challenge.state import (
    CALL_PREFIX,
    ChallengeState,
    ReviewAnswer,
    objection_line,
    vet_objections,
)
from plans.planning.grounding import Codebase
from plans.planning.grounding.prompt_text import files_touched
from plans.planning.llm.asking import Ask, work_apart
from plans.planning.llm.quoting import elements_within, lines_within, quoted, quoted_elements
from plans.planning.model.plan_text import open_tasks
from plans.planning.progress import Step
from plans.planning.prompts import prompt
from plans.text.markdown import blocks

_REPORTS_TO = {
    Reviewer.ARCHITECT: Reviewer.PRODUCT_MANAGER,
    Reviewer.INVESTIGATOR: Reviewer.ARCHITECT,
    Reviewer.CONTRARIAN: Reviewer.ARCHITECT,
}
_MOST_PROBLEM_TOKENS = 3000
_MOST_RISKS = 1500
_MOST_BACKGROUND = 1000
"""Tokens. Only the architect is shown every passage that the tasks cite."""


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
        """What only this role needs. It follows what the three share, which a provider can then cache."""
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
