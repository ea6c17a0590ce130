"""The little of CSS that carries meaning: emphasis, striking out, and the labels of lists.

Google Docs writes all three as classes, and nothing in the markup itself.
"""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element

from plans.formats.documents.readers.numerals import numeral
from plans.formats.documents.readers.prose import BULLET, Style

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


class Sheet:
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
        for name in classes(element):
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
        for name in classes(of_list):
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


def classes(element: Element) -> list[str]:
    return element.get("class", "").split()


def _packed(content: str) -> str:
    """Without the spaces between its strings and counters."""
    return "".join(match[0] for match in _CONTENT.finditer(content))


def _declarations(css: str) -> dict[str, str]:
    pairs = (declaration.partition(":") for declaration in css.split(";", 100))
    return {name.strip().lower(): value.strip() for name, _, value in pairs if value}
