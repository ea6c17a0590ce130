"""Gives each requirement to the work that serves it, and makes new work of those that nothing serves."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise

from plans.domain.design import Element
from plans.planning.builtin.files import mentions_in
from plans.planning.builtin.layers import Layer, layer_named, layer_of, layer_told
from plans.planning.builtin.matching import Index, ranked, terms_of
from plans.planning.builtin.topics import Role, Topic
from plans.planning.builtin.vocabulary import says
from plans.planning.builtin.work import MOST_ELEMENTS, Work, in_parts, index_of

# How alike a passage and a piece of work must be. A wrong link misleads more than a task of its own does.
_SERVES = 0.34
_RELATED = 0.22
_MOST_REQUIREMENTS = 8
_USUAL_RUN = 3


def join_features(
    topics: Sequence[Topic], parts: Sequence[Work], cited: Mapping[str, Sequence[Work]]
) -> list[Work]:
    """Returns the new work."""
    index = index_of(parts)
    made: list[Work] = []
    for topic in topics:
        homes = _homes(topic, index, cited)
        by_home = defaultdict(list)
        for element in topic.elements:
            by_home[homes.get(element.id)].append(element)
        for home, elements in by_home.items():
            made += _give(home, topic, elements) if home else _own_work(topic, elements)
    return made


def join_stories(topics: Sequence[Topic], works: Sequence[Work]) -> list[Work]:
    """A story stays whole, since its scenarios test one thing."""
    index = index_of(work for work in works if work.layer is not Layer.DATA)
    made: list[Work] = []
    for topic in topics:
        scores = _blend(index.scores(topic.name), index.scores(*_texts(topic.elements)))
        homes = [work for work in ranked(scores, _SERVES)[:1] if work.room >= len(topic.elements)]
        if homes:
            homes[0].joined += topic.elements
            homes[0].notes += topic.notes
        else:
            made += _own_work(topic, list(topic.elements))
    return made


def join_aspects(topics: Sequence[Topic], works: Sequence[Work]) -> list[Work]:
    """What runs through the design goes to the work that it is most about. The rest is one job for each section."""
    index = index_of(works)
    left: dict[tuple[Role, tuple[str, ...]], list[Element]] = defaultdict(list)
    for topic in topics:
        for element in topic.elements:
            least = _SERVES if element.own_id else _RELATED
            like = index.like(topic.name, element.text, least=0 if _lists_files(element) else least)
            if home := next((work for work in like[:3] if work.room and _suits(element, work)), None):
                home.joined.append(element)
            else:
                left[topic.role, topic.path[:1]].append(element)
    return [
        Work.of(Topic(role, path, ()), Layer.QUALITY, run)
        for (role, path), elements in left.items()
        for run in in_parts(elements, MOST_ELEMENTS)
    ]


def _lists_files(element: Element) -> bool:
    """Such a passage has been shared out file by file, and is no job of its own."""
    return len(mentions_in(element.text)) > 1


def _suits(element: Element, work: Work) -> bool:
    """Types and tables have no behaviour, and the front end's concerns stay there."""
    named = layer_named(element.section[-1]) if element.section else None
    if work.layer in {Layer.DATA, Layer.SCREEN}:
        return named is work.layer or (named is None and work.layer is Layer.SCREEN)
    return named is not Layer.SCREEN


def _homes(topic: Topic, index: Index[Work], cited: Mapping[str, Sequence[Work]]) -> Mapping[str, Work]:
    together = _blend(index.scores(topic.name), index.scores(*_texts((*topic.notes, *topic.elements))))
    homes = {}
    for element in topic.elements:
        alone = index.scores(element.text)
        layer = _layer(topic, element)
        blended = _blend(alone, together) if topic.name else alone
        scores = {work: score * _fit(layer, work.layer) for work, score in blended.items()}
        if named := cited.get(element.id):
            homes[element.id] = max(named, key=lambda work: scores.get(work, 0))
        elif best := ranked(scores, _SERVES):
            homes[element.id] = best[0]
    if not topic.name:
        return homes
    # The requirements under one heading are one feature: a few neither leave it nor stay behind alone.
    if len(homes) * 2 <= len(topic.elements):
        return {element_id: home for element_id, home in homes.items() if element_id in cited}
    usual = Counter(homes.values()).most_common(1)[0][0]
    return {element.id: homes.get(element.id, usual) for element in topic.elements}


def _layer(topic: Topic, element: Element) -> Layer:
    named = layer_named(topic.name)
    if named is Layer.SCREEN or named is Layer.DOCS:
        return named
    told = layer_told(element)
    return (
        Layer.DATA if told is Layer.LOGIC and named is Layer.DATA and says("stores", element.text) else told
    )


def _fit(wanted: Layer, offered: Layer) -> float:
    """How well a part of one layer can serve a requirement of another."""
    if wanted is offered:
        return 1.2
    if {wanted, offered} & {Layer.DATA, Layer.DOCS}:
        return 0.4
    return 1.0 if offered is Layer.INTERFACE and wanted is Layer.LOGIC else 0.7


def _give(home: Work, topic: Topic, elements: list[Element]) -> list[Work]:
    if len(elements) <= home.room:
        home.joined += elements
        home.notes += topic.notes
        return []
    extensions = _own_work(topic, elements)
    for extension in extensions:
        extension.extends, extension.layer = home, home.layer
    return extensions


def _own_work(topic: Topic, elements: list[Element]) -> list[Work]:
    if topic.role is Role.STORY:
        runs = in_parts(elements, MOST_ELEMENTS)
    else:
        runs = in_parts(elements, _MOST_REQUIREMENTS) if topic.name else list(_runs(elements))
    works = [Work.of(topic, layer_of(topic.path[-1:], run), run) for run in runs]
    for work in works[1:] if topic.name else ():
        work.extends, work.layer = works[0], works[0].layer
    return works


def _runs(elements: list[Element]) -> Iterator[list[Element]]:
    """Cuts a list with no headings where neighbours have least in common, so an edit moves only nearby cuts."""
    ties = [_overlap(one, other) for one, other in pairwise(elements)]
    cuts = [0]
    for at, tie in enumerate(ties):
        nearby = ties[max(at - 1, 0) : at + 2]
        cuts.append(
            cuts[-1]
            + (
                len(ties) >= _USUAL_RUN
                and tie == min(nearby) < max(nearby)
                and nearby.index(tie) == min(at, 1)
            )
        )
    for _, run in groupby(zip(cuts, elements, strict=True), key=lambda pair: pair[0]):
        yield from in_parts([element for _, element in run], _USUAL_RUN + 1)


def _overlap(one: Element, other: Element) -> float:
    mine, theirs = terms_of(one.text), terms_of(other.text)
    return len(mine & theirs) / max(len(mine | theirs), 1)


def _blend(one: Mapping[Work, float], other: Mapping[Work, float]) -> Mapping[Work, float]:
    return {work: (one.get(work, 0) + other.get(work, 0)) / 2 for work in {**one, **other}}


def _texts(elements: Sequence[Element]) -> list[str]:
    return [element.text for element in elements]
