"""Follows an element that a newer design holds as several. The parts take its links and its class."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from plans.domain.design import Element
from plans.domain.edits.relabelling import once
from plans.domain.plan import Plan

Splits = Mapping[str, Sequence[Element]]
"""The parts of each old element, by its id. Words that no new element holds are a last part with the old id."""

LIST_MARKER = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s+", re.MULTILINE)
_BREAK = re.compile(r"\n|[.!?][\"'”’)*_]{0,3}(?:\s|$)|[。！？]")
_MOST_HOLDERS = 50


def find_splits(old: Collection[Element], new: Collection[Element]) -> Splits:
    """Among elements that have no equal on the other side. A part says nothing that its whole did not."""
    wholes = {element.id: element for element in old if element.lines and not element.own_id}
    said = {id_: _sentences(whole) for id_, whole in wholes.items()}
    holders = defaultdict(list)
    for id_, sentences in said.items():
        for sentence in sentences:
            holders[wholes[id_].document, sentence].append(id_)
    parts: dict[str, list[Element]] = defaultdict(list)
    taken: dict[str, set[str]] = defaultdict(set)
    for element in new:
        own = set() if element.own_id else set(_sentences(element))
        rivals = min((holders.get((element.document, each), []) for each in own), key=len, default=[])
        fits = [id_ for id_ in rivals[:_MOST_HOLDERS] if own <= said[id_].keys()]
        if fits:
            best = min(fits, key=lambda id_: (wholes[id_].section != element.section, own <= taken[id_]))
            parts[best].append(element)
            taken[best] |= own
    beside = Counter((element.document, element.section) for element in new)
    splits = {}
    for id_, found in parts.items():
        whole = wholes[id_]
        # With one part, a passage was only shortened, unless it is a list whose other items were reworded.
        is_list = len(LIST_MARKER.findall(whole.text)) > len(LIST_MARKER.findall(found[0].text)) == 1
        if len(found) > 1 or (is_list and beside[whole.document, whole.section] > 1):
            rest = "\n".join(sentence for sentence in said[id_] if sentence not in taken[id_])
            pieces = [replace(whole, id=part.id, text=part.text, lines=part.lines) for part in found]
            splits[id_] = [*pieces, replace(whole, text=rest)] if rest else pieces
    return splits


def _sentences(element: Element) -> dict[str, None]:
    pieces = _BREAK.split(LIST_MARKER.sub("", element.text))
    return dict.fromkeys(" ".join(piece.split()) for piece in pieces if piece.strip())


def with_splits(plan: Plan, splits: Splits) -> Plan:
    """The same plan, with the parts wherever it had the whole."""
    if not splits:
        return plan

    def cited(*ids: str) -> tuple[str, ...]:
        return once(new for id_ in ids for new in ([part.id for part in splits.get(id_, ())] or [id_]))

    def parts(element: Element) -> list[Element]:
        element = replace(element, same_as=element.same_as and cited(element.same_as)[0])
        found = splits.get(element.id, [element])
        return [replace(element, id=part.id, text=part.text, lines=part.lines) for part in found]

    return replace(
        plan,
        elements=tuple(part for element in plan.elements for part in parts(element)),
        tasks=tuple(replace(t, covers=cited(*t.covers), references=cited(*t.references)) for t in plan.tasks),
        questions=tuple(replace(each, elements=cited(*each.elements)) for each in plan.questions),
        objections=tuple(replace(each, elements=cited(*each.elements)) for each in plan.objections),
        waivers=tuple(replace(each, subject=id_) for each in plan.waivers for id_ in cited(each.subject)),
    )
