"""What is drawn on the pages of a PDF: bits of text, bullets and rules, each with its place."""

import io
import logging
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pypdf import PageObject, PasswordType, PdfReader, apply_configuration
from pypdf.errors import LimitReachedError
from pypdf.generic import ArrayObject, DictionaryObject, StreamObject

from plans.domain.errors import BadInput, TooLarge
from plans.domain.limits import MB, Limits
from plans.formats.documents.readers.prose import Style

# pypdf warns of each flaw that it works round, in words meant for its own developers.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)

_MOST_PACKED = 50
"""Real pages shrink to about a fifth."""
_BOLD = re.compile(r"bold|black|heavy|demi|cmbx|-medi", re.IGNORECASE)
_MONOSPACE = re.compile(r"mono(?!type)|courier|consol|menlo|monaco|cmtt", re.IGNORECASE)
_PAINTS = {b"S", b"s", b"f", b"F", b"f*", b"B", b"B*", b"b", b"b*"}


class Fragment(NamedTuple):
    text: str
    x: float
    y: float
    """Of the baseline, upwards from the foot of the page."""
    size: float
    style: Style


class Box(NamedTuple):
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
    shapes: list[Box] = field(default_factory=list)


def read_pages(name: str, content: bytes, limits: Limits) -> list[Page]:
    if b"%PDF-" not in content[:1024]:
        raise BadInput(f"{name} is {'not a PDF' if content else 'empty'}. Export it again.")
    largest = {
        f"{method}_maximum_output_length": limits.design_bytes
        for method in ("zlib", "lzw", "run_length", "brotli", "array_based_stream")
    }
    try:
        # Without jbig2dec, no other program is ever run on an upload.
        with apply_configuration(None, jbig2dec_binary=None, **largest):
            reader = PdfReader(io.BytesIO(content))
            if reader.is_encrypted and reader.decrypt("") is PasswordType.NOT_DECRYPTED:
                raise BadInput(f"{name} is encrypted with a password. Save a copy without one.")
            budget = _Budget(max(MB, _MOST_PACKED * len(content)))
            surveyed = [(page, _survey(page, budget)) for page in reader.pages]
            return [_drawn(page, survey) for page, survey in surveyed]
    except BadInput:
        raise
    except (LimitReachedError, RecursionError):
        raise TooLarge(
            f"{name} unpacks to far more than its size, as a zip bomb does, or is nested too deeply. "
            "Print it to a new PDF, or export it as .docx."
        ) from None
    except Exception:
        # A damaged file makes pypdf raise nearly any exception.
        raise BadInput(f"{name} is a damaged PDF. Export it again, or as .docx.") from None


@dataclass
class _Budget:
    """Bytes of drawing instructions. One stream can be drawn many times, and counts each time."""

    left: int

    def spend(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise LimitReachedError


@dataclass
class _Survey:
    images: int = 0
    has_text: bool = False


def _survey(page: PageObject, budget: _Budget) -> _Survey:
    """Unpacks without interpreting, so that a bomb or a scan is found before any slow work."""
    survey = _Survey()
    contents = _entry(page, "/Contents")
    streams = [each.get_object() for each in contents] if isinstance(contents, ArrayObject) else [contents]
    waiting: list[tuple[Any, Any]] = [(stream, page) for stream in streams]
    while waiting:
        stream, owner = waiting.pop()
        data = stream.get_data() if isinstance(stream, StreamObject) else b""
        budget.spend(len(data) + 100)
        survey.has_text |= b"BT" in data
        for drawn in _objects_drawn(data, owner):
            if _entry(drawn, "/Subtype") == "/Image":
                survey.images += 1
            else:
                waiting.append((drawn, drawn))
    return survey


def _objects_drawn(data: bytes, owner: Any) -> Iterator[Any]:
    objects = _entry(_entry(owner, "/Resources"), "/XObject")
    for name in re.findall(rb"(/[^\s/]{1,127})\s{1,20}Do\b", data):
        yield _entry(objects, name.decode("latin-1"))


def _entry(dictionary: Any, key: str) -> Any:
    return dictionary[key] if isinstance(dictionary, DictionaryObject) and key in dictionary else None


def _drawn(source: PageObject, survey: _Survey) -> Page:
    page = Page(float(source.mediabox.width), float(source.mediabox.height), survey.images)
    if survey.has_text:
        recorder = _Recorder(page)
        source.extract_text(visitor_text=recorder.text, visitor_operand_before=recorder.operation)
    return page


class _Recorder:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.path: list[tuple[float, float]] = []

    def text(self, text: str, matrix: Sequence[float], at: Sequence[float], font: Any, size: float) -> None:
        fragments = self.page.fragments
        if not text.strip():
            if text.strip("\n") and fragments:
                fragments[-1] = fragments[-1]._replace(text=fragments[-1].text + " ")
            return
        x, y = _moved(matrix, at[4], at[5])
        ahead, above = (
            _moved(matrix, at[4] + at[0], at[5] + at[1]),
            _moved(matrix, at[4] + at[2], at[5] + at[3]),
        )
        # Measured along the writing, so that a page on its side reads as an upright one.
        angle = math.atan2(ahead[1] - y, ahead[0] - x)
        size = abs(size) * math.dist((x, y), above)
        x, y = x * math.cos(angle) + y * math.sin(angle), y * math.cos(angle) - x * math.sin(angle)
        face = str(_entry(font, "/BaseFont"))
        style = Style(bold=bool(_BOLD.search(face)), code=bool(_MONOSPACE.search(face)))
        if not abs(x) + abs(y) + size < 1e9:
            raise ValueError("The text is nowhere on the page")
        for number, line in enumerate(text.strip("\n").split("\n")):
            if line.strip():
                fragments.append(Fragment(line, x, y - number * size, max(round(size, 1), 1), style))

    def operation(self, operator: bytes, operands: Sequence[Any], matrix: Sequence[float], _: object) -> None:
        if operator in {b"m", b"l", b"c", b"re"} and all(isinstance(each, int | float) for each in operands):
            if operator == b"re" and len(operands) == 4:
                x, y, width, height = operands
                self.path += [_moved(matrix, x, y), _moved(matrix, x + width, y + height)]
            elif len(operands) > 1:
                self.path.append(_moved(matrix, *operands[-2:]))
        elif operator in _PAINTS and self.path:
            xs, ys = zip(*self.path, strict=True)
            self.page.shapes.append(Box(min(xs), min(ys), max(xs), max(ys)))
            self.path = []
        elif operator == b"n":
            self.path = []


def _moved(matrix: Sequence[float], x: float, y: float) -> tuple[float, float]:
    return x * matrix[0] + y * matrix[2] + matrix[4], x * matrix[1] + y * matrix[3] + matrix[5]
