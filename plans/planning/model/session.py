"""The state that a run's steps share, including the questions and fallbacks that they collect for the lead."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from plans.domain.design import Design, Element
from plans.domain.ids import next_label
from plans.domain.plan import Category, Question
from plans.errors import ModelUnavailable
from plans.planning.grounding import Codebase, tree_about
from plans.planning.llm.asking import Asker
from plans.planning.llm.quoting import elements_within, in_pieces, quoted
from plans.planning.llm.shapes import Shape
from plans.text.markdown import blocks
from plans.text.words import subjects


class NoUsableAnswer(ModelUnavailable):
    """The model answered, and nothing that it said could be made into a plan."""

    def __init__(self, call: str, reason: str) -> None:
        super().__init__(
            f"The model gave no usable answer to {call}, so there is no plan. {reason} "
            "Try another model, or get an outline made by rules with the builtin engine."
        )


class QuestionAnswer(Shape):
    text: str
    """One thing, in a sentence that a lead can answer without the design at hand."""
    assumption: str = ""
    """What the plan takes to be so meanwhile: a sentence that is clear without the question, so no yes or no."""
    category: Category = Category.SCOPE
    blocking: bool = False
    """Rarely true: a wrong assumption would waste much of the work, lose data or open a security hole."""
    elements: list[str] = []
    """Ids of just the elements whose work the answer could change. Their tasks show it, and are revised."""


@dataclass(kw_only=True)
class Session:
    design: Design
    guidance: str
    asker: Asker
    codebase: Codebase | None = None
    questions: list[Question] = field(default_factory=list)
    fallbacks: list[str] = field(default_factory=list)

    @property
    def quoted_guidance(self) -> str:
        return quoted("guidance", self.guidance)

    def guidance_on(self, elements: Iterable[Element]) -> str:
        """The guidance, and the part of the repository that has to do with these elements."""
        about = " ".join(text for element in elements for text in (*element.section[-1:], element.text))
        tree = tree_about(self.codebase, about, self.asker.room // 12)
        return blocks(self.quoted_guidance, tree)

    def pieces(self, elements: Iterable[Element]) -> list[Element]:
        """Cuts long elements into pieces, each small enough for a prompt."""
        return in_pieces(elements, self.asker.room // 6)

    def closest(self, about: str, candidates: Iterable[Element], tokens: int) -> list[Element]:
        """The candidates that have most to do with a text and fit in `tokens`, in reading order."""
        if tokens <= 0:
            return []
        wanted = subjects(about)

        def closeness(element: Element) -> float:
            own = self._subjects[element.id]
            return len(own & wanted) / (len(own) + 5)

        candidates = list(candidates)
        ranked = sorted(candidates, key=closeness, reverse=True)
        taken = {element.id for element in elements_within(ranked, tokens)}
        return [element for element in candidates if element.id in taken]

    def raise_questions(self, raised: Iterable[QuestionAnswer]) -> None:
        for question in raised:
            if question.text and all(question.text != known.text for known in self.questions):
                about = tuple(id_ for id_ in question.elements if id_ in self._subjects)
                said = question.model_dump(exclude={"elements"})
                id_ = next_label("Q", (known.id for known in self.questions))
                self.questions.append(Question(id=id_, elements=about, **said))

    def fell_back(self, call: str, instead: str, reason: str) -> None:
        self.fallbacks.append(f"{call}: {instead}. {reason}")
        self.asker.progress.noted(f"The model gave no usable answer to {self.fallbacks[-1]}")

    @cached_property
    def _subjects(self) -> dict[str, frozenset[str]]:
        return {element.id: subjects(element.text) for element in self.design.elements}
