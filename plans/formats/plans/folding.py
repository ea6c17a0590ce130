"""Bookkeeping that an import needs and a reader does not. It goes in comments, which no Markdown viewer shows."""

import re
from collections import defaultdict
from collections.abc import Iterable

from plans.domain.design import GENERATED_ENDING
from plans.domain.markdown import inline
from plans.domain.plan import Plan
from plans.formats.plans.markdown_values import atom
from plans.formats.plans.reading import PlanText

_FOLDED = re.compile(r"^([ \t]*)<!-- ((?:- |## ).*) -->[ \t]*$", re.MULTILINE)
# By its shape, since an element that was read back from an export no longer says where its id came from.
_GENERATED_ID = re.compile(f"{GENERATED_ENDING}$")
_LARGEST_GAP = 4


def folded(line: str) -> str:
    """A list item or a heading. One that could end its comment early stays as it is."""
    words = line.lstrip(" ")
    return line if "--" in words or "\n" in words else f"{line.removesuffix(words)}<!-- {words} -->"


def unfolded(file: PlanText) -> PlanText:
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
    spans = (f"{inline(name)}:{', '.join(map(_span, _joined(found)))}" for name, found in lines.items())
    return "; ".join(filter(None, [", ".join(named), *spans]))


def _place_of_generated(plan: Plan, element_id: str) -> tuple[str, tuple[int, int]] | None:
    element = plan.elements_by_id.get(element_id)
    if element and element.document and element.lines and _GENERATED_ID.search(element_id):
        return element.document, element.lines
    return None


def _span(lines: tuple[int, int]) -> str:
    return "-".join(map(str, dict.fromkeys(lines)))


def _joined(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Passages with no more than a heading between them read as one."""
    joined: list[tuple[int, int]] = []
    for first, last in sorted(spans):
        if joined and first - joined[-1][1] <= _LARGEST_GAP:
            joined[-1] = (joined[-1][0], max(last, joined[-1][1]))
        else:
            joined.append((first, last))
    return joined
