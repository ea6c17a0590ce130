"""A model's rounds of questions. The first two go side by side, and a later one only follows up a lead."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from plans.domain.design import Element
from plans.domain.phrases import count
from plans.planning.asking import Ask
from plans.planning.intake.missing_documents import with_missing_documents
from plans.planning.lenient_json import Unreadable
from plans.planning.model_engine.outline import Outline
from plans.planning.model_engine.sitting import QuestionAnswer, Sitting
from plans.planning.parts import work_apart
from plans.planning.progress import Step
from plans.planning.prompts import prompt
from plans.planning.quoting import lines_within, quoted, quoted_elements
from plans.planning.shapes import Shape
from plans.planning.tokens import tokens_in, tokens_of

MOST_ROUNDS = 6
_OPENING_ROUNDS = ("intake_what", "intake_how")
_TOKENS_THAT_EARN_A_ROUND = 5000


class IntakeAnswer(Shape):
    questions: list[QuestionAnswer]
    follow_up: str = ""
    """Usually empty. A matter that your assumptions open up, and that needs another round."""


def take_in(sitting: Sitting, outline: Outline) -> str:
    """Adds to the sitting's questions, and says in a few words what came of it."""
    sitting.questions = list(with_missing_documents(sitting.questions, sitting.design))
    pieces = sitting.pieces(outline.elements)
    rounds = [_Round(sitting, outline, n, prompt(name), pieces) for n, name in enumerate(_OPENING_ROUNDS, 1)]
    work_apart(rounds, sitting.asker)
    leads, held = [lead for each in rounds for lead in each.leads], len(rounds)
    most = min(MOST_ROUNDS, 3 + tokens_of(piece.text for piece in pieces) // _TOKENS_THAT_EARN_A_ROUND)
    while leads and held < most:
        held += 1
        matters = lines_within(leads, sitting.asker.room // 10)
        later = _Round(sitting, outline, held, prompt("intake_more", leads=quoted("problems", matters)), ())
        work_apart([later], sitting.asker)
        leads = later.leads
    blocking = sum(question.blocking for question in sitting.questions)
    return f"{count(len(sitting.questions), 'question')} in {count(held, 'round')}, {blocking} blocking"


@dataclass
class _Round:
    sitting: Sitting
    outline: Outline
    number: int
    focus: str
    items: Sequence[Element]
    leads: list[str] = field(default_factory=list)

    def ask(self, items: Sequence[Element], spare: int) -> Ask[IntakeAnswer]:
        sitting, share = self.sitting, self.sitting.asker.room // 10
        asked = [f"- {question.text} Assumed: {question.assumption}" for question in sitting.questions]
        known = quoted("questions", lines_within(asked, share + spare // 4))
        outline = self.outline.told((), share + spare // 2)
        shown = {element.id for element in items}
        text = prompt(
            "intake",
            number=self.number,
            focus=self.focus,
            guidance=sitting.quoted_guidance,
            outline=outline,
            questions=known,
            design=quoted_elements("design", items),
            background=sitting.background(
                " ".join(element.text for element in items) or self.focus,
                (element for element in self.outline.elements if element.id not in shown),
                spare - tokens_in(outline + known),
            ),
        )
        return Ask(
            name=f"intake-{self.number}", step=Step.INTAKE, prompt=text, shape=IntakeAnswer, vet=self._vet
        )

    def keep(self, items: Sequence[Element], answer: IntakeAnswer) -> None:
        known = len(self.sitting.questions)
        self.sitting.raise_questions(answer.questions)
        if answer.follow_up and len(self.sitting.questions) > known:
            self.leads.append(answer.follow_up)

    def give_up(self, items: Sequence[Element], name: str, reason: str) -> None:
        self.sitting.fell_back(name, "this round's questions were not asked", reason)

    def _vet(self, answer: IntakeAnswer) -> None:
        known = {element.id for element in self.outline.elements}
        for at, question in enumerate(answer.questions):
            if not question.assumption:
                raise Unreadable(f"`questions[{at}].assumption` is empty. Give your best guess.")
            if unknown := [id_ for id_ in question.elements if id_ not in known]:
                raise Unreadable(f"`questions[{at}].elements` names `{unknown[0]}`, which is no element.")
