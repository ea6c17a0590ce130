"""Turns the sections that describe something to build into work: one task for each part of the system."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from plans.domain.paths import paths_in
from plans.planning.builtin.code import types_in
from plans.planning.builtin.files import folder_in, mentions_in
from plans.planning.builtin.layers import Layer, layer_of
from plans.planning.builtin.prose import name_in
from plans.planning.builtin.topics import Topic
from plans.planning.builtin.vocabulary import words
from plans.planning.builtin.work import MOST_ELEMENTS, Work, in_parts

_SMALL = 450
"""Characters. A part with a shorter description shares a task with its neighbours."""
_MOST_NAMES = 3


def parts_of(topics: Iterable[Topic]) -> list[Work]:
    works = _without_repeats(map(_work, topics))
    return [piece for work in _with_neighbours(works) for piece in pieces(work)]


def pieces(work: Work) -> Iterator[Work]:
    """The work, and as many extensions of it as its passages need."""
    work.elements, *rest = in_parts(work.elements, MOST_ELEMENTS)
    yield work
    for elements in rest:
        yield Work(
            role=work.role,
            layer=work.layer,
            path=work.path,
            names=work.names,
            elements=elements,
            extends=work,
        )


def _work(topic: Topic) -> Work:
    heading = topic.path[-1] if topic.path else ""
    mentions = (
        mention for element in (*topic.elements, *topic.notes) for mention in mentions_in(element.text)
    )
    files = [*paths_in(heading), *(mention.path for mention in mentions if not mention.in_tree)]
    files = list(dict.fromkeys(files)) or folder_in(name_in(heading))
    work = Work.of(topic, layer_of(topic.path, topic.elements, files), topic.elements)
    work.files = files
    work.names = work.names or types_in(topic.elements)[:_MOST_NAMES]
    return work


def _without_repeats(works: Iterable[Work]) -> list[Work]:
    """A design often describes one thing twice: as a component, and again among the data models."""
    first: dict[object, Work] = {}
    for work in works:
        name = words("changed").sub("", " ".join(work.names))
        if work.layer is Layer.DATA:
            name = words("part").sub("", name)
        identity = "".join(filter(str.isalnum, name.casefold()))
        known = first.setdefault((identity, work.rank) if identity else work, work)
        if known is not work:
            _absorb(known, work)
    return list(first.values())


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
    if held.files or work.files:
        return held.files == work.files
    return work.layer is Layer.DATA and _size(work) < _SMALL and _size(held) < _SMALL * len(held.names)


def _size(work: Work) -> int:
    return sum(len(element.text) for element in work.elements)


def _absorb(work: Work, other: Work) -> None:
    work.elements += other.elements
    work.notes += other.notes
    work.files += [file for file in other.files if file not in work.files]
