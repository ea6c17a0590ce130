"""A task in the making."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from plans.domain.checks.workability import MOST_ELEMENTS
from plans.domain.design import Element
from plans.planning.builtin.layers import Layer
from plans.planning.builtin.matching import Index
from plans.planning.builtin.prose import name_in
from plans.planning.builtin.topics import Role, Topic
from plans.planning.builtin.vocabulary import words
from plans.planning.phrases import Phrases


class Rank(NamedTuple):
    """Where work falls in the build. A design's own numbered phases count before layers do."""

    is_finishing: bool
    milestone: int
    layer: Layer


@dataclass(eq=False, kw_only=True)
class Work:
    role: Role
    layer: Layer
    milestone: int = 1
    """The number of the design's own phase that it stands in."""
    path: tuple[str, ...]
    names: list[str]
    """What it builds: several things, where small neighbours were put together."""
    elements: list[Element]
    """The passages that it was made from."""
    joined: list[Element] = field(default_factory=list)
    """The passages from elsewhere that it serves."""
    notes: list[Element] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    guessed: bool = False
    """Whether its files were matched by their subject, and not given by the design."""
    after: list["Work"] = field(default_factory=list)
    extends: "Work | None" = None
    """The work that had no room left for these passages."""

    @classmethod
    def of(cls, topic: Topic, layer: Layer, elements: Iterable[Element]) -> Self:
        numbered = filter(None, map(words("milestone").match, topic.path))
        return cls(
            milestone=max([1, *(int(match["number"]) for match in numbered)]),
            role=topic.role,
            layer=layer,
            path=topic.path,
            names=[topic.name] if topic.name else [],
            elements=list(elements),
            notes=list(topic.notes),
        )

    def extend(self, host: "Work") -> None:
        """Makes this the next part of `host`, in the same phase."""
        self.extends, self.layer, self.milestone = host, host.layer, host.milestone

    def source(self, say: Phrases) -> str:
        """Where the design describes it. Line numbers would change every task below an edit."""
        document = self.elements[0].document or say("design")
        heading = name_in(self.path[-1]) if self.path else ""
        return say("source", document=document, heading=heading) if heading else document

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
    def rank(self) -> Rank:
        if self.layer >= Layer.QUALITY:
            return Rank(is_finishing=True, milestone=1, layer=self.layer)
        return Rank(is_finishing=False, milestone=self.milestone, layer=self.layer)


def index_of(works: Iterable[Work]) -> Index[Work]:
    return Index(
        (work, " ".join(work.names), [*work.files, *(element.text for element in work.covered)])
        for work in works
    )
