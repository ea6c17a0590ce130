"""Values in Markdown lines, lists, tables and comments, written so that they can be read back exactly."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from plans.domain.design import GENERATED_ENDING, Element, source_of
from plans.domain.ids import GROUP_ID, TASK_ID
from plans.domain.plan import Plan
from plans.formats.checklist import has_boxes
from plans.formats.reading import PlanFile
from plans.text.decoding import storable
from plans.text.markdown import code, inline
from plans.text.phrases import line_range

_SPAN = r"`[^`]++`|(?P<fence>`{2,64}+) (?P<fenced>.+?) (?P=fence)(?!`)"
_ESCAPE = re.compile(r"`[^`]++`|\\(?P<mark>[!-/:-@\[-`{-~])|(?P<br><br>)|&#(?P<number>[0-9]{1,7});")
_ITEM = re.compile(rf"(?P<value>{_SPAN}|[^\s,`][^,(]*+)(?: ?\((?P<source>[^()]*+)\))?")
_SOURCE = re.compile(r"(.*):([0-9]{1,9})(?:-([0-9]{1,9}))?", re.DOTALL)
_WHOLE_SPAN = re.compile(_SPAN)

PLURALS = {
    "Edge case": "Edge cases",
    "Test": "Tests",
    "Gate": "Gates",
    "Exit criterion": "Exit criteria",
}
_LINES = re.compile(r"L([0-9]{1,9})(?:-([0-9]{1,9}))?")

_FOLDED = re.compile(r"^([ \t]*)<!-- ((?:- |## ).*) -->[ \t]*$", re.MULTILINE)
# By its shape, since an element that was read back from an export no longer says where its id came from.
_GENERATED_ID = re.compile(f"{GENERATED_ENDING}$")
_LARGEST_GAP = 4


def labelled(label: str, *values: str) -> Iterator[str]:
    return (f"{label}: {value}" for value in values if value)


def atom(text: str) -> str:
    """A value that cannot be confused with the text beside it: a code span, or else escaped text."""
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


def listed(label: str, values: Iterable[str]) -> list[str]:
    """The lines of a list item: one value beside its label, or several under it."""
    given = list(filter(None, values))
    if len(given) < 2:
        return [f"- {label}: {value}" for value in given]
    return [f"- {PLURALS.get(label, label)}:", *(f"  - {_no_box(value)}" for value in given)]


def _no_box(value: str) -> str:
    """An escaped checkbox is still read as a task, so its first character is spelled out."""
    if not has_boxes(f"- {value}"):
        return value
    bare = value.removeprefix("\\")
    return f"&#{ord(bare[0])};{bare[1:]}"


def short_citations(plan: Plan, element_ids: Iterable[str]) -> str:
    """`a` (design.md:3), `b` (L7-9): bare lines are in the document that was last named."""
    said, document = [], ""
    for id_ in element_ids:
        element = plan.elements_by_id.get(id_) or Element(id=id_)
        if document and element.document == document and element.lines:
            said.append(f"{atom(id_)} (L{line_range(element.lines)})")
        else:
            said.append(cited(element))
        document = element.document
    return ", ".join(said)


def from_short_citations(text: str) -> Iterator[Element]:
    document = ""
    for element in from_citations(text):
        if document and not element.lines and (lines := _LINES.fullmatch(element.document)):
            yield replace(element, document=document, lines=(int(lines[1]), int(lines[2] or lines[1])))
        else:
            document = element.document
            yield element


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A pipe ends a cell even inside a code span. One that `inline` has escaped needs no second escape."""
    lines = [" | ".join(re.sub(r"^\\\||\|", r"\\|", cell) for cell in row) for row in rows]
    return "\n".join(
        f"| {line} |" for line in [" | ".join(head), " | ".join("---" for _ in head), *lines]
    ) * bool(lines)


def cells(row: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", row)[1:-1]]


def folded(line: str) -> str:
    """Hides a list item or a heading in an HTML comment. A line that would end the comment early stays visible."""
    words = line.lstrip(" ")
    return line if "--" in words or "\n" in words else f"{line.removesuffix(words)}<!-- {words} -->"


def unfolded(file: PlanFile) -> PlanFile:
    return file._replace(text=_FOLDED.sub(r"\1\2", file.text))


def has_generated_ids(plan: Plan, element_ids: Iterable[str]) -> bool:
    return any(_place_of_generated(plan, id_) for id_ in element_ids)


def passages(plan: Plan, element_ids: Iterable[str]) -> str:
    """As a person would cite them: the design's own ids, and the lines of the rest, document by document."""
    named, lines = [], defaultdict(list)
    for id_ in element_ids:
        if place := _place_of_generated(plan, id_):
            lines[place[0]].append(place[1])
        else:
            named.append(atom(id_))
    spans = (f"{inline(name)}:{', '.join(map(line_range, _joined(found)))}" for name, found in lines.items())
    return "; ".join(filter(None, [", ".join(named), *spans]))


def _place_of_generated(plan: Plan, element_id: str) -> tuple[str, tuple[int, int]] | None:
    element = plan.elements_by_id.get(element_id)
    if element and element.document and element.lines and _GENERATED_ID.search(element_id):
        return element.document, element.lines
    return None


def _joined(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Merges line ranges that have at most a heading between them."""
    joined: list[tuple[int, int]] = []
    for first, last in sorted(spans):
        if joined and first - joined[-1][1] <= _LARGEST_GAP:
            joined[-1] = (joined[-1][0], max(last, joined[-1][1]))
        else:
            joined.append((first, last))
    return joined
