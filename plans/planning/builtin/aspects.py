"""Places what runs through a design: each passage goes to the work that it is most about, if there is one."""

from collections.abc import Sequence
from dataclasses import replace

from plans.domain.design import Element
from plans.planning.builtin.layers import Layer, layer_named
from plans.planning.builtin.matching import Index
from plans.planning.builtin.parts import parts_of, pieces
from plans.planning.builtin.topics import Role, Topic
from plans.planning.builtin.work import Work, index_of

_ABOUT = 0.25
_MEASURES = 0.36


def join_details(topics: Sequence[Topic], works: Sequence[Work]) -> list[Work]:
    """A section stays whole. One that is about no other work is a part itself."""
    index = index_of(works)
    left = [topic for topic in topics if not _joined(topic.name, topic.elements, index, _ABOUT)]
    return parts_of(replace(topic, role=Role.PART) for topic in left)


def join_aspects(topics: Sequence[Topic], works: Sequence[Work]) -> list[Work]:
    """What is left over is one job for each main section."""
    index = index_of(works)
    jobs: dict[Topic, Work] = {}
    for topic in topics:
        section = topic.down_to("errors", "quality", "outcome")
        for element in topic.elements:
            if not _joined(topic.name, [element], index, _MEASURES if element.own_id else _ABOUT):
                jobs.setdefault(section, Work.of(section, Layer.QUALITY, ())).elements.append(element)
    return [piece for job in jobs.values() for piece in pieces(job)]


def _joined(name: str, elements: Sequence[Element], index: Index[Work], least: float) -> bool:
    for work in index.like(name, *(element.text for element in elements), least=least)[:3]:
        if work.room >= len(elements) and _suits(layer_named(name), work):
            work.joined += elements
            return True
    return False


def _suits(named: Layer | None, work: Work) -> bool:
    """Types and tables have no behaviour, and the front end's concerns stay there."""
    if work.layer in {Layer.DATA, Layer.DOCS} or named is Layer.SCREEN:
        return named is work.layer
    return work.layer is not Layer.SCREEN or named is None
