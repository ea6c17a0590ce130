"""A web page as Markdown, with care for what Confluence, Google Docs and Word export. Nothing is fetched."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

from plans.domain.limits import Limits
from plans.formats.decoding import decode
from plans.formats.documents.readers.conversion import Conversion, left_out
from plans.formats.documents.readers.html_styles import Sheet, classes
from plans.formats.documents.readers.html_tree import BLOCKS, HEADINGS, TEXT, parse_html
from plans.formats.documents.readers.numerals import whole_number
from plans.formats.documents.readers.prose import (
    BULLET,
    TITLE,
    WIDEST_TABLE,
    Paragraph,
    Part,
    Run,
    Style,
    Table,
    markdown,
)

_CHARSET = re.compile(rb"<meta[^<>]{0,200}charset=[\"']?([\w-]{1,30})", re.IGNORECASE)
_NO_CONTENT = {"script", "style", "title", "template", "noscript", "xml", "rt", "rp"}
# By tag, id or class.
_OMITTED = {
    **dict.fromkeys(["img", "svg", "canvas"], "image"),
    **dict.fromkeys(["iframe", "object", "embed", "video", "audio"], "embedded object"),
    **dict.fromkeys(["nav", "#breadcrumb-section", ".toc-macro", "#TOC"], "navigation block"),
    ".footer-body": "page footer",
    ".msocomtxt": "comment",
}
_LANGUAGE = re.compile(r"(?:language-|lang-|brush: ?)([\w+#-]{1,20})")
_WORD_LABEL = re.compile(r"\s*(\S{1,30}) ?\xa0\s*")
_SPACES = re.compile(r"[ \t\n\r\f]+")


def read(name: str, content: bytes, limits: Limits) -> Conversion:
    charset = _CHARSET.search(content[:4096])
    root = parse_html(name, decode(name, content, declared=charset[1].decode() if charset else None), limits)
    reader = _Reader(Sheet(root))
    return Conversion(markdown(name, reader.parts(root, _Place())), left_out(name, reader.omitted))


@dataclass(frozen=True)
class _Place:
    style: Style = Style()  # noqa: RUF009
    depth: int = 0
    heading: int | None = None


class _Reader:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.omitted: Counter[str] = Counter()

    def parts(self, container: Element, place: _Place) -> list[Part]:
        parts: list[Part] = []
        paragraph = None
        for piece in (piece for child in container for piece in self.pieces(child, place)):
            if not isinstance(piece, Run):
                parts.append(piece)
                paragraph = None
            elif paragraph:
                paragraph.runs.append(piece)
            elif piece.text.strip():
                parts.append(paragraph := Paragraph([piece], place.heading, depth=place.depth))
        return parts

    def pieces(self, element: Element, place: _Place) -> Iterator[Run | Part]:
        tag = element.tag
        if tag == TEXT:
            yield Run(_SPACES.sub(" ", element.text or ""), place.style)
        elif tag == "br":
            yield Run("\n")
        elif tag == "input" and element.get("type") == "checkbox":
            yield Run("[x] " if "checked" in element.attrib else "[ ] ")
        elif self.is_read(element):
            place = replace(place, style=self.sheet.style(element, place.style))
            if tag in BLOCKS:
                yield from self.block(element, place) or [Paragraph()]
            else:
                for child in element:
                    yield from self.pieces(child, place)

    def is_read(self, element: Element) -> bool:
        names = [element.tag, f"#{element.get('id')}", *(f".{name}" for name in classes(element))]
        if any(re.fullmatch(r"\.MsoToc\d", name) for name in names):
            self.omitted["table of contents"] = 1
        elif what := next((_OMITTED[name] for name in names if name in _OMITTED), None):
            self.omitted[what] += 1
        else:
            return element.tag not in _NO_CONTENT and ".headerlink" not in names
        return False

    def block(self, element: Element, place: _Place) -> list[Part]:
        tag = element.tag
        if tag in {"ul", "ol"}:
            return self.items(element, place)
        if tag == "table":
            return self.table(element, place)
        if tag == "pre":
            return [_code(element, place)]
        is_title = tag == "p" and not {"title", "MsoTitle"}.isdisjoint(classes(element))
        if is_title or element.get("id") == "title-heading":
            return self.parts(element, replace(place, heading=TITLE))
        parts = self.parts(element, replace(place, heading=int(tag[1])) if tag in HEADINGS else place)
        level = re.search(r"level(\d)", self.sheet.declared(element).get("mso-list", ""))
        if tag == "p" and parts and (level or "MsoList" in element.get("class", "")):
            _take_word_label(parts[0], int(level[1]) if level else 1)
        return parts

    def items(self, element: Element, place: _Place) -> list[Part]:
        # Google Docs sets an inner list after its parent, and tells the level in the class.
        level = re.search(r"\blst-kix_\w+-(\d)\b", element.get("class", ""))
        place = replace(place, depth=place.depth + 1 + (int(level[1]) if level else 0))
        number = whole_number(element.get("start"), 1) - 1
        parts: list[Part] = []
        for child in element:
            wrapper = Element("div")
            wrapper.append(child)
            inner = [part for part in self.parts(wrapper, place) if part != Paragraph()]
            if child.tag == "li":
                number = whole_number(child.get("value"), number + 1)
                label = self.sheet.label(element, number)
                if inner and isinstance(first := inner[0], Paragraph) and not first.label:
                    first.label = label
                else:
                    inner.insert(0, Paragraph(label=label, depth=place.depth))
            parts += inner
        return parts

    def table(self, element: Element, place: _Place) -> list[Part]:
        rows: list[list[list[Part]]] = []
        strays, inside = Element("div"), _Place(place.style)
        spanned: Counter[int] = Counter()
        for row in _rows(element, strays):
            cells: list[list[Part]] = []
            for cell in row:
                if cell.tag not in {"td", "th"}:
                    strays.append(cell)
                    continue
                while spanned[len(cells)] > len(rows):
                    cells.append([])
                style = self.sheet.style(cell, self.sheet.style(row, inside.style))
                for column in range(min(whole_number(cell.get("colspan"), 1) or 1, WIDEST_TABLE)):
                    if len(cells) < WIDEST_TABLE:
                        spanned[len(cells)] = len(rows) + whole_number(cell.get("rowspan"), 1)
                    cells.append([] if column else self.parts(cell, _Place(style)))
            rows.append(cells)
        return [*self.parts(strays, inside), Table(rows)]


def _rows(container: Element, strays: Element) -> Iterator[Element]:
    """A caption, and anything else that is in no row, goes into `strays`."""
    for child in container:
        if child.tag == "tr":
            yield child
        elif child.tag in {"thead", "tbody", "tfoot", "colgroup"}:
            yield from _rows(child, strays)
        else:
            strays.append(child)


def _code(element: Element, place: _Place) -> Paragraph:
    code = "".join("\n" if each.tag == "br" else each.text or "" for each in element.iter())
    language = _LANGUAGE.search(
        " ".join(value for each in [element, *element[:1]] for _, value in each.items())
    )
    return Paragraph([Run(code)], depth=place.depth, language=language[1] if language else "")


def _take_word_label(part: Part, level: int) -> None:
    """Word writes a list as paragraphs, each opening with its label and some fixed spaces."""
    if not isinstance(part, Paragraph) or not (match := _WORD_LABEL.match(part.text)):
        return
    is_bullet = len(match[1]) == 1 and not match[1].isdecimal()
    part.label, part.depth = BULLET if is_bullet else match[1], level
    surplus = match.end()
    for at, run in enumerate(part.runs):
        part.runs[at] = run._replace(text=run.text[surplus:])
        surplus = max(surplus - len(run.text), 0)
