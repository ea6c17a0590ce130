"""Works out the labels that Word draws before numbered paragraphs. The file stores only the rules for them."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

from plans.formats.documents.readers.numerals import numeral, whole_number
from plans.formats.documents.readers.prose import BULLET
from plans.formats.documents.readers.word_parts import Styles, first_value, value

_FORMS = {"decimalZero": "01", "lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_PLACE = re.compile(r"%([1-9])")
_LEVELS = range(9)
_LONGEST_TEMPLATE = 100
_USUAL_INDENT = 720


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


class Numbering:
    def __init__(self, part: Element, styles: Styles) -> None:
        definitions = {each.get("abstractNumId"): _levels(each) for each in part.findall("abstractNum")}
        uses = {each.get("numId"): value(each, "abstractNumId") for each in part.findall("num")}
        # A definition may only point at a list style, whose own list has the levels.
        linked = {
            each.get("abstractNumId"): uses.get(first_value(list(styles.inherited(link)), "pPr/numPr/numId"))
            for each in part.findall("abstractNum")
            if (link := value(each, "numStyleLink"))
        }
        counts: dict[str | None, dict[int, int]] = defaultdict(dict)
        self._lists = {}
        for each in part.findall("num"):
            key = value(each, "abstractNumId")
            key = linked.get(key) or key
            self._lists[each.get("numId", "")] = _overridden(definitions.get(key, {}), counts[key], each)

    def next_label(self, paragraph: Element, styles: list[Element]) -> tuple[str, int]:
        """Counts the paragraph, and gives its label and how far that is indented."""
        sources = [paragraph, *styles]
        if not (numbered := self._lists.get(first_value(sources, "pPr/numPr/numId") or "")):
            return "", 0
        by_style = {level.style: at for at, level in numbered.levels.items()}
        usual = next((by_style[key] for style in styles if (key := style.get("styleId")) in by_style), 0)
        at = whole_number(first_value(sources, "pPr/numPr/ilvl"), usual)
        if at not in numbered.levels:
            return "", 0
        _count(numbered, at)
        label = _label(numbered, numbered.levels[at])
        # Word nests by indent: "List Bullet 2" is the first level of a list of its own.
        indent = _indent(paragraph) or numbered.levels[at].indent or _USUAL_INDENT * (at + 1)
        return label, indent + at if label else 0


def _levels(parent: Element) -> dict[int, _Level]:
    found = {whole_number(level.get("ilvl"), 0): level for level in parent.iter("lvl")}
    return {at: _level(level) for at, level in found.items() if at in _LEVELS}


def _level(level: Element) -> _Level:
    kind = value(level, ".//numFmt") or ""
    # Three digits and more are a custom format, given as "001, 002, 003, ...".
    custom = re.match(r"0{1,5}1", next((each.get("format", "") for each in level.iter("numFmt")), ""))
    return _Level(
        template=BULLET if kind == "bullet" else (value(level, "lvlText") or "")[:_LONGEST_TEMPLATE],
        form="" if kind == "none" else custom[0] if custom else _FORMS.get(kind, "1"),
        start=whole_number(value(level, "start"), 0),
        restarts_after=whole_number(value(level, "lvlRestart"), len(_LEVELS)),
        all_decimal=value(level, "isLgl") in {"1", "true", "on"},
        style=value(level, "pStyle"),
        indent=_indent(level),
    )


def _indent(element: Element) -> int:
    found = element.find("pPr/ind")
    return 0 if found is None else whole_number(found.get("left") or found.get("start"), 0)


def _overridden(defined: dict[int, _Level], counts: dict[int, int], use: Element) -> _List:
    levels, restarts = defined | _levels(use), set()
    for override in use.findall("lvlOverride"):
        at, start = whole_number(override.get("ilvl"), 0), value(override, "startOverride")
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
