"""Labelled values as Markdown lists, and citations that name their document once. Both can be read back."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from plans.domain.design import Element
from plans.domain.plan import Plan
from plans.formats.plans.checklist import has_boxes
from plans.formats.plans.markdown_values import atom, cited, from_citations

PLURALS = {
    "Edge case": "Edge cases",
    "Test": "Tests",
    "Gate": "Gates",
    "Exit criterion": "Exit criteria",
}
_LINES = re.compile(r"L([0-9]{1,9})(?:-([0-9]{1,9}))?")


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
            said.append(f"{atom(id_)} (L{'-'.join(map(str, dict.fromkeys(element.lines)))})")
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
