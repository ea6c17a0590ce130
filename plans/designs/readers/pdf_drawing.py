"""Follows a PDF page's drawing instructions, to learn where each bit of text and each shape lands.

pypdf's own extraction runs table cells together and does not tell where text ends, so it only parses the
instructions and decodes the letters.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from pypdf.generic import ContentStream, DictionaryObject

from plans.designs.readers.pdf_fonts import Font, entry
from plans.designs.readers.prose import Style

WORD_GAP = 0.15
"""The least space between two words, in sizes of their type."""

_PAINTS = {b"S", b"s", b"f", b"F", b"f*", b"B", b"B*", b"b", b"b*"}
_SETTINGS = {b"Tc": "letter_spacing", b"Tw": "word_spacing", b"Tz": "stretch", b"TL": "leading"}


class Fragment(NamedTuple):
    text: str
    x: float
    end: float
    y: float
    """Of the baseline, upwards from the foot of the page."""
    size: float
    style: Style


class Rectangle(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


@dataclass
class Page:
    width: float
    height: float
    images: int
    fragments: list[Fragment] = field(default_factory=list)
    shapes: list[Rectangle] = field(default_factory=list)


class Matrix(NamedTuple):
    a: float = 1
    b: float = 0
    c: float = 0
    d: float = 1
    x: float = 0
    y: float = 0

    def point(self, x: float, y: float) -> tuple[float, float]:
        return x * self.a + y * self.c + self.x, x * self.b + y * self.d + self.y

    def within(self, outer: "Matrix") -> "Matrix":
        turn = outer._replace(x=0, y=0)
        return Matrix(*turn.point(self.a, self.b), *turn.point(self.c, self.d), *outer.point(self.x, self.y))

    def moved(self, x: float, y: float) -> "Matrix":
        return Matrix(self.a, self.b, self.c, self.d, *self.point(x, y))


@dataclass
class _State:
    matrix: Matrix
    font: Font | None = None
    size: float = 0
    letter_spacing: float = 0
    word_spacing: float = 0
    stretch: float = 100
    leading: float = 0


class _Shown(NamedTuple):
    """Text whose letters are not known yet."""

    font: Font
    codes: list[bytes]
    at: Matrix
    width: float
    size: float


class Pen:
    """Draws the pages of one file. `spend` is told the cost of each form and each font before it is used."""

    def __init__(self, spend: Callable[[int], None]) -> None:
        self._spend = spend
        self._fonts: dict[int, Font] = {}
        self._shown: list[_Shown] = []
        self._path: list[tuple[float, float]] = []
        self._line = self._cursor = Matrix()

    def draw(self, page: Page, stream: Any, resources: Any, matrix: Matrix) -> None:
        self._follow(page, stream, resources, _State(matrix))
        shown, self._shown, used = self._shown, [], defaultdict(set)
        for each in shown:
            used[each.font].update(each.codes)
        for font, codes in used.items():
            font.learn(codes)
        for each in shown:
            _add(page.fragments, _placed(each))

    def _follow(self, page: Page, stream: Any, resources: Any, start: _State) -> None:
        states = [start]
        for operands, operator in ContentStream(stream, None, "bytes").operations:
            state = states[-1]
            numbers = [float(each) for each in operands if isinstance(each, int | float)]
            match operator, operands:
                case b"q", _:
                    states.append(replace(state))
                case b"Q", _ if len(states) > 1:
                    states.pop()
                case b"cm", _:
                    state.matrix = Matrix(*numbers[:6]).within(state.matrix)
                case b"Tf", [name, size]:
                    state.font, state.size = self._font(entry(resources, "/Font", name)), float(size)
                case b"Do", [name] if (
                    entry(form := entry(resources, "/XObject", name), "/Subtype") == "/Form"
                ):
                    self._spend(len(form.get_data()))
                    inner = Matrix(*map(float, entry(form, "/Matrix") or ())).within(state.matrix)
                    self._follow(
                        page, form, entry(form, "/Resources") or resources, replace(state, matrix=inner)
                    )
                case ((b"Tj" | b"TJ" | b"'" | b'"'), [*_, shown]):
                    if operator in {b"'", b'"'}:
                        self._move(b"T*", [], state)
                    self._show(shown if isinstance(shown, list) else [shown], state)
                case _:
                    self._move(operator, numbers, state)
                    self._trace(page, operator, numbers, state.matrix)

    def _font(self, resource: Any) -> Font | None:
        if not isinstance(resource, DictionaryObject):
            return None
        if id(resource) not in self._fonts:
            self._fonts[id(resource)] = Font(resource, self._spend)
        return self._fonts[id(resource)]

    def _move(self, operator: bytes, numbers: list[float], state: _State) -> None:
        match operator, numbers:
            case ((b"BT" | b"Tm"), _):
                self._line = self._cursor = Matrix(*numbers[:6])
            case ((b"Td" | b"TD"), [x, y]):
                self._line = self._cursor = self._line.moved(x, y)
                state.leading = -y if operator == b"TD" else state.leading
            case b"T*", _:
                self._line = self._cursor = self._line.moved(0, -state.leading)
            case _, [number] if operator in _SETTINGS:
                setattr(state, _SETTINGS[operator], number)

    def _show(self, shown: Sequence[Any], state: _State) -> None:
        if not (font := state.font):
            raise ValueError("Text is shown with no font")
        stretch = state.stretch / 100
        for each in shown:
            if isinstance(each, bytes):
                codes = font.codes_in(each)
                spacing = len(codes) * state.letter_spacing + codes.count(b" ") * state.word_spacing
                width = stretch * (sum(map(font.width_of, codes)) * state.size / 1000 + spacing)
                self._shown.append(_Shown(font, codes, self._cursor.within(state.matrix), width, state.size))
            else:
                width = -stretch * float(each) * state.size / 1000
            self._cursor = self._cursor.moved(width, 0)

    def _trace(self, page: Page, operator: bytes, numbers: list[float], matrix: Matrix) -> None:
        match operator, numbers:
            case b"re", [x, y, width, height]:
                self._path += [matrix.point(x, y), matrix.point(x + width, y + height)]
            case ((b"m" | b"l" | b"c"), [*_, x, y]):
                self._path.append(matrix.point(x, y))
            case _ if self._path and (operator in _PAINTS or operator == b"n"):
                xs, ys = zip(*self._path, strict=True)
                page.shapes += [Rectangle(min(xs), min(ys), max(xs), max(ys))] if operator in _PAINTS else []
                self._path = []


def _placed(shown: _Shown) -> Fragment:
    """Measured along the writing, so that a page on its side reads as an upright one."""
    font, codes, at, width, size = shown
    # Chromium names no letter for the spaces of some fonts.
    text = font.text_of(codes).replace("\0", " ") or " " * bool(codes)
    angle = math.atan2(at.b, at.a)
    x, y = at.x * math.cos(angle) + at.y * math.sin(angle), at.y * math.cos(angle) - at.x * math.sin(angle)
    end, size = x + width * math.hypot(at.a, at.b), abs(size) * math.hypot(at.c, at.d)
    if not abs(x) + abs(end) + abs(y) + size < 1e9:
        raise ValueError("The text is nowhere on the page")
    return Fragment(text, x, end, y, max(round(size, 1), 1), font.style)


def _add(fragments: list[Fragment], new: Fragment) -> None:
    """Letters are often placed one by one. Those that touch make one fragment."""
    last = fragments[-1] if fragments else None
    if last and abs(new.y - last.y) < 0.5 and abs(new.x - last.end) < WORD_GAP * new.size:
        alike = (last.size, last.style) == (new.size, new.style) and len(last.text) < 1000
        if alike or not new.text.strip():
            fragments[-1] = last._replace(text=last.text + new.text, end=new.end)
            return
    if new.text.strip():
        fragments.append(new)
