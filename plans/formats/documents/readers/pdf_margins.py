"""Finds the running headers, footers and page numbers of a PDF."""

import re
from collections import Counter
from collections.abc import Sequence

from plans.formats.documents.own_ids import defined_by
from plans.formats.documents.readers.pdf_drawing import Page
from plans.formats.documents.readers.pdf_lines import Line
from plans.formats.documents.topics import Topic, topic_of
from plans.formats.documents.wording import is_binding

_BARE_NUMBER = re.compile(r"\W*(?:page )?\d{1,4}(?: ?(?:/|of) ?\d{1,4})?\W*", re.IGNORECASE)
_MARGIN = 0.12
_EDGE = 0.04


def take_margins(pages: Sequence[Page], lines: Sequence[list[Line]], body_size: float) -> list[str]:
    """Removes them from `lines`, and gives the words of those that are more than a page's number."""
    outer = [_outermost(page, its_lines, body_size) for page, its_lines in zip(pages, lines, strict=True)]
    repeats = Counter(key for candidates in outer for key in set(map(_likeness, candidates)))
    words: dict[tuple[str, int], str] = {}
    for page, its_lines, candidates in zip(pages, lines, outer, strict=True):
        taken = [
            line
            for line in candidates
            if repeats[_likeness(line)] >= max(2, 0.4 * len(pages))
            or _BARE_NUMBER.fullmatch(line.text)
            or (line.size < 0.85 * body_size and _from_edge(page, line) < _EDGE)
        ]
        gone = set(map(id, taken))
        its_lines[:] = [line for line in its_lines if id(line) not in gone]
        for line in taken:
            if not _BARE_NUMBER.fullmatch(line.text):
                words.setdefault(_likeness(line), line.text)
    return list(words.values())


def _outermost(page: Page, lines: list[Line], body_size: float) -> list[Line]:
    """The lines in the margins that are set off from the text, and do not read as part of the design."""
    heights = sorted({round(line.y) for line in lines})
    set_off: set[int] = set()
    for inwards in (heights, heights[::-1]):
        for count in (1, 2, 3):
            if len(inwards) <= count or abs(inwards[count] - inwards[count - 1]) > 2 * body_size:
                set_off.update(inwards[:count])
                break
    return [
        line
        for line in lines
        if (
            round(line.y) in set_off
            or (line.size < 0.9 * body_size and round(line.y) in heights[:1] + heights[-1:])
        )
        and _from_edge(page, line) < _MARGIN
        and (line.size < 1.1 * body_size or _BARE_NUMBER.fullmatch(line.text))
        and not _is_content(line)
    ]


def _is_content(line: Line) -> bool:
    labels_criteria = topic_of(line.text) is Topic.CRITERIA
    return bool(line.label.strip("-") or defined_by(line.text) or is_binding(line.text) or labels_criteria)


def _from_edge(page: Page, line: Line) -> float:
    return min(abs(line.y), abs(page.height - line.y)) / (page.height or 1)


def _likeness(line: Line) -> tuple[str, int]:
    return re.sub(r"\d+", "0", line.text), round(line.y / 4)
