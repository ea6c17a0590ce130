"""A PDF's text layer as Markdown."""

import io
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pypdf import PageObject, PasswordType, PdfReader, apply_configuration
from pypdf.errors import LimitReachedError
from pypdf.generic import ArrayObject, StreamObject

from plans.designs.readers.pdf_drawing import Matrix, Page, Pen
from plans.designs.readers.pdf_fonts import entry
from plans.designs.readers.pdf_layout import body_size, parts_of
from plans.designs.readers.pdf_lines import PrintedLine, lines_of, take_margins
from plans.designs.readers.prose import Conversion, Run, left_out, markdown
from plans.errors import BadInput, TooLarge
from plans.limits import MB, Limits
from plans.text.phrases import excerpt, listing

_UNREADABLE = re.compile(r"[\x00-\x08\x0e-\x1f\ufffd\ue000-\uf8ff]")
_CONTENTS_ENTRY = re.compile(r"(?:\. ?){5}\s*\d{1,4}$")

_COST_OF_A_STREAM = 100
_MOST_PACKED = 50
"""Real pages shrink to about a fifth."""


def read(name: str, content: bytes, limits: Limits) -> Conversion:
    pages = read_pages(name, content, limits)
    lines = [lines_of(page) for page in pages]
    margins = take_margins(pages, lines, body_size(lines)) if any(lines) else []
    blank = [str(number) for number, page in enumerate(lines, 1) if not page]
    omitted = Counter(image=sum(page.images for page in pages))
    omitted["table of contents"] = _take_contents(lines)
    _check_readable(name, lines)
    text = markdown(name, parts_of(_without_typewriter(lines), max(page.width for page in pages)))
    return Conversion(text, [*_notices(name, blank, margins), *left_out(name, omitted)])


def _check_readable(name: str, pages: list[list[PrintedLine]]) -> None:
    text = "".join(line.text for page in pages for line in page)
    if not text:
        raise BadInput(
            f"{name} has no text layer: it is a scan or a picture. Export the original as text or .docx, "
            "or run OCR on it."
        )
    if len(_UNREADABLE.findall(text)) > len(text) / 5:
        raise BadInput(f"{name} has fonts that do not say which letters they draw. Export it as .docx.")


def _take_contents(pages: list[list[PrintedLine]]) -> bool:
    """Entries with a row of dots and a page number would define each numbered heading a second time."""
    found = False
    for page in pages:
        heights = {round(line.y) for line in page if _CONTENTS_ENTRY.search(line.text[-30:])}
        page[:] = [line for line in page if round(line.y) not in heights]
        found |= bool(heights)
    return found


def _without_typewriter(pages: list[list[PrintedLine]]) -> list[list[PrintedLine]]:
    """In a document that is set in a fixed-width font throughout, the font does not mark code."""
    lines = [line for page in pages for line in page]
    if sum(line.is_code for line in lines) > 0.9 * len(lines):
        for line in lines:
            line.runs = [Run(text, style._replace(code=False)) for text, style in line.runs]
    return pages


def _notices(name: str, blank: list[str], margins: list[str]) -> Iterator[str]:
    if blank:
        yield (
            f"{name} has no text on page{'s' * (len(blank) > 1)} {listing(blank, most=50)}. "
            "Anything scanned there was not read: run OCR on it, or add it as text."
        )
    if margins:
        quoted = listing([f'"{excerpt(words)}"' for words in margins])
        yield f"Left out of {name} as running headers and footers: {quoted}."


# pypdf warns of each flaw that it works round, in words meant for its own developers.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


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
            return _pages(reader.pages, most_bytes=max(MB, _MOST_PACKED * len(content)))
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


class _Budget:
    """Bytes of drawing instructions. One stream can be drawn many times, and counts each time."""

    def __init__(self, size: int) -> None:
        self._left = size

    def spend(self, size: int) -> None:
        self._left -= size + _COST_OF_A_STREAM
        if self._left < 0:
            raise LimitReachedError


@dataclass
class _Survey:
    images: int = 0
    has_text: bool = False


def _pages(sources: Sequence[PageObject], most_bytes: int) -> list[Page]:
    budget, pen = _Budget(most_bytes), Pen(_Budget(most_bytes).spend)
    surveys = [_survey(source, budget) for source in sources]
    pages = []
    for source, survey in zip(sources, surveys, strict=True):
        box = source.mediabox
        pages.append(page := Page(float(box.width), float(box.height), survey.images))
        if survey.has_text:
            origin = Matrix(x=-float(box.left), y=-float(box.bottom))
            pen.draw(page, entry(source, "/Contents"), entry(source, "/Resources"), origin)
    return pages


def _survey(page: PageObject, budget: _Budget) -> _Survey:
    """Unpacks without interpreting, so that a bomb or a scan is found before any slow work."""
    survey = _Survey()
    contents = entry(page, "/Contents")
    streams = [each.get_object() for each in contents] if isinstance(contents, ArrayObject) else [contents]
    waiting: list[tuple[Any, Any]] = [(stream, entry(page, "/Resources")) for stream in streams]
    while waiting:
        stream, resources = waiting.pop()
        data = stream.get_data() if isinstance(stream, StreamObject) else b""
        budget.spend(len(data))
        survey.has_text |= b"BT" in data
        for name in re.findall(rb"(/[^\s/]{1,127})\s{1,20}Do\b", data):
            drawn = entry(resources, "/XObject", name.decode("latin-1"))
            if entry(drawn, "/Subtype") == "/Image":
                survey.images += 1
            else:
                waiting.append((drawn, entry(drawn, "/Resources") or resources))
    return survey
