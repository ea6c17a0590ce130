"""The terms of a brief: each thing that it asks for, in a form that can be stored and compared.

Comparing them shows whether a brief changed while its task was being built. Ids and progress are left out.
"""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from plans.domain.brief import Brief
from plans.domain.design import Element


class TermKind(StrEnum):
    TITLE = "title"
    OBJECTIVE = "objective"
    REQUIREMENT = "requirement"
    CONSTRAINT = "constraint"
    INTERFACE = "interface"
    ANSWER = "answer"
    FILE = "file"
    STEP = "step"
    EDGE_CASE = "edge case"
    TEST = "test"
    CRITERION = "criterion"
    COMMAND = "command"


@dataclass(frozen=True, slots=True)
class Term:
    """One thing that a brief asks for."""

    kind: TermKind
    text: str
    key: str
    """Equal for two terms that differ only in spacing, or in the ids that they cite."""
    element: str = ""
    """The id of the element that it quotes, if it does."""


@dataclass(frozen=True)
class BriefChange:
    added: tuple[Term, ...] = ()
    removed: tuple[Term, ...] = ()

    @property
    def lines(self) -> list[str]:
        """The change as lines of text. A reworded term appears twice, as "Old" and as "New"."""
        return [
            f"{label} {term.kind}: {term.text}"
            for kind in TermKind
            for label, terms in [("Old", self.removed), ("New", self.added)]
            for term in terms
            if term.kind is kind
        ]


def terms_of(brief: Brief) -> tuple[Term, ...]:
    # A bare number such as 1.2 may be a quantity, so only ids with letters are left out of the comparison.
    quoted = (*brief.design, *brief.constraints, *brief.references)
    labels = {label for element in quoted if not (label := _label(element))[:1].isdecimal()}
    terms = {}
    for kind, text, element in _asked(brief):
        if text := " ".join(text.split()):
            words = _WORD.sub(lambda word: "" if word[0] in labels else word[0], text)
            key = _hash([kind, " ".join(words.split())])
            terms[key] = Term(kind, text, key, element)
    return tuple(terms.values())


def digest_of(terms: Sequence[Term]) -> str:
    """A hash that identifies a brief, whatever the order of its terms."""
    return _hash(sorted(term.key for term in terms))


def change_between(old: Sequence[Term], new: Sequence[Term]) -> BriefChange:
    had, has = ({term.key for term in terms} for terms in (old, new))
    return BriefChange(
        added=tuple(term for term in new if term.key not in had),
        removed=tuple(term for term in old if term.key not in has),
    )


_WORD = re.compile(r"[A-Za-z0-9]+(?:[-_.][A-Za-z0-9]+)*")


def _asked(brief: Brief) -> Iterator[tuple[TermKind, str, str]]:
    for kind, elements in [(TermKind.REQUIREMENT, brief.design), (TermKind.CONSTRAINT, brief.constraints)]:
        yield from ((kind, _unnumbered(element), element.id) for element in elements)
    # An assumption binds the builder as an answer does, so accepting one changes nothing.
    answers = [f"{each.text} {said}" for each in brief.questions if (said := each.answer or each.assumption)]
    for kind, texts in {
        TermKind.TITLE: [brief.task.title],
        TermKind.OBJECTIVE: [brief.objective],
        TermKind.INTERFACE: [
            *(f"Make {each.name}: {each.definition}" for each in brief.makes),
            *(f"Use {each.name}: {each.definition}" for each in brief.uses),
        ],
        TermKind.ANSWER: answers,
        TermKind.FILE: brief.files,
        TermKind.STEP: [": ".join(filter(None, [step.title, step.objective])) for step in brief.steps],
        TermKind.EDGE_CASE: brief.edge_cases,
        TermKind.TEST: brief.tests,
        TermKind.CRITERION: brief.criteria,
        TermKind.COMMAND: brief.gates,
    }.items():
        yield from ((kind, text, "") for text in texts)


def _label(element: Element) -> str:
    """Its id, without the name of its document."""
    return element.id.rpartition(":")[2]


def _unnumbered(element: Element) -> str:
    return element.text.removeprefix(f"{_label(element)} ").removeprefix(f"{_label(element)}. ")


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
