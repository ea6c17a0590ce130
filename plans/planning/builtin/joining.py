"""Gives each requirement to the work that serves it, and makes new work of those that nothing serves."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from plans.domain.checks.workability import MOST_ELEMENTS
from plans.domain.design import Element
from plans.planning.builtin.layers import Layer, layer_named, layer_of, layer_told
from plans.planning.builtin.matching import Index, ranked
from plans.planning.builtin.runs import in_parts, runs_of
from plans.planning.builtin.topics import Role, Topic
from plans.planning.builtin.vocabulary import says
from plans.planning.builtin.work import Work, index_of

_SERVES = 0.3
"""How alike a requirement and a part must be. A wrong link misleads more than a task of its own does."""
_LEAD = 1.2
_PULL = 1.4
"""How much better another part must fit a requirement, to draw it away from its feature."""
_MOST_REQUIREMENTS = 8

Cited = Mapping[str, Sequence[Work]]


def join_features(topics: Sequence[Topic], parts: Sequence[Work], cited: Cited) -> list[Work]:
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
        like = ranked(_scores(topic, index), _SERVES)
        if topic.is_one_thing and like and like[0].room >= len(topic.elements):
            _give(like[0], topic, topic.elements)
        else:
            for work in _own_work(topic, topic.elements):
                work.after = [other for other in like[:2] if other.rank <= work.rank]
                made.append(work)
    return made


def _scores(topic: Topic, index: Index[Work]) -> Mapping[Work, float]:
    whole = index.scores(*(element.text for element in (*topic.notes, *topic.elements)))
    return _blend(index.scores(topic.name), whole) if topic.name else whole


def _homes(topic: Topic, index: Index[Work], cited: Cited) -> Mapping[str, Work]:
    together = _scores(topic, index) if topic.is_one_thing else None
    scores = {element.id: _fits(topic, element, index, together) for element in topic.elements}
    named = {key: max(cited[key], key=scores[key].__getitem__) for key in scores if key in cited}
    alike = {key: like[0] for key in scores if (like := ranked(scores[key], _SERVES))}
    homes = alike | named
    if together is None:
        return homes
    # The requirements under one heading are one feature: a few neither leave it nor stay behind alone.
    if len(homes) * 2 <= len(scores):
        return dict.fromkeys(scores, leader) | named if (leader := _leader(scores)) else named
    usual = Counter(homes.values()).most_common(1)[0][0]
    leaving = {
        key: home
        for key, home in homes.items()
        if home.room and scores[key][home] > scores[key][usual] * _PULL
    }
    return dict.fromkeys(scores, usual) | leaving | named


def _leader(scores: Mapping[str, Mapping[Work, float]]) -> Work | None:
    """The part that fits a feature far better than any other does, though in other words."""
    means: dict[Work, float] = defaultdict(float)
    for fits in scores.values():
        for work, score in fits.items():
            means[work] += score / len(scores)
    like = ranked(means, 0)
    stands_out = len(like) > 1 and means[like[0]] >= max(_SERVES * 0.9, means[like[1]] * _LEAD)
    return like[0] if stands_out else None


def _fits(
    topic: Topic, element: Element, index: Index[Work], together: Mapping[Work, float] | None
) -> Mapping[Work, float]:
    alone, layer = index.scores(element.text), _layer(topic, element)
    blended = alone if together is None else _blend(alone, together)
    if layer_named(topic.name) is Layer.SCREEN:
        blended = {work: score for work, score in blended.items() if work.layer is Layer.SCREEN}
    return defaultdict(float, {work: score * _fit(layer, work.layer) for work, score in blended.items()})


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


def _give(home: Work, topic: Topic, elements: Sequence[Element]) -> list[Work]:
    if len(elements) <= home.room:
        home.joined += elements
        home.notes += topic.notes
        return []
    extensions = _own_work(topic, elements)
    for extension in extensions:
        extension.extend(home)
    return extensions


def _own_work(topic: Topic, elements: Sequence[Element]) -> list[Work]:
    if not topic.is_one_thing:
        return [Work.of(topic, _own_layer(topic, run), run) for run in runs_of(elements)]
    most = MOST_ELEMENTS if topic.role is Role.STORY else _MOST_REQUIREMENTS
    first, *rest = [Work.of(topic, _own_layer(topic, run), run) for run in in_parts(elements, most)]
    for work in rest:
        work.extend(first)
    return [first, *rest]


def _own_layer(topic: Topic, elements: Sequence[Element]) -> Layer:
    """Speed, safety and the like are qualities of features, and wait for them."""
    if says("quality", *topic.path[-2:]) or says("errors", topic.name):
        return Layer.QUALITY
    return layer_of(topic.path[-1:], elements)


def _blend(one: Mapping[Work, float], other: Mapping[Work, float]) -> Mapping[Work, float]:
    return {work: (one.get(work, 0) + other.get(work, 0)) / 2 for work in {**one, **other}}
