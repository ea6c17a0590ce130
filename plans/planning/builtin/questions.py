"""The questions that the design itself leaves open. Rules cannot answer one, and the assumption says so."""

from collections.abc import Sequence

from plans.domain.design import Element, Kind
from plans.domain.plan import Category, Question
from plans.planning.builtin.clauses import without_id
from plans.planning.builtin.prose import read
from plans.planning.builtin.vocabulary import says
from plans.planning.phrases import Phrases

_CATEGORIES = {"stack": Category.TECHNOLOGY, "interface": Category.INTERFACES, "quality": Category.QUALITY}


def questions_of(elements: Sequence[Element], say: Phrases) -> tuple[Question, ...]:
    asked = [(element, text) for element in elements for text in _asked_in(element)]
    return tuple(
        Question(
            id=f"Q{number}",
            text=text,
            category=next((kind for name, kind in _CATEGORIES.items() if says(name, text)), Category.SCOPE),
            assumption=say("assume_as_written" if element.needs_work else "assume_no_work"),
            elements=(element.id,),
        )
        for number, (element, text) in enumerate(asked, 1)
    )


def _asked_in(element: Element) -> list[str]:
    if element.kind is not Kind.QUESTION and not (element.needs_work and says("undecided", element.text)):
        return []
    statements = read(element.text).statements
    # A marker is about the whole requirement that it stands in.
    points = [" ".join(s.text for s in statements)] if element.own_id else [s.whole for s in statements]
    if marked := [without_id(point) for point in points if says("undecided", point)]:
        return marked
    if element.kind is not Kind.QUESTION:
        return []
    return [point for point in points if "?" in point or "？" in point] or points
