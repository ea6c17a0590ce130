"""The ids of a design that a task's own words cite: `Requirements: 1.1, 2`, `FR-001–FR-004`, `[US1]`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from plans.domain.design import Element

_NUMBER = r"[0-9]{1,6}(?:\.[0-9]{1,4}){0,4}[a-z]?"
_LETTERED = rf"[A-Z]{{1,10}}(?:[-_][A-Z]{{1,10}}){{0,2}}[-_]?{_NUMBER}"
_WORD = (
    r"(?i:requirements?|reqs?\.?|requisitos?|exigences?|anforderungen?|要件|要求|需求|요구사항|требования)"
)
_TO = r" ?(?:[-–—~〜]|\.{2,3}|…|through|to) ?"
_END = r"(?![0-9A-Za-z]|\.[0-9])"
_ITEM = rf"(?:{_WORD} ?|(?:N?FR|AC|US) )?(?:{_LETTERED}|{_NUMBER}){_END}"
_LIST = re.compile(
    rf"(?<![A-Za-z]){_WORD}[*_]*+ ?[:：]?[*_]*+ ?"
    rf"({_ITEM}(?:(?: ?\([^()]{{0,200}}\))?(?:{_TO}| ?[,、，;/&] ?(?:and )?| and ){_ITEM}){{0,500}})"
)
_RUN = re.compile(
    rf"(?<![0-9A-Za-z/.-]){_LETTERED}{_END}(?:(?:{_TO}|/)(?:{_LETTERED}|{_NUMBER}){_END}){{0,50}}"
)
_ID = re.compile(rf"(?:N?FR|AC|US) {_NUMBER}|{_LETTERED}|{_NUMBER}")
_ASIDE = re.compile(r"\([^()]*\)")
_BLANKET = re.compile(rf"{_WORD}[*_]*+[:：][*_]*+ ?(?i:all\b|全て|すべて|全部|所有)")


class Citations(NamedTuple):
    found: list[Element]
    unknown: list[str]
    """Ids of a series that the design has, which are not in it."""
    foreign: list[str]
    """Ids called requirements, of a series that the design lacks altogether."""


class Citable:
    """The elements that have ids of their own, by each name that could cite them."""

    def __init__(self, elements: Sequence[Element]) -> None:
        self._elements = [element for element in elements if element.own_id]
        self._named: dict[str, list[int]] = defaultdict(list)
        for at, element in enumerate(self._elements):
            # Where two documents use one id, each has its document's name in front.
            key = _key(element.id.rpartition(":")[2])
            while key:
                self._named[key].append(at)
                key = key.rpartition(".")[0]
        self._series = set(map(_series, self._named))

    def cited_in(self, text: str) -> Citations:
        citations = Citations([], [], [])
        for first, last, called_requirement in _spans(text):
            for label in dict.fromkeys([first, last]):
                if _series(_key(label)) not in self._series:
                    citations.foreign.extend([label] * called_requirement)
                elif _key(label) not in self._named:
                    citations.unknown.append(label)
            starts, ends = self._named.get(_key(first), []), self._named.get(_key(last), [])
            between = (
                range(starts[0], ends[-1] + 1) if starts and ends and first != last else [*starts, *ends]
            )
            series = _series(_key(first))
            citations.found.extend(
                self._elements[at]
                for at in between
                if first == last or _series(_key(self._elements[at].id.rpartition(":")[2])) == series
            )
        return citations


def cites_everything(text: str) -> bool:
    return bool(_BLANKET.search(text))


def _spans(text: str) -> Iterator[tuple[str, str, bool]]:
    """Ids with letters count anywhere, and bare numbers only after the word "requirement"."""
    for found in _LIST.finditer(text):
        yield from ((first, last, True) for first, last in _ranges(_ASIDE.sub("", found[1])))
    for found in _RUN.finditer(text):
        yield from ((first, last, False) for first, last in _ranges(found[0]))


def _ranges(text: str) -> list[tuple[str, str]]:
    ranges: list[tuple[str, str]] = []
    end = 0
    for found in _ID.finditer(text):
        label, gap, end = found[0], text[end : found.start()], found.end()
        is_range = bool(ranges and re.fullmatch(_TO, gap))
        if ranges and label[0].isdecimal() and (is_range or gap == "/"):
            label = _completed(label, ranges[-1][1])
        if is_range:
            ranges[-1] = ranges[-1][0], label
        else:
            ranges.append((label, label))
    return ranges


def _completed(short: str, before: str) -> str:
    """The 004 of FR-001/004, or the 5 of 1.1-5, takes the rest from the id before it."""
    if "." in before and "." not in short:
        return f"{before.rpartition('.')[0]}.{short}"
    return _series(before) + short


def _key(label: str) -> str:
    """Equal for FR-007, FR7 and fr_7."""
    return re.sub(r"[-_ ]|(?<![0-9])0+(?=[0-9])", "", label.upper())


def _series(label: str) -> str:
    return re.split(r"[0-9]", label, maxsplit=1)[0]
