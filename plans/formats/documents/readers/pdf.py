"""A PDF's text layer as Markdown."""

import re
from collections import Counter
from collections.abc import Iterator

from plans.domain.errors import BadInput
from plans.domain.limits import Limits
from plans.domain.phrases import excerpt, listing
from plans.formats.documents.readers.conversion import Conversion, left_out
from plans.formats.documents.readers.pdf_layout import body_size, parts_of
from plans.formats.documents.readers.pdf_lines import Line, lines_of
from plans.formats.documents.readers.pdf_margins import take_margins
from plans.formats.documents.readers.pdf_pages import read_pages
from plans.formats.documents.readers.prose import Run, markdown

_UNREADABLE = re.compile(r"[\x00-\x08\x0e-\x1f\ufffd\ue000-\uf8ff]")
_CONTENTS_ENTRY = re.compile(r"(?:\. ?){5}\s*\d{1,4}$")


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


def _check_readable(name: str, pages: list[list[Line]]) -> None:
    text = "".join(line.text for page in pages for line in page)
    if not text:
        raise BadInput(
            f"{name} has no text layer: it is a scan or a picture. Export the original as text or .docx, "
            "or run OCR on it."
        )
    if len(_UNREADABLE.findall(text)) > len(text) / 5:
        raise BadInput(f"{name} has fonts that do not say which letters they draw. Export it as .docx.")


def _take_contents(pages: list[list[Line]]) -> bool:
    """Entries with a row of dots and a page number would define each numbered heading a second time."""
    found = False
    for page in pages:
        heights = {round(line.y) for line in page if _CONTENTS_ENTRY.search(line.text[-30:])}
        page[:] = [line for line in page if round(line.y) not in heights]
        found |= bool(heights)
    return found


def _without_typewriter(pages: list[list[Line]]) -> list[list[Line]]:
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
