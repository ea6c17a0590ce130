"""Opens a PDF within the limits, and gives what is drawn on its pages."""

import io
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pypdf import PageObject, PasswordType, PdfReader, apply_configuration
from pypdf.errors import LimitReachedError
from pypdf.generic import ArrayObject, StreamObject

from plans.domain.errors import BadInput, TooLarge
from plans.domain.limits import MB, Limits
from plans.formats.documents.readers.pdf_drawing import Matrix, Page, Pen, entry

# pypdf warns of each flaw that it works round, in words meant for its own developers.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)

_COST_OF_A_STREAM = 100
_MOST_PACKED = 50
"""Real pages shrink to about a fifth."""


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
