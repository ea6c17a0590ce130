"""Puts the fragments of a PDF's page together as lines. A row of a table gives a line for each cell."""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from plans.formats.documents.readers.pdf_pages import Box, Fragment, Page
from plans.formats.documents.readers.prose import BULLET, Run

_BULLETS = "•◦▪‣●○■□·∙–—*\ue000-\uf8ff-"
_LABEL = re.compile(
    rf"\s*(?:(?P<bullet>[•◦▪‣●○■\ue000-\uf8ff]|[{_BULLETS}](?=\s|$)|o$)"
    r"|(?P<number>\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})[.)]|\d{1,3}(?:\.\d{1,3})+\.?(?!\s+[a-z]))(?=\s|$))\s*"
)
# Ligatures, and the radicals that some fonts give for the characters that look like them.
_LOOK_ALIKES = re.compile("[\ufb00-\ufb06\u2f00-\u2fd5]")
_THIN = 2
_MOST_NEAR = 200


@dataclass
class Line:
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


def lines_of(page: Page) -> list[Line]:
    shapes = _Shapes(page.shapes)
    fragments = [shapes.with_strike(fragment) for fragment in page.fragments]
    breaks = [
        not at or _is_apart(fragments[at - 1], fragment) or shapes.divide(fragments[at - 1], fragment)
        for at, fragment in enumerate(fragments)
    ]
    # With no rule and little space before it, a cell is known by starting where those of other rows do.
    columns = {round(fragment.x, 1) for fragment, starts in zip(fragments, breaks, strict=True) if starts}
    groups: list[list[Fragment]] = []
    for fragment, starts in zip(fragments, breaks, strict=True):
        in_column = fragment.text[0] == " " and round(fragment.x, 1) in columns and not fragment.style.code
        if (starts or in_column) and not (groups and _labels(groups[-1], fragment)):
            groups.append([])
        groups[-1].append(fragment)
    return [_line(group, shapes) for group in groups]


def width_of(text: str, size: float, *, code: bool = False) -> float:
    """An estimate, since pypdf tells only where text starts."""
    if code:
        return 0.6 * size * len(text)
    return size * sum(
        1
        if letter >= "\u2e80"
        else 0.27
        if letter in " iljtf.,:;'-()I"
        else 0.66
        if letter.isupper()
        else 0.5
        for letter in text
    )


def _end(fragment: Fragment) -> float:
    return fragment.x + width_of(fragment.text.strip(), fragment.size, code=fragment.style.code)


def _is_apart(before: Fragment, after: Fragment) -> bool:
    size = max(before.size, after.size)
    # A smaller fragment may be a superscript. One of the same size at another height is in another cell.
    if (
        abs(after.y - before.y) > size * (0.2 if before.size == after.size else 0.6)
        or after.x < before.x - size
    ):
        return True
    in_code = before.style.code and after.style.code
    return not in_code and after.x > _end(before) + 1.2 * size + 0.25 * (_end(before) - before.x)


def _labels(group: list[Fragment], text: Fragment) -> bool:
    first = group[0]
    beside = abs(text.y - first.y) < 0.5 * text.size and 0 <= text.x - first.x < 5 * text.size
    return len(group) == 1 and beside and bool(_LABEL.fullmatch(first.text.strip()))


def _line(fragments: list[Fragment], shapes: "_Shapes") -> Line:
    first = fragments[0]
    sizes: Counter[float] = Counter()
    for fragment in fragments:
        sizes[fragment.size] += len(fragment.text) * (1 if fragment.style.code else 100)
    runs = [
        Run(_LOOK_ALIKES.sub(lambda match: unicodedata.normalize("NFKC", match[0]), each.text), each.style)
        for each in fragments
    ]
    label = ""
    is_code = all(run.style.code for run in runs)
    if not is_code and (match := _LABEL.match(first.text)) and (first.text[match.end() :] or runs[1:]):
        label = BULLET if match["bullet"] else match["number"]
        runs[0] = Run(runs[0].text[match.end() :], first.style)
    elif shapes.bullet_before(first):
        label = BULLET
    return Line(runs, first.x, _end(fragments[-1]), fragments[-1].y, sizes.most_common(1)[0][0], label)


class _Shapes:
    """Browsers draw their bullets, and every program draws its strokes and the borders of its tables."""

    def __init__(self, boxes: list[Box]) -> None:
        self.low = sorted((box for box in boxes if box.top - box.bottom < 8), key=lambda box: box.bottom)
        upright = (box for box in boxes if box.top - box.bottom >= 8)
        self.edges = sorted((x, box.bottom, box.top) for box in upright for x in _borders(box))

    def with_strike(self, fragment: Fragment) -> Fragment:
        middle = (fragment.x + _end(fragment)) / 2
        struck = any(
            box.top - box.bottom < _THIN
            and box.left < min(middle, fragment.x + fragment.size) < middle + 1 < box.right
            for box in self._beside(fragment, 0.15, 0.45)
        )
        return fragment._replace(style=fragment.style._replace(struck=struck))

    def bullet_before(self, fragment: Fragment) -> bool:
        return any(
            1.5 < box.right - box.left < fragment.size / 2
            and abs(box.right - box.left - (box.top - box.bottom)) < 1
            and 0 < fragment.x - box.right < 2 * fragment.size
            for box in self._beside(fragment, -0.1, 0.5)
        )

    def divide(self, before: Fragment, after: Fragment) -> bool:
        start = bisect_left(self.edges, (before.x + 1,))
        near = self.edges[start : start + _MOST_NEAR]
        return any(x < after.x and bottom < after.y < top for x, bottom, top in near)

    def _beside(self, fragment: Fragment, lowest: float, highest: float) -> list[Box]:
        start, stop = (
            bisect_left(self.low, fragment.y + share * fragment.size, key=lambda box: box.bottom)
            for share in (lowest, highest)
        )
        return self.low[start : min(stop, start + _MOST_NEAR)]


def _borders(box: Box) -> list[float]:
    """A wide box may be only the shading behind a word."""
    return [box.left] if box.right - box.left < _THIN else []
