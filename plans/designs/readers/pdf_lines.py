"""Puts the fragments of a PDF's page together as lines. A row of a table gives a line for each cell."""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from plans.designs.own_ids import defined_by
from plans.designs.readers.pdf_drawing import WORD_GAP, Fragment, Page, Rectangle
from plans.designs.readers.prose import BULLET, Run
from plans.designs.topics import Topic, topic_of
from plans.designs.wording import is_binding

_BULLETS = "•◦▪‣●○■□·∙–*\ue000-\uf8ff-"
_LABEL = re.compile(
    rf"\s*(?:(?P<bullet>[•◦▪‣●○■\ue000-\uf8ff]|[{_BULLETS}](?=\s|$)|o$)"
    r"|(?P<number>\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})[.)]|\d{1,3}(?:\.\d{1,3})+\.?(?!\s+[a-z]))(?=\s|$))\s*"
)
# Ligatures, and the radicals that some fonts give for the characters that look like them.
_LOOK_ALIKES = re.compile("[\ufb00-\ufb06\u2f00-\u2fd5]")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u06ff](?:[\u0590-\u06ff ]*[\u0590-\u06ff])?")
_WIDEST_SPACE = 1.5
_THIN = 2
_MOST_NEAR = 200

_BARE_NUMBER = re.compile(r"\W*(?:page )?\d{1,4}(?: ?(?:/|of) ?\d{1,4})?\W*", re.IGNORECASE)
_MARGIN = 0.12
_EDGE = 0.04


@dataclass
class PrintedLine:
    runs: list[Run]
    x: float
    end: float
    y: float
    size: float
    label: str = ""

    @cached_property
    def text(self) -> str:
        return "".join(run.text for run in self.runs).strip()

    @property
    def is_bold(self) -> bool:
        return all(run.style.bold for run in self.runs if run.text.strip())

    @property
    def is_code(self) -> bool:
        return all(run.style.code for run in self.runs if run.text.strip())


def lines_of(page: Page) -> list[PrintedLine]:
    shapes = _Shapes(page.shapes)
    fragments = [piece for fragment in page.fragments for piece in shapes.cut_at_strokes(fragment)]
    breaks = [
        not at or _is_apart(fragments[at - 1], fragment) or shapes.divide(fragments[at - 1], fragment)
        for at, fragment in enumerate(fragments)
    ]
    columns = {round(fragment.x, 1) for fragment, starts in zip(fragments, breaks, strict=True) if starts}
    # Some programs leave a gap between words, and write no space.
    spaced = any(" " in fragment.text for fragment in fragments)
    groups: list[list[Fragment]] = []
    for fragment, starts in zip(fragments, breaks, strict=True):
        starts = starts or (spaced and _is_next_cell(groups[-1][-1], fragment, columns))
        if starts and not (groups and _labels(groups[-1], fragment)):
            groups.append([])
        groups[-1].append(fragment)
    return [_line(group, shapes) for group in groups]


def _gap(before: Fragment, after: Fragment) -> float:
    return (after.x - before.end) / max(before.size, after.size)


def _is_apart(before: Fragment, after: Fragment) -> bool:
    size = max(before.size, after.size)
    # A smaller fragment may be a superscript. One of the same size at another height is in another cell.
    if (
        abs(after.y - before.y) > size * (0.2 if before.size == after.size else 0.6)
        or after.x < before.x - size
    ):
        return True
    return _gap(before, after) > _WIDEST_SPACE and not (before.style.code and after.style.code)


def _is_next_cell(before: Fragment, after: Fragment, columns: set[float]) -> bool:
    """With no rule and little room, a cell shows by a gap that no space explains, or by where it starts."""
    gap, junction = _gap(before, after), before.text[-1] + after.text[0]
    if gap < WORD_GAP or (before.style.code and after.style.code):
        return False
    in_column = round(after.x, 1) in columns
    if " " in junction or max(junction) >= "\u2e80":
        return in_column and gap > 0.5
    return in_column or before.style == after.style


def _labels(group: list[Fragment], text: Fragment) -> bool:
    first = group[0]
    beside = abs(text.y - first.y) < 0.5 * text.size and 0 <= text.x - first.x < 5 * text.size
    return len(group) == 1 and beside and bool(_LABEL.fullmatch(first.text.strip()))


def _line(fragments: list[Fragment], shapes: "_Shapes") -> PrintedLine:
    first = fragments[0]
    sizes: Counter[float] = Counter()
    for fragment in fragments:
        sizes[fragment.size] += len(fragment.text) * (1 if fragment.style.code else 100)
    runs = [Run(_in_reading_order(first.text), first.style)]
    for before, after in pairwise(fragments):
        space = " " if _gap(before, after) >= WORD_GAP and not before.text.endswith(" ") else ""
        runs.append(Run(space + _in_reading_order(after.text), after.style))
    label = ""
    is_code = all(run.style.code for run in runs)
    if not is_code and (match := _LABEL.match(first.text)) and (first.text[match.end() :] or runs[1:]):
        label = BULLET if match["bullet"] else match["number"]
        runs[0] = Run(runs[0].text[match.end() :], first.style)
    elif shapes.bullet_before(first):
        label = BULLET
    return PrintedLine(runs, first.x, fragments[-1].end, fragments[-1].y, sizes.most_common(1)[0][0], label)


def _in_reading_order(drawn: str) -> str:
    letters = _RIGHT_TO_LEFT.sub(lambda match: match[0][::-1], drawn)
    return _LOOK_ALIKES.sub(lambda match: unicodedata.normalize("NFKC", match[0]), letters)


def _is_stroke(box: Rectangle, size: float) -> bool:
    return box.top - box.bottom < _THIN and box.right - box.left > size / 2


class _Shapes:
    """Browsers draw their bullets, and every program draws its strokes and the borders of its tables."""

    def __init__(self, boxes: list[Rectangle]) -> None:
        self.low = sorted((box for box in boxes if box.top - box.bottom < 8), key=lambda box: box.bottom)
        upright = (box for box in boxes if box.top - box.bottom >= 8 and box.right - box.left < _THIN)
        self.edges = sorted((box.left, box.bottom, box.top) for box in upright)

    def cut_at_strokes(self, fragment: Fragment) -> Iterator[Fragment]:
        """A word is struck out if a stroke crosses its middle, taking all letters to be equally wide."""
        strokes = [box for box in self._beside(fragment, 0.15, 0.45) if _is_stroke(box, fragment.size)]
        if not strokes:
            yield fragment
            return
        letter = (fragment.end - fragment.x) / len(fragment.text)
        for word in re.finditer(r"\s*\S+\s*", fragment.text):
            x, end = (fragment.x + letter * offset for offset in word.span())
            struck = any(box.left < (x + end) / 2 < box.right for box in strokes)
            yield fragment._replace(text=word[0], x=x, end=end, style=fragment.style._replace(struck=struck))

    def bullet_before(self, fragment: Fragment) -> bool:
        return any(
            1.5 < box.right - box.left < fragment.size / 2
            and abs(box.right - box.left - (box.top - box.bottom)) < 1
            and 0 < fragment.x - box.right < 2 * fragment.size
            for box in self._beside(fragment, -0.1, 0.5)
        )

    def divide(self, before: Fragment, after: Fragment) -> bool:
        start = bisect_left(self.edges, (before.end - 1,))
        near = self.edges[start : start + _MOST_NEAR]
        return any(x < after.x + 1 and bottom < after.y < top for x, bottom, top in near)

    def _beside(self, fragment: Fragment, lowest: float, highest: float) -> list[Rectangle]:
        start, stop = (
            bisect_left(self.low, fragment.y + share * fragment.size, key=lambda box: box.bottom)
            for share in (lowest, highest)
        )
        return self.low[start : min(stop, start + _MOST_NEAR)]


def take_margins(pages: Sequence[Page], lines: Sequence[list[PrintedLine]], body_size: float) -> list[str]:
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


def _outermost(page: Page, lines: list[PrintedLine], body_size: float) -> list[PrintedLine]:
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


def _is_content(line: PrintedLine) -> bool:
    labels_criteria = topic_of(line.text) is Topic.CRITERIA
    return bool(line.label.strip("-") or defined_by(line.text) or is_binding(line.text) or labels_criteria)


def _from_edge(page: Page, line: PrintedLine) -> float:
    return min(abs(line.y), abs(page.height - line.y)) / (page.height or 1)


def _likeness(line: PrintedLine) -> tuple[str, int]:
    return re.sub(r"\d+", "0", line.text), round(line.y / 4)
