"""Parses HTML into a tree, in linear time and to a bounded depth, which the usual tree builders do not."""

import re
from html.parser import HTMLParser
from xml.etree.ElementTree import Element, SubElement

from plans.domain.errors import BadInput
from plans.domain.limits import Limits
from plans.formats.documents.sizes import check_element_count, too_deep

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


def parse_html(name: str, text: str, limits: Limits) -> Element:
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
