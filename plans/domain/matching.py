"""Matches the elements of a new version of a design with those of the old version, and relinks a plan to them.

Elements are matched by their text. An id alone proves nothing, because one insertion renumbers a list. When the
new version has cut an element into several, the parts inherit its links and its kind.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import NamedTuple

from plans.domain.coverage import tasks_about
from plans.domain.design import Element, Kind
from plans.domain.edits.relabelling import once, with_element_ids, without_elements
from plans.domain.edits.state import finished_ids
from plans.domain.pairing import Pairing
from plans.domain.plan import Plan, Task
from plans.text.words import subjects

_LABEL = re.compile(r"(?:[A-Z]+[-_]?)*\d[\w.]*$")
_CITATION = re.compile(r"[A-Za-z0-9]+(?:[-_.][A-Za-z0-9]+)*")
_LABEL_WITHIN = 40
_LEAST_LIKENESS = 0.6

_WITHDRAWN = re.compile(r"-withdrawn(?:-\d+)?$")

Splits = Mapping[str, Sequence[Element]]
"""The parts of each old element, by its id. Words that no new element holds are a last part with the old id."""

_LIST_MARKER = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s+", re.MULTILINE)
_BREAK = re.compile(r"\n|[.!?][\"'”’)*_]{0,3}(?:\s|$)|[。！？]")
_MOST_HOLDERS = 50


class Match(NamedTuple):
    old: Element
    new: Element


@dataclass(frozen=True, kw_only=True)
class DesignChanges:
    unchanged: tuple[Match, ...] = ()
    """The same words under the same id, wherever they now stand."""
    renumbered: tuple[Match, ...] = ()
    """The same words under another id."""
    reworded: tuple[Match, ...] = ()
    added: tuple[Element, ...] = ()
    removed: tuple[Element, ...] = ()
    splits: Splits = field(default_factory=dict)
    """The old elements that are now several. In the other fields their parts stand for them."""

    @cached_property
    def new_ids(self) -> Mapping[str, str]:
        """For each old element that is still there, its id now."""
        return {old.id: new.id for old, new in (*self.unchanged, *self.renumbered, *self.reworded)}

    @cached_property
    def moved_ids(self) -> Mapping[str, str]:
        """As `new_ids`, for those whose id is another now."""
        return {old: new for old, new in self.new_ids.items() if old != new}


def match_elements(old: Sequence[Element], new: Sequence[Element]) -> DesignChanges:
    """Compares two versions of a design: which elements are unchanged, renumbered, reworded, added or removed."""
    if old == new:
        return DesignChanges(unchanged=tuple(Match(element, element) for element in old))
    before, after = {e.id: e for e in old}, {e.id: e for e in new}
    pairing = Pairing(before, after)
    pairing.by_sign(lambda e: (e.id, e.text, e.section))
    pairing.by_sign(lambda e: wording(e) and (wording(e), e.document, e.section))
    pairing.by_sign(lambda e: (wording(e), e.id))
    pairing.by_sign(wording)
    pairing.by_sign(lambda e: e.text)
    splits = _find_splits(pairing.old.values(), [e for e in pairing.new.values() if e.id not in before])
    if splits:
        before = {part.id: part for e in old for part in splits.get(e.id, [e])}
        pairing.old = {id_: e for id_, e in before.items() if id_ not in pairing.pairs}
        pairing.take((part.id, part.id) for id_, parts in splits.items() for part in parts if part.id != id_)
    pairing.by_likeness(lambda e: subjects(wording(e)), _LEAST_LIKENESS, _nearness)
    # A plan from elsewhere may know an element by its id alone.
    pairing.take((id_, id_) for id_ in before if id_ in after and not (before[id_].text and after[id_].text))
    matches = [Match(e, after[pairing.pairs[e.id]]) for e in before.values() if e.id in pairing.pairs]
    same = {match.old.id for match in matches if _says_the_same(match, pairing.pairs)}
    return DesignChanges(
        unchanged=tuple(m for m in matches if m.old.id in same and m.old.id == m.new.id),
        renumbered=tuple(m for m in matches if m.old.id in same and m.old.id != m.new.id),
        reworded=tuple(m for m in matches if m.old.id not in same),
        added=tuple(pairing.new.values()),
        removed=tuple(pairing.old.values()),
        splits=splits,
    )


def as_planned(old: Sequence[Element], new: Sequence[Element]) -> tuple[Element, ...]:
    """The new elements, with splits undone in documents that have not changed.

    A newer Planner may cut a passage into more elements than an older one did. That alone must not change a plan.
    """
    changes = match_elements(old, new)
    if not changes.splits:
        return tuple(new)
    before = {element.id: element for element in old}
    moved = (m.new for m in (*changes.unchanged, *changes.renumbered) if _place(m.old) != _place(m.new))
    edited = (*changes.added, *changes.removed, *(match.new for match in changes.reworded), *moved)
    changed = {element.document for element in edited if not is_withdrawn(element)}
    for id_, parts in changes.splits.items():
        lines = [line for part in parts for line in part.lines or ()]
        if before[id_].lines != (min(lines), max(lines)):
            changed.add(before[id_].document)
    taken = {element.id for element in new}
    wholes = {
        part.id: before[id_]
        for id_, parts in changes.splits.items()
        if before[id_].document not in changed and id_ not in taken
        for part in parts
    }
    kept = once(wholes.get(element.id, element) for element in new)
    return tuple(replace(e, same_as=wholes[e.same_as].id) if e.same_as in wholes else e for e in kept)


def affected_tasks(plan: Plan, changes: DesignChanges) -> tuple[Task, ...]:
    """The tasks of the old plan that cite, or are bound by, an element that was reworded or removed."""
    changed = {match.old.id for match in changes.reworded} | {element.id for element in changes.removed}
    return tasks_about(with_splits(plan, changes.splits), changed)


def wording(element: Element) -> str:
    """The text without what renumbering or rewrapping would change."""
    text = _LIST_MARKER.sub("", element.text)
    if element.own_id and (label := _LABEL.search(element.id)):
        own = re.search(rf"(?<![\w.]){re.escape(label[0])}(?!\w|\.\d)", text)
        if own and own.start() < _LABEL_WITHIN:
            text = text[: own.start()] + text[own.end() :].lstrip("*_`:.)]|-–— ")
    return " ".join(text.replace("**", "").split()).lstrip("_`[(| ")


def with_citations(text: str, new_ids: Mapping[str, str]) -> str:
    """The text, with the new id for each old one that it names."""
    return _CITATION.sub(lambda word: new_ids.get(word[0], word[0]), text) if new_ids else text


def is_withdrawn(element: Element) -> bool:
    """Whether it has left the design, and stays in the plan only because a done task cites it."""
    return element.lines is None and not element.needs_work and bool(_WITHDRAWN.search(element.id))


def onto_design(plan: Plan, elements: Sequence[Element], changes: DesignChanges) -> Plan:
    """Gives a plan's elements their ids in the new design. An element that was removed is marked as withdrawn."""
    plan, new_ids = with_splits(plan, changes.splits), dict(changes.new_ids)
    taken = {element.id for element in elements}
    for element in sorted(changes.removed, key=lambda element: not is_withdrawn(element)):
        names = (f"{element.id}-withdrawn{f'-{n}' if n > 1 else ''}" for n in count(1))
        keeps_its_id = is_withdrawn(element) and element.id not in taken
        new_ids[element.id] = element.id if keeps_its_id else next(n for n in names if n not in taken)
        taken.add(new_ids[element.id])
    dropped = {element.id for element in changes.removed}
    marked = tuple(_withdrawn(e) if e.id in dropped else e for e in plan.elements)
    return with_element_ids(replace(plan, elements=marked), new_ids)


def without_dropped(plan: Plan) -> Plan:
    """Unlinks withdrawn elements from all but done tasks, and deletes those that no task cites any more."""
    withdrawn = {element.id for element in plan.elements if is_withdrawn(element)}
    if not withdrawn:
        return plan
    finished = finished_ids(plan)
    cited = {id_ for task in plan.tasks if task.id in finished for id_ in task.covers + task.references}
    unlinked = without_elements(plan, withdrawn, sparing=finished)
    gone = withdrawn - cited
    return replace(unlinked, elements=tuple(e for e in unlinked.elements if e.id not in gone))


def with_splits(plan: Plan, splits: Splits) -> Plan:
    """Replaces each split element with its parts, everywhere that the plan refers to it."""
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


def _place(element: Element) -> tuple[object, ...]:
    return element.document, element.lines, element.section


def _nearness(old: Element, new: Element) -> float:
    same_place = old.document == new.document and old.section == new.section
    return 0.2 * (old.id == new.id) + 0.1 * same_place


def _says_the_same(match: Match, new_ids: Mapping[str, str]) -> bool:
    """A passage that cites a renumbered one by its new id has not changed."""
    if match.old.text == match.new.text or not match.old.text:
        return True
    old, new = wording(match.old), wording(match.new)
    return new in {old, with_citations(old, new_ids)}


def _withdrawn(element: Element) -> Element:
    return replace(
        element, kind=Kind.CONTEXT, needs_work=False, lines=None, own_id=False, same_as=None, applies_to=()
    )


def _find_splits(old: Collection[Element], new: Collection[Element]) -> Splits:
    """Finds old elements whose sentences now appear in several new ones. Both lists hold only unmatched elements."""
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
        is_list = len(_LIST_MARKER.findall(whole.text)) > len(_LIST_MARKER.findall(found[0].text)) == 1
        if len(found) > 1 or (is_list and beside[whole.document, whole.section] > 1):
            rest = "\n".join(sentence for sentence in said[id_] if sentence not in taken[id_])
            pieces = [replace(whole, id=part.id, text=part.text, lines=part.lines) for part in found]
            splits[id_] = [*pieces, replace(whole, text=rest)] if rest else pieces
    return splits


def _sentences(element: Element) -> dict[str, None]:
    pieces = _BREAK.split(_LIST_MARKER.sub("", element.text))
    return dict.fromkeys(" ".join(piece.split()) for piece in pieces if piece.strip())
