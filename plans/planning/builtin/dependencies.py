"""What each piece of work waits for: the things that it names, and the layer beneath it."""

from collections.abc import Iterator, Mapping, Sequence

from plans.planning.builtin.code import IDENTIFIER, functions_in, routes_in, types_in
from plans.planning.builtin.layers import Layer
from plans.planning.builtin.matching import Index
from plans.planning.builtin.prose import labelled, read
from plans.planning.builtin.topics import Role, names_a_part
from plans.planning.builtin.vocabulary import says, words
from plans.planning.builtin.work import Work, index_of

_BUILDS_ON = 0.25
_LONGEST_NAME = 4


def link(works: Sequence[Work]) -> list[Work]:
    """Fills in `after`, and returns the work in an order in which it can be done."""
    ordered = sorted(works, key=lambda work: work.rank)
    makers = _makers(ordered)
    index = index_of(ordered)
    for work in ordered:
        named = [makers[name] for name in _names_used(work) if name in makers]
        earlier = [other for other in named if other is not work and other.rank <= work.rank]
        if work.extends:
            earlier.insert(0, work.extends)
        if not any(other.rank < work.rank for other in earlier) and not work.extends:
            earlier += _beneath(work, index)
        work.after = list(dict.fromkeys(earlier))
    return _without_loops(ordered)


def _makers(works: Sequence[Work]) -> Mapping[str, Work]:
    """Who makes each name. A heading has the first claim, and then the lowest layer that declares it."""
    makers: dict[str, Work] = {}
    for work in works:
        for name in work.names if work.role is Role.PART else ():
            if names_a_part(name):
                short = words("changed").sub("", name)
                for spelling in (short, *IDENTIFIER.findall(short)[:1]):
                    makers.setdefault(_identity(spelling.split()), work)
    for work in works:
        declared = [*types_in(work.elements), *functions_in(work.elements)]
        for name in (*filter(IDENTIFIER.fullmatch, declared), *routes_in(work.elements)):
            makers.setdefault(_identity(name.split()), work)
    return makers


def _names_used(work: Work) -> Iterator[str]:
    """Every name that its passages may hold, but for those of its own users and those that it declares."""
    own = set(types_in(work.elements))
    for element in work.covered:
        yield from (_identity(route.split()) for route in routes_in([element]))
        passage = read(element.text)
        prose = [s.text for s in passage.statements if not says("used_by", labelled(s.text)[0], s.lead)]
        text = "\n".join([*prose, *(line for block in passage.blocks for line in block.lines)])
        yield from (_identity([name]) for name in IDENTIFIER.findall(text) if name not in own)
        yield from (run for statement in prose for run in _capitalised_runs(statement.split()))


def _capitalised_runs(tokens: list[str]) -> Iterator[str]:
    for at, token in enumerate(tokens):
        if token[0].isupper():
            yield from (_identity(tokens[at : at + length]) for length in range(2, _LONGEST_NAME + 1))


def _identity(tokens: Sequence[str]) -> str:
    return "".join(filter(str.isalnum, "".join(tokens).casefold()))


def _beneath(work: Work, index: Index[Work]) -> list[Work]:
    """The most alike work of an earlier layer."""
    like = index.like(*work.names, *(element.text for element in work.covered), least=_BUILDS_ON)
    return [other for other in like if other.rank < work.rank and other.layer < Layer.QUALITY][:1]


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
