"""What a PDF's fonts make of the bytes that a page shows: how wide they are, and which letters they stand for."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import Any

from pdfminer.fontmetrics import FONT_METRICS
from pypdf import PageObject
from pypdf.errors import LimitReachedError
from pypdf.generic import ArrayObject, DecodedStreamObject, DictionaryObject, NameObject

from plans.designs.readers.prose import Style

_BOLD = re.compile(r"bold|black|heavy|demi|cmbx|-medi", re.IGNORECASE)
_MONOSPACE = re.compile(r"mono(?!type)|courier|consol|menlo|monaco|cmtt", re.IGNORECASE)

_USUAL_WIDTH = 500
_MOST_WIDTHS = 100_000
_COST_OF_PARSING = 4000
"""Parsing a font takes about as long as following this many bytes of drawing instructions."""
_BYTES = [bytes([number]) for number in range(256)]


def entry(dictionary: Any, *keys: str) -> Any:
    for key in keys:
        dictionary = (
            dictionary[key] if isinstance(dictionary, DictionaryObject) and key in dictionary else None
        )
    return dictionary


class Font:
    """A code is the bytes of one glyph. Widths are in thousandths of the type's size."""

    def __init__(self, resource: DictionaryObject, spend: Callable[[int], None]) -> None:
        name = str(entry(resource, "/BaseFont") or entry(resource, "/FontDescriptor", "/FontName"))
        self.style = Style(bold=bool(_BOLD.search(name)), code=bool(_MONOSPACE.search(name)))
        self._resource, self._spend = resource, spend
        self._letters: dict[bytes, str] = {}
        self._encoding = str(entry(resource, "/Encoding"))
        if entry(resource, "/Subtype") == "/Type0":
            glyphs = next(iter(_array(entry(resource, "/DescendantFonts"))), None)
            self._code_length, self._widths = 2, dict(_composite_widths(_array(entry(glyphs, "/W"))))
            self._default = float(entry(glyphs, "/DW") or 1000)
            # In a named encoding such as Shift-JIS, codes differ in length and are not the glyphs' numbers.
            if self._encoding.startswith("/") and not self._encoding.startswith("/Identity"):
                self._code_length = 0
        else:
            self._code_length = 1
            self._widths = self._simple_widths(name.removeprefix("/"))
            self._default = float(entry(resource, "/FontDescriptor", "/MissingWidth") or _USUAL_WIDTH)

    def codes_in(self, shown: bytes) -> list[bytes]:
        """Where the codes cannot be told apart, the whole string counts as one."""
        step = self._code_length or len(shown) or 1
        return [shown[at : at + step] for at in range(0, len(shown), step)]

    def width_of(self, code: bytes) -> float:
        if self._code_length:
            return self._widths.get(int.from_bytes(code), self._default)
        if "UCS2" not in self._encoding and "UTF16" not in self._encoding:
            return self._default * len(code) / 2  # A narrow letter has one byte, and a wide one two.
        # These are fonts for Chinese, Japanese and Korean, whose glyphs 1 to 95 are those of ASCII.
        numbers = (
            ord(letter) - 31 if letter.isascii() else -1 for letter in code.decode("utf-16-be", "replace")
        )
        return sum(self._widths.get(number, self._default) for number in numbers)

    def learn(self, codes: Collection[bytes]) -> None:
        """Call it before `text_of`, with many codes at once, since the font is parsed again each time."""
        if any(code not in self._letters for code in codes):
            self._spend(_COST_OF_PARSING)
            asked = _BYTES if self._code_length == 1 else list(set(codes) - self._letters.keys())
            self._letters |= zip(asked, _extracted(self._resource, asked), strict=True)

    def text_of(self, codes: Collection[bytes]) -> str:
        return "".join(self._letters[code] for code in codes)

    def _simple_widths(self, name: str) -> dict[int, float]:
        if given := _array(entry(self._resource, "/Widths"))[:256]:
            matrix = _array(entry(self._resource, "/FontMatrix"))  # Only a Type 3 font has its own units.
            scale = abs(float(matrix[0])) * 1000 if matrix else 1
            first = int(entry(self._resource, "/FirstChar") or 0)
            return {code: float(width) * scale for code, width in enumerate(given, first)}
        self.learn(_BYTES)
        _, standard = FONT_METRICS.get(name, ({}, {}))  # A PDF may use a standard font without describing it.
        return {code[0]: standard[letter] for code, letter in self._letters.items() if letter in standard}


def _array(value: Any) -> list[Any]:
    return [each.get_object() for each in value] if isinstance(value, ArrayObject) else []


def _composite_widths(entries: list[Any]) -> Iterator[tuple[int, float]]:
    """Each entry is a first code and a list of widths, or a first code, a last code and one width for all."""
    at = total = 0
    while len(run := entries[at : at + 3]) > 1:
        first, is_list = int(run[0]), isinstance(run[1], ArrayObject)
        number = len(run[1]) if is_list else max(0, int(run[1]) + 1 - first)
        if (total := total + number) > _MOST_WIDTHS:
            raise LimitReachedError
        yield from enumerate(map(float, _array(run[1]) if is_list else run[2:] * number), first)
        at += 2 if is_list else 3


def _extracted(font: DictionaryObject, codes: Collection[bytes]) -> list[str]:
    """The letters of each code. pypdf tells them only in extracting a page, so it is given one that shows them all."""
    page, contents = PageObject.create_blank_page(width=1, height=1), DecodedStreamObject()
    contents.set_data(b"/F 1 Tf " + b"".join(b"BT <%b> Tj ET " % code.hex().encode() for code in codes))
    page[NameObject("/Contents")] = contents
    page[NameObject("/Resources")] = DictionaryObject(
        {NameObject("/Font"): DictionaryObject({NameObject("/F"): font})}
    )
    found = [""]

    def add(text: str, *_: object) -> None:
        found[-1] += text

    def end(operator: bytes, *_: object) -> None:
        if operator == b"ET":
            found.append("")

    page.extract_text(visitor_text=add, visitor_operand_after=end)
    return found[:-1]
