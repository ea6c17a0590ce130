"""What each piece of work waits for: the things that it names, and the layer beneath it."""

import re
from collections.abc import Iterator, Mapping, Sequence

from plans.planning.builtin.code import (
    IDENTIFIER,
    entities_in,
    functions_in,
    routes_in,
    tables_in,
    tables_used_in,
    types_in,
)
from plans.planning.builtin.layers import Layer, layer_named
from plans.planning.builtin.matching import Index
from plans.planning.builtin.prose import bare, labelled, read
from plans.planning.builtin.topics import Role
from plans.planning.builtin.vocabulary import only, says
from plans.planning.builtin.work import Work, index_of

_WORD = re.compile(r"[a-z0-9]+|[^\W_a-z0-9]+")
_RESTS_ON = {
    Layer.LOGIC: (Layer.DATA,),
    Layer.INTERFACE: (Layer.LOGIC, Layer.DATA),
    Layer.SCREEN: (Layer.INTERFACE, Layer.LOGIC, Layer.DATA),
}
_BUILDS_ON = 0.12
_LONGEST_NAME = 4


def link(works: Sequence[Work]) -> list[Work]:
    """Fills in `after`, and returns the work in an order in which it can be done."""
    ordered = sorted(works, key=lambda work: work.rank)
    makers = _makers(ordered)
    index = index_of(ordered)
    stores = _stores(ordered)
    for work in ordered:
        used = list(_names_used(work))
        named = [makers[name] for name in used if name in makers]
        earlier = [*work.after, *(other for other in named if other is not work and other.rank <= work.rank)]
        earlier += [work.extends] if work.extends else _beneath(work, earlier, index)
        # Code that speaks of "notes" needs that table, but another table does only by a foreign key.
        tables = map(_identity, tables_used_in(work.elements)) if work.layer is Layer.DATA else used
        stored = (stores[name] for name in tables if name in stores)
        earlier += [other for other in stored if other is not work and other.rank <= work.rank]
        work.after = list(dict.fromkeys(earlier))
    return _without_loops(ordered)


def _makers(works: Sequence[Work]) -> Mapping[str, Work]:
    """Who makes each name. A heading has the first claim, and then the lowest layer that declares it."""
    makers: dict[str, Work] = {}
    for work in works:
        for name in work.names if work.role is Role.PART else ():
            short = bare(name)
            for spelling in (short, *IDENTIFIER.findall(short)[:1]):
                if " " in spelling or not (only("facet", spelling) or layer_named(spelling)):
                    makers.setdefault(_identity(spelling), work)
    for work in works:
        declared = [*types_in(work.elements), *functions_in(work.elements)]
        for name in (*filter(IDENTIFIER.fullmatch, declared), *routes_in(work.elements)):
            makers.setdefault(_identity(name), work)
    return makers


def _stores(works: Sequence[Work]) -> Mapping[str, Work]:
    """Who first defines each table and entity."""
    return {
        _identity(name): work
        for work in reversed(works)
        for name in (*tables_in(work.elements), *entities_in(work.elements))
    }


def _names_used(work: Work) -> Iterator[str]:
    """Every name that its passages may hold, but for those of its own users and those that it declares."""
    own = set(types_in(work.elements))
    required = (element for element in work.joined if element.own_id)
    for element in (*work.elements, *work.notes, *required):
        yield from map(_identity, routes_in([element]))
        passage = read(element.text)
        prose = [s.text for s in passage.statements if not says("used_by", labelled(s.text)[0], s.lead)]
        text = "\n".join([*prose, *(line for block in passage.blocks for line in block.lines)])
        yield from (_identity(name) for name in IDENTIFIER.findall(text) if name not in own)
        yield from (run for statement in prose for run in _word_runs(statement))


def _word_runs(text: str) -> Iterator[str]:
    tokens = _WORD.findall(text.casefold())
    for length in range(1, _LONGEST_NAME + 1):
        yield from (
            "".join(tokens[at : at + length]).removesuffix("s") for at in range(len(tokens) - length + 1)
        )


def _identity(name: str) -> str:
    return "".join(_WORD.findall(name.casefold())).removesuffix("s")


def _beneath(work: Work, named: Sequence[Work], index: Index[Work]) -> list[Work]:
    """The most alike work in the nearest layer below that has any, unless it names some there."""
    like = index.like(*work.names, *(element.text for element in work.covered), least=_BUILDS_ON)
    if work.layer in {Layer.QUALITY, Layer.DOCS}:
        return [other for other in like if Layer.DATA < other.layer < Layer.QUALITY][:2]
    for layer in _RESTS_ON.get(work.layer, ()):
        if any(other.layer is layer for other in named):
            break
        if found := [other for other in like if other.layer is layer and other.rank < work.rank]:
            return found[:1]
    return []


def _without_loops(works: Sequence[Work]) -> list[Work]:
    """Depth first. Of two parts that name each other, the one that is described first is built first."""
    done: dict[Work, None] = {}
    seen: set[Work] = set()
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
