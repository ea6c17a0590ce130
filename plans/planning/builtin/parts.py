"""Turns the sections that describe something to build into work: one task for each part of the system."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from plans.domain.checks.workability import MOST_ELEMENTS
from plans.domain.paths import paths_in
from plans.planning.builtin.code import resource_in
from plans.planning.builtin.files import folder_in, mentions_in
from plans.planning.builtin.layers import Layer, layer_of
from plans.planning.builtin.matching import Index, terms_of
from plans.planning.builtin.prose import bare, name_in, squeezed
from plans.planning.builtin.runs import in_parts, runs_of
from plans.planning.builtin.topics import Topic
from plans.planning.builtin.vocabulary import words
from plans.planning.builtin.work import Work

_SMALL = 1400
"""Characters. A type with a shorter description shares a task with its neighbours."""
_MOST_NAMES = 3


def parts_of(topics: Iterable[Topic]) -> list[Work]:
    works = _without_retellings(_without_repeats(work for topic in topics for work in _works(topic)))
    return [piece for work in _with_neighbours(works) for piece in pieces(work)]


def pieces(work: Work) -> Iterator[Work]:
    """The work, and as many extensions of it as its passages need."""
    work.elements, *rest = in_parts(work.elements, MOST_ELEMENTS)
    yield work
    for run in rest:
        yield replace(work, elements=run, joined=[], notes=[], files=[], after=[], extends=work)


def _works(topic: Topic) -> Iterator[Work]:
    heading = topic.path[-1] if topic.path else ""
    for run in [list(topic.elements)] if topic.is_one_thing else runs_of(topic.elements):
        mentions = (mention for element in (*run, *topic.notes) for mention in mentions_in(element.text))
        files = [*paths_in(heading), *(mention.path for mention in mentions if not mention.in_tree)]
        files = list(dict.fromkeys(files)) or folder_in(name_in(heading))
        work = Work.of(topic, layer_of(topic.path, run, files), run)
        work.files = files
        yield work


def _without_repeats(works: Iterable[Work]) -> list[Work]:
    """A design often names one thing twice: as a component, and again among the data models."""
    first: dict[object, Work] = {}
    for work in works:
        name = bare(" ".join(work.names))
        if work.layer is Layer.DATA:
            name = words("part").sub("", name)
        identity = squeezed(name)
        known = first.setdefault((identity, work.rank) if identity else work, work)
        if known is not work:
            _absorb(known, work)
    return list(first.values())


def _without_retellings(works: list[Work]) -> list[Work]:
    """Two documents may describe one part, each in its own words but with the same file or much the same name."""
    index = Index((work, " ".join(work.names), work.files) for work in works)
    kept: dict[Work, None] = {}
    for work in works:
        like = (other for other in index.like(*work.names, *work.files, least=0)[:4] if other in kept)
        if first := next((other for other in like if _retells(work, other)), None):
            _absorb(first, work)
        else:
            kept[work] = None
    return list(kept)


def _retells(work: Work, other: Work) -> bool:
    if work.elements[0].document == other.elements[0].document or len(work.elements) > other.room:
        return False
    if work.files and other.files:
        return work.files[0] in other.files and len({*work.files, *other.files}) <= len(other.files) + 1
    mine, theirs = terms_of(" ".join(work.names)), terms_of(" ".join(other.names))
    return len(mine & theirs) >= max(3, 0.6 * min(len(mine), len(theirs)))


def _with_neighbours(works: list[Work]) -> Iterator[Work]:
    for _, siblings in groupby(works, lambda work: (work.elements[0].document, work.path[:-1], work.layer)):
        held, *others = siblings
        for work in others:
            if _belong_together(held, work):
                held.names += work.names
                _absorb(held, work)
            else:
                yield held
                held = work
        yield held


def _belong_together(held: Work, work: Work) -> bool:
    if not (held.names and work.names) or len(held.names) >= _MOST_NAMES or len(work.elements) > held.room:
        return False
    if resource := resource_in(work.names[0]):
        return resource == resource_in(held.names[0])
    if held.files or work.files:
        return held.files == work.files
    are_small = _size(work) < _SMALL and _size(held) < _SMALL * len(held.names)
    leave_room = len(work.elements) <= held.room - MOST_ELEMENTS // 2
    return are_small and leave_room and work.layer is Layer.DATA and len(work.path) > 1


def _size(work: Work) -> int:
    return sum(len(element.text) for element in work.elements)


def _absorb(work: Work, other: Work) -> None:
    work.elements += other.elements
    work.notes += other.notes
    work.files += [file for file in other.files if file not in work.files]
