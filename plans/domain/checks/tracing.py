"""Checks on the links between tasks and the design."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from plans.domain.checks.survey import Fault, Survey, TaskWithSubtasks
from plans.domain.coverage import may_cover
from plans.domain.design import Element, Kind, source_of
from plans.domain.plan import Origin, Task
from plans.text.phrases import excerpt, listing
from plans.text.words import subjects

_LONG_WORD = re.compile(r"[^\W\d_]{5,}")


def unknown_element(survey: Survey) -> Iterator[Fault]:
    known = survey.plan.elements_by_id
    for task in survey.plan.tasks:
        for cited in dict.fromkeys(cited for cited in task.covers + task.references if cited not in known):
            message = (
                f"{task.id} cites {excerpt(cited)}, which is no element of the design. "
                "Correct the id, or remove it."
            )
            yield Fault(task.id, message, (task.id,), (cited,))
    for element in survey.plan.elements:
        if element.same_as and element.same_as not in known:
            message = (
                f"{element.id} is said to repeat {excerpt(element.same_as)}, which is no element of the "
                "design. Correct its `same_as`, or remove it."
            )
            yield Fault(element.id, message, elements=(element.id, element.same_as))


def uncovered_element(survey: Survey) -> Iterator[Fault]:
    citing = defaultdict(list)
    for task in survey.plan.tasks if survey.uncovered else ():
        for element_id in task.covers:
            citing[element_id].append(task)
    for element in survey.uncovered:
        about = ": ".join(filter(None, [source_of(element), element.text and f"“{excerpt(element.text)}”"]))
        name = f"{element.id} ({about})" if about else element.id
        message = f"No task covers {name}. {_how_to_cover(element, citing[element.id])}"
        yield Fault(element.id, message, elements=(element.id,))


def _how_to_cover(element: Element, citing: list[Task]) -> str:
    if skipped := [task.id for task in citing if may_cover(task, element)]:
        return f"It was left to skipped work ({listing(skipped)}). Give it to another task."
    if citing:
        return "T and V tasks cover only test elements. Add it to the `covers` of the task that builds it."
    if element.same_as:
        return f"It repeats {element.same_as}, which has no task either. Cover one of the two."
    if element.kind is Kind.CONSTRAINT:
        return 'Set its `applies_to` to "all", or to the groups whose tasks it binds.'
    return "Add it to the `covers` of the task that builds it, or add such a task."


def untraced_task(survey: Survey) -> Iterator[Fault]:
    for work in survey.open_work if survey.plan.elements else ():
        if not work.covers and work.task.origin in {Origin.DESIGN, Origin.PERSON}:
            message = (
                f"{work.task.id} covers nothing in the design. Name the elements that it delivers, "
                "set its origin to `standard` if it is routine work such as tests or CI, or remove it."
            )
            yield Fault(work.task.id, message, (work.task.id,))


def non_goal(survey: Survey) -> Iterator[Fault]:
    for work, element in _links(survey):
        if element.kind is Kind.NON_GOAL:
            message = (
                f"{work.task.id} covers {element.id}, which the design puts out of scope. "
                "Remove that work, or reclassify the element."
            )
            yield Fault(work.task.id, message, (work.task.id,), (element.id,))


def weak_link(survey: Survey) -> Iterator[Fault]:
    known = survey.plan.elements_by_id
    for work in survey.open_work:
        for element in _unrelated(work, (known[cited] for cited in work.covers if cited in known)):
            message = (
                f"{work.task.id} cites {element.id} (“{excerpt(element.text)}”), but they share no subject. "
                "Say in the task how it delivers the element, or move the link to the task that does."
            )
            yield Fault(work.task.id, message, (work.task.id,), (element.id,))


def _links(survey: Survey) -> Iterator[tuple[TaskWithSubtasks, Element]]:
    known = survey.plan.elements_by_id
    return ((work, known[cited]) for work in survey.open_work for cited in work.covers if cited in known)


def _unrelated(work: TaskWithSubtasks, elements: Iterable[Element]) -> list[Element]:
    # Nearly every link is settled by one word that both spell alike, which costs far less than stemming.
    title = set(work.task.title.lower().split())
    doubtful = [element for element in elements if not _shares_a_word(title, element.text.lower())]
    if not doubtful:
        return []
    task_text = " ".join(
        text
        for part in work.parts
        for text in (part.title, part.objective, *part.acceptance, *part.tests, *part.edge_cases, *part.files)
    )
    words = set(task_text.split())
    return [
        element
        for element in doubtful
        if not _shares_a_word(words, element.text) and _are_unrelated(work.task.title, task_text, element)
    ]


def _shares_a_word(words: set[str], text: str) -> bool:
    return any(map(_is_telling, words.intersection(text.split())))


_subjects_of_task = lru_cache(maxsize=1)(subjects)
"""A task's links are checked one after another, and its text is stemmed once for them all."""


def _are_unrelated(title: str, task_text: str, element: Element) -> bool:
    if not subjects(element.text):
        return False
    passage = " ".join([element.text, *element.section[-1:]])
    if (
        subjects(passage) & _subjects_of_task(task_text)
        or _echoes(passage, task_text)
        or _echoes(task_text, passage)
    ):
        return False
    # Words cannot be compared across scripts.
    return _is_latin(element.text) == _is_latin(title)


@lru_cache(maxsize=50_000)
def _is_telling(word: str) -> bool:
    return bool(subjects(word))


def _echoes(text: str, other: str) -> bool:
    """Whether the start of a long word of `text` appears in `other`. This catches what the English stemmer misses."""
    folded = other.casefold()
    return any(
        _is_telling(word[0]) and word[0][:5] in folded for word in _LONG_WORD.finditer(text.casefold())
    )


def _is_latin(text: str) -> bool:
    latin = Counter("LATIN" in unicodedata.name(letter, "") for letter in text[:200] if letter.isalpha())
    return latin[True] > 4 * latin[False]
