"""The part of a document that a reader of contracts is given, and tests of what a passage states."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from plans.domain.contracts import Source, plain_path
from plans.domain.design import Element, Kind

DEFINITION = re.compile(
    r"^[ \t]*(?:(?:CREATE|ALTER|DROP)\s+(?:(?:UNIQUE|UNLOGGED)\s+)?(?:TABLE|INDEX|TYPE))\s",
    re.IGNORECASE | re.MULTILINE,
)
PATHS = re.compile(r"^(?:paths|components|definitions):|\"(?:openapi|swagger|paths)\"\s*:", re.MULTILINE)


_PATH = re.compile(r"(?<![A-Za-z0-9_/:.])/[\w./:~$@{}<>\[\]-]*", re.ASCII)


class ElementsByLine:
    """The elements of one document, by line."""

    def __init__(self, document: str, elements: Sequence[Element] = ()) -> None:
        self.document = document
        placed = sorted(((e.lines[1], e) for e in elements if e.lines), key=lambda pair: pair[0])
        self._ends, self._elements = [end for end, _ in placed], [element for _, element in placed]

    def element_at(self, line: int) -> Element:
        """A heading goes with the element under it."""
        at = min(bisect_left(self._ends, line), len(self._ends) - 1)
        return self._elements[at] if self._elements else Element(id="")

    def source(self, first: int, last: int) -> Source:
        return Source(element=self.element_at(first).id, document=self.document, lines=(first, last))

    def is_meant(self, line: int) -> bool:
        return is_meant(self.element_at(line))


@dataclass(frozen=True)
class Excerpt:
    text: str
    first_line: int
    places: ElementsByLine
    lead: str = ""
    """The heading or the sentence just above it."""


def is_meant(element: Element) -> bool:
    """Whether the design commits to this element. It does not if it is withdrawn, a non-goal, a question or a risk."""
    is_withdrawn = element.kind.usually_needs_work and not element.needs_work and not element.same_as
    return not is_withdrawn and element.kind not in {Kind.NON_GOAL, Kind.QUESTION, Kind.RISK}


def source_by_model(element: Element) -> Source:
    return Source(element=element.id, document=element.document, lines=element.lines, by_model=True)


def mentions(element: Element, word: str) -> bool:
    """Whether the passage or its heading has this word, whole and outside any path."""
    return bool(
        word and re.search(rf"(?<![\w/]){re.escape(word)}(?!\w)", _text(element), re.IGNORECASE | re.ASCII)
    )


def states_path(element: Element, path: str) -> bool:
    """Whether the passage has exactly this path, and not only as part of a longer path or a URL."""
    return plain_path(path) in map(plain_path, _PATH.findall(_text(element)))


def _text(element: Element) -> str:
    return "\n".join([*element.section[-1:], element.text])
