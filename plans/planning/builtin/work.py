"""A task in the making."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from plans.domain.checks.workability import MOST_ELEMENTS
from plans.domain.design import Element
from plans.planning.builtin.layers import Layer
from plans.planning.builtin.matching import Index
from plans.planning.builtin.topics import Role, Topic
from plans.planning.builtin.vocabulary import words


@dataclass(eq=False, kw_only=True)
class Work:
    role: Role
    layer: Layer
    path: tuple[str, ...]
    names: list[str]
    """What it builds: several things, where small neighbours were put together."""
    elements: list[Element]
    """The passages that it was made from."""
    joined: list[Element] = field(default_factory=list)
    """The passages from elsewhere that it serves."""
    notes: list[Element] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    after: list["Work"] = field(default_factory=list)
    extends: "Work | None" = None
    """The work that had no room left for these passages."""

    @classmethod
    def of(cls, topic: Topic, layer: Layer, elements: Iterable[Element]) -> Self:
        return cls(
            role=topic.role,
            layer=layer,
            path=topic.path,
            names=[topic.name] if topic.name else [],
            elements=list(elements),
            notes=list(topic.notes),
        )

    @property
    def key(self) -> str:
        return f"for {self.elements[0].id}"

    @property
    def covered(self) -> list[Element]:
        return [*self.elements, *self.joined]

    @property
    def room(self) -> int:
        return MOST_ELEMENTS - len(self.elements) - len(self.joined)

    @property
    def rank(self) -> tuple[bool, int, Layer]:
        """Where it falls in the build. A design's own numbered phases count before layers do."""
        named = (words("milestone").match(heading) for heading in self.path)
        milestone = max((int(match["number"]) for match in named if match), default=1)
        return self.layer >= Layer.QUALITY, max(milestone, 1), self.layer


def index_of(works: Iterable[Work]) -> Index[Work]:
    return Index(
        (work, " ".join(work.names), [*work.files, *(element.text for element in work.covered)])
        for work in works
    )


def in_parts(elements: list[Element], most: int) -> list[list[Element]]:
    """As few runs as will do, of about one length."""
    count = -(-len(elements) // most)
    return [elements[at * len(elements) // count : (at + 1) * len(elements) // count] for at in range(count)]
