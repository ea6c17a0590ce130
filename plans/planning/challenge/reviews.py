"""The three reviews. All are written before any is read, so no reviewer can see another's."""

from collections.abc import Sequence
from dataclasses import dataclass

from plans.domain.plan import Task
from plans.domain.review import Reviewer, Ruling
from plans.planning.asking import Ask
from plans.planning.challenge.answers import ReviewAnswer, vet_objections
from plans.planning.challenge.hearing import CALL_PREFIX, Hearing, objection_line
from plans.planning.dossier import open_tasks
from plans.planning.grounding import Codebase
from plans.planning.grounding.telling import files_touched
from plans.planning.parts import work_apart
from plans.planning.progress import Step
from plans.planning.prompts import prompt
from plans.planning.quoting import lines_within, quoted
from plans.planning.tokens import tokens_in

_REPORTS_TO = {
    Reviewer.ARCHITECT: Reviewer.PRODUCT_MANAGER,
    Reviewer.INVESTIGATOR: Reviewer.ARCHITECT,
    Reviewer.CONTRARIAN: Reviewer.ARCHITECT,
}
_MOST_PROBLEM_TOKENS = 3000


def review(hearing: Hearing, codebase: Codebase | None) -> None:
    tasks = open_tasks(hearing.plan)
    work_apart([_Review(hearing, reviewer, tasks, codebase) for reviewer in _REPORTS_TO], hearing.asker)


@dataclass
class _Review:
    hearing: Hearing
    reviewer: Reviewer
    items: Sequence[Task]
    codebase: Codebase | None

    def ask(self, items: Sequence[Task], spare: int) -> Ask[ReviewAnswer]:
        hearing = self.hearing
        known = self._known(spare // 8)
        if self.reviewer is Reviewer.INVESTIGATOR:
            known = f"{known}\n\n{files_touched(self.codebase, items, spare // 2)}".strip()
        dossier = hearing.dossier.on(items, max(0, spare - tokens_in(known)))
        text = prompt(
            "review",
            role=self.reviewer,
            brief=prompt(f"review_{self.reviewer}"),
            dossier=f"{known}\n\n{dossier}".strip(),
        )
        return Ask(
            name=f"{CALL_PREFIX}{self.reviewer}",
            step=Step.CHALLENGE,
            prompt=text,
            shape=ReviewAnswer,
            vet=lambda answer: vet_objections(answer.objections, hearing.plan),
            fresh=True,
        )

    def keep(self, items: Sequence[Task], answer: ReviewAnswer) -> None:
        hearing = self.hearing
        hearing.was_reviewed = True
        findings = hearing.raise_objections(self.reviewer, answer.objections, hearing.earlier)
        hearing.hand_off(self.reviewer, _REPORTS_TO[self.reviewer], answer, findings=findings)

    def give_up(self, items: Sequence[Task], name: str, reason: str) -> None:
        instead = "only the checks ran in place of this review"
        self.hearing.fell_back(self.reviewer, _REPORTS_TO[self.reviewer], name, instead, reason)

    def _known(self, tokens: int) -> str:
        problems = [f"- {p.level} `{p.code}`: {p.message}" for p in self.hearing.problems]
        earlier = [objection_line(o) for o in self.hearing.earlier if o.verdict is not Ruling.ACCEPTED]
        blocks = [
            quoted("problems", lines_within(problems, min(tokens, _MOST_PROBLEM_TOKENS))),
            quoted("objections", lines_within(earlier, tokens)),
        ]
        return "\n\n".join(filter(None, blocks))
