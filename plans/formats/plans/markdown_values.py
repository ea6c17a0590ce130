"""Values on one line of Markdown, written so that they can be read back exactly."""

import re
import sys
from collections.abc import Iterable, Iterator

from plans.domain.design import Element
from plans.domain.ids import GROUP_ID, TASK_ID
from plans.domain.markdown import code, inline
from plans.domain.phrases import source_of
from plans.domain.plan import Plan
from plans.domain.text import storable

_SPAN = r"`[^`]++`|(?P<fence>`{2,64}+) (?P<fenced>.+?) (?P=fence)(?!`)"
_ESCAPE = re.compile(r"`[^`]++`|\\(?P<mark>[!-/:-@\[-`{-~])|(?P<br><br>)|&#(?P<number>[0-9]{1,7});")
_ITEM = re.compile(rf"(?P<value>{_SPAN}|[^\s,`][^,(]*+)(?: ?\((?P<source>[^()]*+)\))?")
_SOURCE = re.compile(r"(.*):([0-9]{1,9})(?:-([0-9]{1,9}))?", re.DOTALL)
_WHOLE_SPAN = re.compile(_SPAN)


def labelled(label: str, *values: str) -> Iterator[str]:
    return (f"{label}: {value}" for value in values if value)


def atom(text: str) -> str:
    """A value that nothing beside it can run into: a code span, or else spelled out."""
    return f"`{text}`" if "`" not in text and code(text) == f"`{text}`" else _spelled(text)


def _spelled(text: str) -> str:
    return re.sub(r"[^\w./:-]|_", lambda found: f"&#{ord(found[0])};", text)


def atoms(texts: Iterable[str]) -> str:
    return ", ".join(map(atom, texts))


def id_list(ids: Iterable[str]) -> str:
    return ", ".join(id_ if TASK_ID.fullmatch(id_) or GROUP_ID.fullmatch(id_) else atom(id_) for id_ in ids)


def citations(plan: Plan, element_ids: Iterable[str]) -> str:
    return ", ".join(cited(plan.elements_by_id.get(id_) or Element(id=id_)) for id_ in element_ids)


def cited(element: Element) -> str:
    source = source_of(element)
    source = _spelled(source) if re.search(r"[()]", source) else inline(source)
    return atom(element.id) + (f" ({source})" if source else "")


def from_inline(text: str) -> str:
    """Undoes `inline`. Emphasis and links, which it never writes, stay as they are typed."""
    return _ESCAPE.sub(_unescape, text)


def _unescape(found: re.Match[str]) -> str:
    if found["number"]:
        number = int(found["number"])
        return chr(number) if number <= sys.maxunicode and storable(chr(number)) else found[0]
    return "\n" if found["br"] else found["mark"] or found[0]


def from_code(text: str) -> str:
    span = _WHOLE_SPAN.fullmatch(text)
    return (span["fenced"] or text[1:-1]) if span else from_inline(text)


def from_list(text: str) -> tuple[str, ...]:
    return tuple(element.id for element in from_citations(text))


def from_citations(text: str) -> Iterator[Element]:
    """Each as an element that has only its id and its place."""
    for item in _ITEM.finditer(text):
        source = from_inline(item["source"] or "")
        place = _SOURCE.fullmatch(source)
        yield Element(
            id=from_code(item["value"].rstrip()),
            needs_work=False,
            document=place[1] if place else source,
            lines=(int(place[2]), int(place[3] or place[2])) if place else None,
        )
