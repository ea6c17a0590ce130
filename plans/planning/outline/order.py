"""What each piece of work waits for, and the phases that the work falls into."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from plans.planning.outline.matching import SimilarityIndex
from plans.planning.outline.passages import (
    IDENTIFIER,
    bare_name,
    declared_in,
    labelled,
    parse_passage,
    routes_in,
)
from plans.planning.outline.sections import Layer, SectionRole, WorkItem, index_of, layer_named, names_a_part
from plans.planning.outline.vocabulary import says, says_only

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_A-Za-z]+")
_FOREIGN_KEY = re.compile(r"\b(?i:references|alter table) [\"`]?([\w.]+)")
_BUILDS_ON = 0.12
_FEWEST_TASKS = 4
"""A smaller stage is not worth its own round of tests and validation."""
_MOST_ENDS = 20
_STAGES = {
    Layer.DATA: "foundations",
    Layer.LOGIC: "logic",
    Layer.INTERFACE: "interfaces",
    Layer.SCREEN: "interfaces",
    Layer.QUALITY: "hardening",
    Layer.DOCS: "docs",
    Layer.ROLLOUT: "rollout",
}


def link(works: Sequence[WorkItem]) -> list[WorkItem]:
    """Fills in `after`, and returns the work in an order in which it can be done."""
    ordered = sorted(works, key=lambda work: work.rank)
    makers = _Makers(ordered)
    lower = {layer: index_of(work for work in ordered if work.layer is layer) for layer in list(Layer)[:3]}
    described = set()
    for work in ordered:
        # Prose uses the words of later headings in passing, so looking ahead takes the name of a real part.
        named = [
            other
            for other in makers.named_in(_uses(work))
            if other in described or (other is not work and other.rank <= work.rank and _is_code(other))
        ]
        described.add(work)
        named += [other for other in work.after if other in described and other is not work]
        work.after = list(dict.fromkeys([*named, *_beneath(work, named, lower)]))
    return _without_loops(ordered)


def phases_of(works: Sequence[WorkItem]) -> list[list[WorkItem]]:
    """As few phases as give a team sensible places to stop and check. `works` are as `link` returns them."""
    phases: list[list[WorkItem]] = []
    for _, together in groupby(
        works, lambda work: work.rank[:2] if work.rank[0] else (work.milestone, stage_of(work))
    ):
        run = list(together)
        is_short_end = run[-1] is works[-1] and len(run) < _FEWEST_TASKS - 1
        follows_short = phases and len(phases[-1]) < _FEWEST_TASKS and stage_of(phases[-1][0]) != "milestone"
        if phases and stage_of(run[0]) != "milestone" and (is_short_end or follows_short):
            phases[-1] += run
        else:
            phases.append(run)
    for phase in phases:
        for layer in (Layer.QUALITY, Layer.DOCS, Layer.ROLLOUT):
            built = ends(phase, below=layer)
            for work in phase:
                if work.layer is layer:
                    work.after = list(dict.fromkeys([*work.after, *built]))
    return phases


def ends(phase: Sequence[WorkItem], *, below: Layer) -> list[WorkItem]:
    """The items below a layer that no other item there waits for. Waiting for them is waiting for all."""
    works = [work for work in phase if work.layer < below]
    needed = {other for work in works for other in work.after}
    return [work for work in works if work not in needed][-_MOST_ENDS:]


def stage_of(work: WorkItem) -> str:
    return "milestone" if work.rank[1] > 1 else _STAGES[work.layer]


def _is_code(work: WorkItem) -> bool:
    return bool(work.files) or work.layer is Layer.DATA or any(map(names_a_part, work.names))


class _Makers:
    """Who makes each name, however it is spelt: "Offer Engine", `OfferEngine` or `offer_engines`."""

    def __init__(self, works: Sequence[WorkItem]) -> None:
        self._makers: dict[tuple[str, ...], WorkItem] = {}
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for work in works:  # A heading has the first claim, and then the lowest layer that declares the name.
            for name in map(bare_name, work.names if work.role is SectionRole.PART else ()):
                for spelling in (name, *IDENTIFIER.findall(name)[:1]):
                    if " " in spelling or not (says_only("facet", spelling) or layer_named(spelling)):
                        self._add(spelling, work)
        for work in works:
            types, functions = declared_in(work.elements)
            stored = types if work.layer is Layer.DATA else ()
            for name in (
                *stored,
                *filter(IDENTIFIER.fullmatch, types + functions),
                *routes_in(work.elements),
            ):
                self._add(name, work)

    def _add(self, name: str, work: WorkItem) -> None:
        if words := _words(name):
            self._makers.setdefault(words, work)
            self._lengths[words[0]].add(len(words))

    def named_in(self, text: str) -> Iterator[WorkItem]:
        words = _words(text)
        for at in [at for at, word in enumerate(words) if word in self._lengths]:
            for length in sorted(self._lengths[words[at]]):
                if maker := self._makers.get(words[at : at + length]):
                    yield maker


def _words(text: str) -> tuple[str, ...]:
    return tuple(f"{' '.join(_WORD.findall(text))} ".lower().replace("s ", " ").split())


def _uses(work: WorkItem) -> str:
    """The text to search for an item's dependencies.

    Lines that list the item's own users are left out. For data, only foreign keys and type names count.
    """
    if work.layer is Layer.DATA:
        text = "\n".join(element.text for element in work.elements)
        return "\n".join(
            [*_FOREIGN_KEY.findall(text), *(n for n in IDENTIFIER.findall(text) if n[0].isupper())]
        )
    lines = []
    for element in (*work.elements, *work.notes):
        passage = parse_passage(element.text)
        lines += [s.text for s in passage.statements if not says("used_by", labelled(s.text)[0], s.lead)]
        lines += [line for block in passage.blocks for line in block.lines]
    return "\n".join([*lines, *(element.text for element in work.joined)])


def _beneath(
    work: WorkItem, named: Sequence[WorkItem], lower: dict[Layer, SimilarityIndex[WorkItem]]
) -> list[WorkItem]:
    """The most similar item in the nearest lower layer, unless this item already names one there."""
    for layer in reversed(lower) if work.layer < Layer.QUALITY else ():
        if layer < work.layer:
            if any(other.layer is layer for other in named):
                break
            like = lower[layer].like(*work.names, *(e.text for e in work.covered), least=_BUILDS_ON)
            if found := [other for other in like if other.rank < work.rank]:
                return found[:1]
    return []


def _without_loops(works: Sequence[WorkItem]) -> list[WorkItem]:
    """Sorts items by dependency and breaks cycles. Of two that name each other, the one described first comes first."""
    done: dict[WorkItem, None] = {}
    seen: set[WorkItem] = set()
    position = {work: at for at, work in enumerate(works)}
    for work in works:
        work.after = [
            other for other in work.after if position[other] < position[work] or work not in other.after
        ]
    for start in works:
        trail = [] if start in seen else [(start, iter(start.after))]
        seen.add(start)
        while trail:
            work, others = trail[-1]
            if other := next((other for other in others if other not in seen), None):
                seen.add(other)
                trail.append((other, iter(other.after)))
            else:
                work.after = [other for other in work.after if other in done]
                done[trail.pop()[0]] = None
    return list(done)
