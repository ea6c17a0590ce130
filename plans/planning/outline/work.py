"""A section of the design on its way to becoming a task, and the layer that it belongs to."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from functools import lru_cache

from plans.domain.checks.workability import MOST_ELEMENTS
from plans.domain.design import Element, Kind
from plans.planning.outline.code import declared_in, resource_in
from plans.planning.outline.matching import Index
from plans.planning.outline.prose import name_in
from plans.planning.outline.vocabulary import says, words


class Role(Enum):
    PART = auto()
    """Something to build: a service, a table, a page, a section of a proposal."""
    FEATURE = auto()
    """Requirements or scenarios with ids of their own."""
    DETAIL = auto()
    """More about something that another section may already build, such as a flow."""
    ASPECT = auto()
    """What runs through many parts: errors, security, measures of success."""
    SURVEY = auto()
    """A view of the whole, such as the architecture. Every task keeps to it, and none builds it."""
    ROLLOUT = auto()
    TESTS = auto()


class Layer(IntEnum):
    """Lower layers are built first."""

    DATA = 1
    LOGIC = 2
    INTERFACE = 3
    SCREEN = 4
    QUALITY = 5
    DOCS = 6
    ROLLOUT = 7


_NAMED = {layer.name.lower(): layer for layer in Layer if layer not in {Layer.QUALITY, Layer.ROLLOUT}}
_BY_KIND = {Kind.TABLE: Layer.DATA, Kind.CONFIG: Layer.DATA, Kind.ENDPOINT: Layer.INTERFACE}
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


@dataclass(eq=False, kw_only=True)
class Work:
    role: Role
    path: tuple[str, ...]
    """The headings above it."""
    names: list[str]
    """What the design calls it. There are several where sections were merged, and none under a vague heading."""
    elements: list[Element]
    joined: list[Element] = field(default_factory=list)
    """The elements of other sections that it serves."""
    notes: list[Element] = field(default_factory=list)
    """The examples and the rationale that stand beside it."""
    layer: Layer = Layer.LOGIC
    milestone: int = 1
    """The number of the design's own phase that it stands in."""
    files: list[str] = field(default_factory=list)
    guessed: bool = False
    """Whether its files were matched by their subject, and not given by the design."""
    after: list["Work"] = field(default_factory=list)

    @property
    def key(self) -> str:
        return f"for {self.elements[0].id}"

    @property
    def covered(self) -> list[Element]:
        return [*self.elements, *self.joined]

    @property
    def rank(self) -> tuple[bool, int, Layer]:
        """Where it falls in the build. A design's own numbered phases count before layers do."""
        is_finishing = self.layer >= Layer.QUALITY
        return is_finishing, 1 if is_finishing else self.milestone, self.layer

    def takes(self, elements: list[Element], notes: list[Element]) -> bool:
        """Serves these too, if it has room. A file is written by one task, however much that has to do."""
        if not self.files and len(self.covered) + len(elements) > MOST_ELEMENTS:
            return False
        self.joined += elements
        self.notes += notes
        return True

    def absorb(self, other: "Work") -> None:
        self.elements += other.elements
        self.joined += other.joined
        self.notes += other.notes
        self.files += [file for file in other.files if file not in self.files]
        self.guessed |= other.guessed


def index_of(works: Iterable[Work]) -> Index[Work]:
    return Index(
        (work, " ".join(work.names), [*work.files, *(element.text for element in work.covered)])
        for work in works
    )


def layer_of(work: Work) -> Layer:
    """Goes by the name, then the files, then the headings above, then what the passages say."""
    if work.role is Role.ROLLOUT:
        return Layer.ROLLOUT
    names = [name_in(heading) for heading in reversed(work.path)]
    if work.role is Role.ASPECT or (work.role is Role.FEATURE and says("aspect", *names[:2])):
        return Layer.QUALITY
    found = [layer for text in (*names[:1], *work.files[:1], *names[1:]) if (layer := layer_named(text))]
    if not found:
        declared = declared_in(work.elements)
        if declared.types and not declared.functions and not says("part", *names[:1]):
            return Layer.DATA
        return Counter(map(_layer_told, work.elements)).most_common(1)[0][0]
    # A store, a client or a provider of the front end is built with it, and only its types come first.
    is_front = found[0] is not Layer.DATA and (Layer.SCREEN in found or says("front_end", *work.files[:1]))
    is_grid = "".join(names[:1]).endswith("Table") and {*map(_layer_told, work.elements)} == {Layer.SCREEN}
    return Layer.SCREEN if is_front or is_grid else found[0]


@lru_cache(maxsize=32_768)
def layer_named(name: str) -> Layer | None:
    """The last telling word decides, since it is the head of the phrase: a "model picker" is no model."""
    if resource_in(name):
        return Layer.INTERFACE
    spaced = _HUMP.sub(" ", name)
    found = [(match.end(), layer) for word, layer in _NAMED.items() for match in words(word).finditer(spaced)]
    if not found or says("finite", name):
        return None
    end, layer = max(found)
    is_qualifier = layer is Layer.DATA and re.match(r" [A-Za-z]", words("changed").sub("", spaced[end:]))
    return None if is_qualifier and not says("facet", spaced[end:]) else layer


def _layer_told(element: Element) -> Layer:
    if element.kind in _BY_KIND:
        return _BY_KIND[element.kind]
    # One such word settles a requirement, but a longer passage may use one in passing.
    least = 1 if element.own_id else 1 + len(element.text) // 60
    return Layer.SCREEN if len(words("shows").findall(element.text)) >= least else Layer.LOGIC
