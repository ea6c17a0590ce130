"""A .docx file as Markdown: what Word shows once every tracked change is accepted."""

import re
from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from plans.domain.errors import BadInput
from plans.domain.limits import Limits
from plans.domain.phrases import count
from plans.formats.documents.readers.conversion import Conversion, left_out
from plans.formats.documents.readers.numerals import whole_number
from plans.formats.documents.readers.prose import (
    TITLE,
    WIDEST_TABLE,
    Paragraph,
    Part,
    Run,
    Style,
    Table,
    markdown,
)
from plans.formats.documents.readers.word_numbering import Numbering
from plans.formats.documents.readers.word_parts import Package, Styles, first_value, value

_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_CHANGES = {"ins", "del", "moveFrom", "moveTo"}
# Fallback repeats, for older programs, the Choice beside it. Rt is the reading printed above a word.
_UNSEEN = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "rt"}
_PICTURES = {"drawing": "image", "pict": "image", "object": "embedded object"}
_CODE_STYLE = re.compile(r"\bcode\b|preformatted|verbatim|source text")
_CODE_FONT = re.compile(r"courier|consolas|menlo|monaco|\bmono\b", re.IGNORECASE)


def read(name: str, content: bytes, limits: Limits) -> Conversion:
    package = Package(name, content, limits)
    if (body := package.part(r"document\d*\.xml").find("body")) is None:
        raise BadInput(f"{name} is not a Word document. Open it in Word and save it as .docx.")
    reader = _Reader(package)
    text = markdown(name, reader.parts(body))
    reader.omitted["comment"] = len(package.part(r"comments\.xml"))
    for margin in ("header", "footer"):
        parts = (package.part(rf"{margin}{number}\.xml") for number in (1, 2, 3))
        reader.omitted[f"page {margin}"] = sum(any(each.text for each in part.iter("t")) for part in parts)
    notices = left_out(name, reader.omitted)
    if changes := sum(element.tag in _CHANGES for element in body.iter()):
        notices.append(
            f"{name} has {count(changes, 'tracked change')}, read as accepted. Reject any that should not count."
        )
    return Conversion(text, notices)


class _Reader:
    def __init__(self, package: Package) -> None:
        self.styles = Styles(package.part(r"styles\.xml"))
        self.numbering = Numbering(package.part(r"numbering\.xml"), self.styles)
        self.links = {link.get("Id"): link.get("Target", "") for link in package.part(r"_rels/document.*")}
        self.notes = {
            (f"{kind}Reference", note.get("id")): note
            for kind in ("footnote", "endnote")
            for note in package.part(rf"{kind}s\.xml")
        }
        self.omitted: Counter[str] = Counter()

    def parts(self, container: Element) -> list[Part]:
        parts: list[Part] = []
        carried: list[Run] = []
        for element in _within(container, {"p", "tbl", "altChunk"}):
            if element.tag == "altChunk":
                self.omitted["embedded document"] += 1
            elif element.tag == "tbl":
                rows = [row for row in _within(element, {"tr"}) if row.find("trPr/del") is None]
                parts.append(Table([list(self.cells(row)) for row in rows]))
            elif element.find("pPr/rPr/del") is not None or element.find("pPr/rPr/moveFrom") is not None:
                # With its end deleted, a paragraph takes no number, and what is left of it joins the next.
                carried += self.runs(element, [])
            else:
                parts += self.paragraph(element, carried)
                carried = []
            boxes = _within(element, {"txbxContent"}) if element.tag == "p" else ()
            parts += [part for box in boxes for part in self.parts(box)]
        return [*parts, Paragraph(carried)] if carried else parts

    def cells(self, row: Element) -> Iterator[list[Part]]:
        for cell in _within(row, {"tc"}):
            yield self.parts(cell)
            yield from [[]] * (min(whole_number(value(cell, "tcPr/gridSpan"), 1), WIDEST_TABLE) - 1)

    def paragraph(self, element: Element, carried: list[Run]) -> list[Paragraph]:
        styles = list(self.styles.inherited(value(element, "pPr/pStyle")))
        name = (first_value(styles, "name") or "").lower()
        if re.fullmatch(r"(?:toc|contents) \d", name):
            self.omitted["table of contents"] = 1
            return []
        paragraph = Paragraph([*carried, *self.runs(element, styles)], _heading(element, styles, name))
        paragraph.label, paragraph.depth = self.numbering.next_label(element, styles)
        words = [run for run in paragraph.runs if run.text.strip()]
        is_code = _CODE_STYLE.search(name) or (words and all(run.style.code for run in words))
        if is_code and not paragraph.label and paragraph.heading is None:
            paragraph.language = ""
        return [paragraph]

    def runs(self, container: Element, styles: list[Element], link: str = "") -> Iterator[Run]:
        for element in _within(container, {"r", "hyperlink", "oMath"}):
            if element.tag == "hyperlink":
                yield from self.runs(element, styles, self.links.get(element.get("id"), ""))
            elif element.tag == "oMath":
                self.omitted["equation"] += 1
            else:
                sources = [element, *self.styles.inherited(value(element, "rPr/rStyle")), *styles]
                settings = [found for source in sources if (found := source.find("rPr")) is not None]
                if _is_on(settings, "vanish"):
                    self.omitted["hidden passage"] += 1
                else:
                    yield Run("".join(self.words(element)), _style(settings, link))

    def words(self, run: Element) -> Iterator[str]:
        wanted = {"t", "sym", "footnoteReference", "endnoteReference", *_CHARACTERS, *_PICTURES}
        for element in _within(run, wanted):
            if element.tag in _PICTURES:
                self.omitted[_PICTURES[element.tag]] += element.find(".//txbxContent") is None
            elif element.tag == "sym":
                self.omitted["symbol"] += 1
            elif (note := self.notes.pop((element.tag, element.get("id")), None)) is not None:
                # In place, a note stays with the requirement that it qualifies.
                texts = (" ".join(map(_note_text, _within(note, {"p"})))).split()
                yield f" (Note: {' '.join(texts)})"
            else:
                yield _CHARACTERS.get(element.tag, (element.text or "").replace("\n", " "))


def _within(container: Element, tags: set[str]) -> Iterator[Element]:
    """The outermost elements with these tags, through insertions, content controls and other wrappers."""
    for child in container:
        if child.tag in tags:
            yield child
        elif child.tag not in _UNSEEN:
            yield from _within(child, tags)


def _note_text(paragraph: Element) -> str:
    return "".join(
        _CHARACTERS.get(each.tag, each.text or "") for each in _within(paragraph, {"t", *_CHARACTERS})
    )


def _heading(paragraph: Element, styles: list[Element], name: str) -> int | None:
    """Word stores the names of its own styles in English, whatever language it shows them in."""
    if name == "title":
        return TITLE
    if numbered := re.fullmatch(r"heading ([1-9])", name):
        return int(numbered[1])
    outline = whole_number(first_value([paragraph, *styles], "pPr/outlineLvl"), 9)
    return outline + 1 if outline < 9 else None


def _style(settings: list[Element], link: str) -> Style:
    fonts = (font.get("ascii", "") for each in settings for font in each.findall("rFonts"))
    return Style(
        struck=_is_on(settings, "strike") or _is_on(settings, "dstrike"),
        link=link,
        bold=_is_on(settings, "b"),
        italic=_is_on(settings, "i"),
        code=bool(_CODE_FONT.search(next(fonts, ""))),
    )


def _is_on(settings: list[Element], tag: str) -> bool:
    return first_value(settings, tag) in {"1", "true", "on"}
