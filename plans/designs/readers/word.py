"""A .docx file as Markdown: what Word shows once every tracked change is accepted."""

import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from plans.designs.readers.prose import (
    BULLET,
    TITLE,
    WIDEST_TABLE,
    Conversion,
    Paragraph,
    Part,
    Run,
    Style,
    Table,
    left_out,
    markdown,
    numeral,
    whole_number,
)
from plans.designs.sizes import check_element_count, too_deep
from plans.errors import BadInput
from plans.limits import Limits
from plans.text.archives import Archive
from plans.text.phrases import count

_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_CHANGES = {"ins", "del", "moveFrom", "moveTo"}
# Fallback repeats, for older programs, the Choice beside it. Rt is the reading printed above a word.
_UNSEEN = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "rt"}
_PICTURES = {"drawing": "image", "pict": "image", "object": "embedded object"}
_CODE_STYLE = re.compile(r"\bcode\b|preformatted|verbatim|source text")
_CODE_FONT = re.compile(r"courier|consolas|menlo|monaco|\bmono\b", re.IGNORECASE)

_FORMS = {"decimalZero": "01", "lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_PLACE = re.compile(r"%([1-9])")
_LEVELS = range(9)
_LONGEST_TEMPLATE = 100
_USUAL_INDENT = 720

_LONGEST_INHERITANCE = 20


class Package:
    def __init__(self, name: str, content: bytes, limits: Limits) -> None:
        if content.startswith(b"\xd0\xcf\x11\xe0"):
            raise BadInput(
                f"{name} is protected by a password, or is in Word's old format. "
                "Save it as a .docx with no password."
            )
        self.name, self._limits = name, limits
        self._archive = Archive(name, content, limits)

    def part(self, pattern: str) -> Element:
        """The first part under word/ whose name matches, without namespaces. Empty if there is none."""
        for entry in self._archive.entries:
            if re.fullmatch(f"word/{pattern}", entry.path):
                return self._parsed(self._archive.read(entry))
        return Element("none")

    def _parsed(self, xml: bytes) -> Element:
        check_element_count(self.name, xml.count(b"<") - xml.count(b"</"), self._limits)
        depth = 0
        element = Element("none")
        try:
            for event, element in iterparse(io.BytesIO(xml), ("start", "end"), forbid_dtd=True):
                depth += 1 if event == "start" else -1
                if depth > self._limits.nesting:
                    raise too_deep(self.name, self._limits, "XML elements")
                if event == "end":
                    element.tag = element.tag.rpartition("}")[2]
                    element.attrib = {key.rpartition("}")[2]: value for key, value in element.items()}
        except DefusedXmlException:
            raise BadInput(
                f"{self.name} declares XML entities, which Word never does. Save it again."
            ) from None
        except (ParseError, LookupError, ValueError) as error:
            raise BadInput(f"{self.name} is damaged: {error}. Open it in Word and save it again.") from None
        return element


class Styles:
    def __init__(self, part: Element) -> None:
        self._styles = {style.get("styleId"): style for style in part.findall("style")}

    def inherited(self, style_id: str | None) -> Iterator[Element]:
        """The style, and then those that it is based on."""
        for _ in range(_LONGEST_INHERITANCE):
            if style_id is None or (style := self._styles.get(style_id)) is None:
                return
            yield style
            style_id = _value(style, "basedOn")


class Numbering:
    def __init__(self, part: Element, styles: Styles) -> None:
        definitions = {each.get("abstractNumId"): _levels(each) for each in part.findall("abstractNum")}
        uses = {each.get("numId"): _value(each, "abstractNumId") for each in part.findall("num")}
        # A definition may only point at a list style, whose own list has the levels.
        linked = {
            each.get("abstractNumId"): uses.get(_first_value(list(styles.inherited(link)), "pPr/numPr/numId"))
            for each in part.findall("abstractNum")
            if (link := _value(each, "numStyleLink"))
        }
        counts: dict[str | None, dict[int, int]] = defaultdict(dict)
        self._lists = {}
        for each in part.findall("num"):
            key = _value(each, "abstractNumId")
            key = linked.get(key) or key
            self._lists[each.get("numId", "")] = _overridden(definitions.get(key, {}), counts[key], each)

    def next_label(self, paragraph: Element, styles: list[Element]) -> tuple[str, int]:
        """Counts the paragraph, and gives its label and how far that is indented."""
        sources = [paragraph, *styles]
        if not (numbered := self._lists.get(_first_value(sources, "pPr/numPr/numId") or "")):
            return "", 0
        by_style = {level.style: at for at, level in numbered.levels.items()}
        usual = next((by_style[key] for style in styles if (key := style.get("styleId")) in by_style), 0)
        at = whole_number(_first_value(sources, "pPr/numPr/ilvl"), usual)
        if at not in numbered.levels:
            return "", 0
        _count(numbered, at)
        label = _label(numbered, numbered.levels[at])
        # Word nests by indent: "List Bullet 2" is the first level of a list of its own.
        indent = _indent(paragraph) or numbered.levels[at].indent or _USUAL_INDENT * (at + 1)
        return label, indent + at if label else 0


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
            yield from [[]] * (min(whole_number(_value(cell, "tcPr/gridSpan"), 1), WIDEST_TABLE) - 1)

    def paragraph(self, element: Element, carried: list[Run]) -> list[Paragraph]:
        styles = list(self.styles.inherited(_value(element, "pPr/pStyle")))
        name = (_first_value(styles, "name") or "").lower()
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
                sources = [element, *self.styles.inherited(_value(element, "rPr/rStyle")), *styles]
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
    outline = whole_number(_first_value([paragraph, *styles], "pPr/outlineLvl"), 9)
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
    return _first_value(settings, tag) in {"1", "true", "on"}


@dataclass(frozen=True)
class _Level:
    template: str = ""
    """Such as "FR-%1.%2", where %1 is the count at the first level."""
    form: str = "1"
    start: int = 1
    restarts_after: int = len(_LEVELS)
    """An item at one of this many outer levels starts the count again."""
    all_decimal: bool = False
    style: str | None = None
    indent: int = 0


@dataclass
class _List:
    levels: dict[int, _Level]
    counts: dict[int, int]
    """Shared by the lists made from one definition, which count on from each other."""
    restarts: set[int]
    """The levels that start afresh when this list first reaches them."""


def _levels(parent: Element) -> dict[int, _Level]:
    found = {whole_number(level.get("ilvl"), 0): level for level in parent.iter("lvl")}
    return {at: _level(level) for at, level in found.items() if at in _LEVELS}


def _level(level: Element) -> _Level:
    kind = _value(level, ".//numFmt") or ""
    # Three digits and more are a custom format, given as "001, 002, 003, ...".
    custom = re.match(r"0{1,5}1", next((each.get("format", "") for each in level.iter("numFmt")), ""))
    return _Level(
        template=BULLET if kind == "bullet" else (_value(level, "lvlText") or "")[:_LONGEST_TEMPLATE],
        form="" if kind == "none" else custom[0] if custom else _FORMS.get(kind, "1"),
        start=whole_number(_value(level, "start"), 0),
        restarts_after=whole_number(_value(level, "lvlRestart"), len(_LEVELS)),
        all_decimal=_value(level, "isLgl") in {"1", "true", "on"},
        style=_value(level, "pStyle"),
        indent=_indent(level),
    )


def _indent(element: Element) -> int:
    found = element.find("pPr/ind")
    return 0 if found is None else whole_number(found.get("left") or found.get("start"), 0)


def _overridden(defined: dict[int, _Level], counts: dict[int, int], use: Element) -> _List:
    levels, restarts = defined | _levels(use), set()
    for override in use.findall("lvlOverride"):
        at, start = whole_number(override.get("ilvl"), 0), _value(override, "startOverride")
        if start is not None and at in levels:
            levels[at] = replace(levels[at], start=whole_number(start, 1))
            restarts.add(at)
    return _List(levels, counts, restarts)


def _count(numbered: _List, at: int) -> None:
    counts = numbered.counts
    if at in numbered.restarts:
        numbered.restarts.remove(at)
        counts.pop(at, None)
    for other, level in numbered.levels.items():
        if other < at:
            counts.setdefault(other, level.start)
        elif other == at:
            counts[at] = counts.get(at, level.start - 1) + 1
        elif at < level.restarts_after:
            counts.pop(other, None)


def _label(numbered: _List, shown: _Level) -> str:
    def place(match: re.Match[str]) -> str:
        at = int(match[1]) - 1
        level = numbered.levels.get(at, _Level())
        form = "1" if shown.all_decimal and level.form.isalpha() else level.form
        return numeral(numbered.counts.get(at, level.start), form) if form else ""

    return " ".join(_PLACE.sub(place, shown.template).split())


def _value(element: Element, path: str) -> str | None:
    """The setting at a path. One that is merely present, as <b/> is, is "1"."""
    found = element.find(path)
    return None if found is None else found.get("val", "1")


def _first_value(elements: list[Element], path: str) -> str | None:
    return next((found for element in elements if (found := _value(element, path)) is not None), None)
