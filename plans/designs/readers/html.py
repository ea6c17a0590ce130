"""Converts a web page to Markdown, including the exports of Confluence, Google Docs and Word. Nothing is fetched.

Google Docs expresses formatting only through CSS classes, so the page's style sheet is read too.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html.parser import HTMLParser
from xml.etree.ElementTree import Element, SubElement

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
from plans.text.decoding import decode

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

_SELECTOR = re.compile(r"\w*\.([\w-]+)( ?>? ?li::?(?:before|marker))?")
_CONTENT = re.compile(r"\"([^\"]*)\"|'([^']*)'|counter\(([\w-]+)(?:, ?([\w-]+))?\)")
_FORMS = {
    "decimal-leading-zero": "01",
    "lower-roman": "i",
    "upper-roman": "I",
    "lower-latin": "a",
    "lower-alpha": "a",
    "upper-latin": "A",
    "upper-alpha": "A",
}
_BOLD = {"bold", "bolder", "600", "700", "800", "900"}
_LONGEST_LABEL_RULE = 400

TEXT = "#text"
HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
BLOCKS = HEADINGS | {
    *("address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "div", "dl", "dt"),
    *("fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "li", "main", "nav", "ol", "p"),
    *("pre", "section", "summary", "table", "td", "th", "tr", "ul"),
}
_EMPTY = {
    "area",
    "base",
    "br",
    "col",
    "embed",
    "hr",
    "img",
    "input",
    "link",
    "meta",
    "param",
    "source",
    "wbr",
}
# An end tag may be left out. For each tag: the open elements that it ends, and those that shield them.
_ENDS = {
    "li": ({"li"}, {"ul", "ol", "table"}),
    **dict.fromkeys(["dt", "dd"], ({"dt", "dd"}, {"dl", "table"})),
    **dict.fromkeys(["td", "th"], ({"td", "th"}, {"table"})),
    "tr": ({"tr"}, {"table"}),
    "option": ({"option"}, {"select"}),
    "a": ({"a"}, BLOCKS),
}
# Word's <![if !supportLists]>, around the labels of its lists.
_CONDITION = re.compile(r"<!\[(?:(?:end)?if[^<>]{0,200}>)?")


def read(name: str, content: bytes, limits: Limits) -> Conversion:
    root = _parse_html(name, decode(name, content), limits)
    reader = _Reader(StyleSheet(root))
    return Conversion(markdown(name, reader.parts(root, _Place())), left_out(name, reader.omitted))


@dataclass(frozen=True)
class _Place:
    style: Style = Style()  # noqa: RUF009
    depth: int = 0
    heading: int | None = None


class StyleSheet:
    def __init__(self, root: Element) -> None:
        self._classes: dict[str, dict[str, str]] = defaultdict(dict)
        self._labels: dict[str, str] = {}
        self._counts: dict[str, int] = {}
        css = " ".join("".join(text for each in root.iter("style") for text in each.itertext()).split())
        for rule in css.split("}"):
            selectors, _, body = rule.partition("{")
            declared = _declarations(body)
            for selector in selectors.rpartition(";")[2].split(","):
                if (match := _SELECTOR.fullmatch(selector.strip())) and not match[2]:
                    self._classes[match[1]] |= declared
                elif match and "content" in declared:
                    self._labels[match[1]] = declared["content"][:_LONGEST_LABEL_RULE]

    def declared(self, element: Element) -> dict[str, str]:
        found: dict[str, str] = {}
        for name in _classes(element):
            found |= self._classes.get(name, {})
        return found | _declarations(element.get("style", ""))

    def style(self, element: Element, outer: Style) -> Style:
        tag, declared = element.tag, self.declared(element)
        weight = declared.get("font-weight")
        lines = declared.get("text-decoration", "") + declared.get("text-decoration-line", "")
        return Style(
            struck=outer.struck or tag in {"s", "del", "strike"} or "line-through" in lines,
            link=element.get("href", "") if tag == "a" else outer.link,
            bold=weight in _BOLD if weight else outer.bold or tag in {"b", "strong", "dt"},
            italic=outer.italic or tag in {"i", "em"} or declared.get("font-style") == "italic",
            code=outer.code or tag in {"code", "kbd", "samp", "tt"},
        )

    def label(self, of_list: Element, number: int) -> str:
        """What is drawn before the item with this number."""
        for name in _classes(of_list):
            if "counter(" in self._labels.get(name, ""):
                self._counts[name] = number
                return _CONTENT.sub(
                    lambda match: self._drawn(match, number), _packed(self._labels[name])
                ).strip()
        if of_list.tag != "ol":
            return BULLET
        form = _FORMS.get(self.declared(of_list).get("list-style-type", ""), of_list.get("type", "1"))
        return numeral(number, form if form in _FORMS.values() else "1") + "."

    def _drawn(self, match: re.Match[str], number: int) -> str:
        if not match[3]:
            return re.sub(r"\\[0-9a-f]{2,6} ?", " ", match[1] or match[2] or "")
        # Google Docs names the counter of the list "lst-x" "lst-ctn-x".
        return numeral(self._counts.get(match[3].replace("-ctn", ""), number), _FORMS.get(match[4], "1"))


class _Reader:
    def __init__(self, sheet: StyleSheet) -> None:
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
        names = [element.tag, f"#{element.get('id')}", *(f".{name}" for name in _classes(element))]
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
        is_title = tag == "p" and not {"title", "MsoTitle"}.isdisjoint(_classes(element))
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


def _classes(element: Element) -> list[str]:
    return element.get("class", "").split()


def _packed(content: str) -> str:
    """Without the spaces between its strings and counters."""
    return "".join(match[0] for match in _CONTENT.finditer(content))


def _declarations(css: str) -> dict[str, str]:
    pairs = (declaration.partition(":") for declaration in css.split(";", 100))
    return {name.strip().lower(): value.strip() for name, _, value in pairs if value}


def _parse_html(name: str, text: str, limits: Limits) -> Element:
    check_element_count(name, text.count("<"), limits)
    builder = _Builder(name, limits)
    # Decimal references are bounded because Python refuses to convert thousands of digits.
    builder.feed(re.sub(r"&#\d{10,}", "\ufffd", _CONDITION.sub("", text)) + " <br>")
    if builder.rawdata:
        raise BadInput(
            f"{name} has a tag, comment or script at line {builder.getpos()[0]} that is never closed. "
            "Close it, or save the page again."
        )
    return builder.open[0]


class _Builder(HTMLParser):
    def __init__(self, name: str, limits: Limits) -> None:
        super().__init__()
        self.name, self.limits = name, limits
        self.open = [Element("div")]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _ENDS:
            self._end(*_ENDS[tag])
        if tag in BLOCKS:
            self._end({"p"}, BLOCKS)
        element = SubElement(self.open[-1], tag, {key: value or "" for key, value in attrs})
        if tag not in _EMPTY:
            self.open.append(element)
        if len(self.open) > self.limits.nesting + 1:
            raise too_deep(self.name, self.limits, "HTML elements")

    def handle_endtag(self, tag: str) -> None:
        self._end(HEADINGS if tag in HEADINGS else {tag}, {"table"})

    def handle_data(self, data: str) -> None:
        SubElement(self.open[-1], TEXT).text = data

    def _end(self, tags: set[str], shields: set[str]) -> None:
        for at in range(len(self.open) - 1, 0, -1):
            if self.open[at].tag in tags:
                del self.open[at:]
                return
            if self.open[at].tag in shields:
                return
