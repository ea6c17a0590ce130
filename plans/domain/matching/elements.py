"""Matches elements by what they say. An id alone proves nothing, since one insertion renumbers a list."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from plans.domain.design import Element
from plans.domain.matching.pairing import Pairing
from plans.domain.plan import Plan, Task
from plans.domain.touching import tasks_about
from plans.domain.words import subjects

_LIST_MARKER = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s+", re.MULTILINE)
_LABEL = re.compile(r"(?:[A-Z]+[-_]?)*\d[\w.]*$")
_CITATION = re.compile(r"[A-Za-z0-9]+(?:[-_.][A-Za-z0-9]+)*")
_LABEL_WITHIN = 40
_LEAST_LIKENESS = 0.6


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

    @cached_property
    def new_ids(self) -> Mapping[str, str]:
        """For each old element that is still there, its id now."""
        return {old.id: new.id for old, new in (*self.unchanged, *self.renumbered, *self.reworded)}

    @cached_property
    def moved_ids(self) -> Mapping[str, str]:
        """As `new_ids`, for those whose id is another now."""
        return {old: new for old, new in self.new_ids.items() if old != new}


def match_elements(old: Sequence[Element], new: Sequence[Element]) -> DesignChanges:
    if old == new:
        return DesignChanges(unchanged=tuple(Match(element, element) for element in old))
    before, after = {e.id: e for e in old}, {e.id: e for e in new}
    pairing = Pairing(before, after)
    pairing.by_sign(lambda e: (e.id, e.text, e.section))
    pairing.by_sign(lambda e: wording(e) and (wording(e), e.document, e.section))
    pairing.by_sign(lambda e: (wording(e), e.id))
    pairing.by_sign(wording)
    pairing.by_sign(lambda e: e.text)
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
    )


def affected_tasks(plan: Plan, changes: DesignChanges) -> tuple[Task, ...]:
    """The tasks of the old plan that cite, or are bound by, an element that was reworded or removed."""
    changed = {match.old.id for match in changes.reworded} | {element.id for element in changes.removed}
    return tasks_about(plan, changed)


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


def _nearness(old: Element, new: Element) -> float:
    same_place = old.document == new.document and old.section == new.section
    return 0.2 * (old.id == new.id) + 0.1 * same_place


def _says_the_same(match: Match, new_ids: Mapping[str, str]) -> bool:
    """A passage that cites a renumbered one by its new id has not changed."""
    if match.old.text == match.new.text or not match.old.text:
        return True
    old, new = wording(match.old), wording(match.new)
    return new in {old, with_citations(old, new_ids)}
