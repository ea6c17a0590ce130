"""Groups a design's elements into sections that are each about one thing.

Each section becomes a `WorkItem`, the candidate for a task. It has a role, such as a part to build or a survey of the
whole, and a layer, which decides how early it is built.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from functools import lru_cache

from plans.domain.checks.workability import MOST_ELEMENTS
from plans.domain.design import Design, Element, Kind
from plans.domain.paths import paths_in
from plans.planning.outline.matching import SimilarityIndex
from plans.planning.outline.passages import (
    IDENTIFIER,
    bare_name,
    declared_in,
    folder_in,
    is_item,
    labelled,
    mentions_in,
    name_in,
    parse_passage,
    resource_in,
    routes_in,
)
from plans.planning.outline.vocabulary import says, says_only, words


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

Path = tuple[str, ...]

_FEWEST_PARTS = 3
"""With this many parts, or with requirements, a design's general sections only describe what those say."""
_BOLD_LINE = re.compile(r"^\*\*([^*\n]+)\*\*[:：]?[ \t]*$", re.MULTILINE)
_NAMED_ITEM = re.compile(
    r"(?:[-*+]|\d+[.)])\s+(?:\*\*[^*\n]{3,50}\*\*.{60}|[^\n]{3,50}\n\s+[-*+] )", re.DOTALL
)


class SectionRole(Enum):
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


_MAIN_SECTION = {SectionRole.ASPECT: "aspect", SectionRole.ROLLOUT: "rollout"}
"""These are one piece of work each, from the first heading that holds a word of the list."""


@dataclass(eq=False, kw_only=True)
class WorkItem:
    """A section of the design, with whatever has joined it, that will become one task."""

    role: SectionRole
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
    after: list["WorkItem"] = field(default_factory=list)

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
        """Adds these elements if there is room, and says whether it did. An item that owns files always has room."""
        if not self.files and len(self.covered) + len(elements) > MOST_ELEMENTS:
            return False
        self.joined += elements
        self.notes += notes
        return True

    def absorb(self, other: "WorkItem") -> None:
        self.elements += other.elements
        self.joined += other.joined
        self.notes += other.notes
        self.files += [file for file in other.files if file not in self.files]
        self.guessed |= other.guessed


def index_of(works: Iterable[WorkItem]) -> SimilarityIndex[WorkItem]:
    return SimilarityIndex(
        (work, " ".join(work.names), [*work.files, *(element.text for element in work.covered)])
        for work in works
    )


def layer_of(work: WorkItem) -> Layer:
    """Goes by the name, then the files, then the headings above, then what the passages say."""
    if work.role is SectionRole.ROLLOUT:
        return Layer.ROLLOUT
    names = [name_in(heading) for heading in reversed(work.path)]
    if work.role is SectionRole.ASPECT or (work.role is SectionRole.FEATURE and says("aspect", *names[:2])):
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
    """The layer that a name suggests. The last keyword decides, so a "model picker" is a screen and not a model."""
    if resource_in(name):
        return Layer.INTERFACE
    spaced = _HUMP.sub(" ", name)
    found = [(match.end(), layer) for word, layer in _NAMED.items() for match in words(word).finditer(spaced)]
    if not found or says("finite", name):
        return None
    end, layer = max(found)
    is_qualifier = layer is Layer.DATA and re.match(r" [A-Za-z]", words("changed").sub("", spaced[end:]))
    return None if is_qualifier and not says("facet", spaced[end:]) else layer


def sections_of(elements: Sequence[Element], design: Design) -> list[WorkItem]:
    tops = defaultdict(set)
    for element in design.elements:
        tops[element.document].add(element.section[:1])
    labels = {doc.name: set(map(name_in, _BOLD_LINE.findall(doc.text))) for doc in design.documents}
    found: dict[tuple[str, Path, SectionRole], list[Element]] = defaultdict(list)
    notes = defaultdict(list)
    path: Path = ()
    for element in elements:
        # A heading above the whole document says nothing of any one passage.
        headings = element.section[1:] if len(tops[element.document] - {()}) == 1 else element.section
        path = _path(element, headings, labels.get(element.document, set()), path)
        if element.needs_work:
            role = _role(element, path)
            found[element.document, _main_section(path, role), role].append(element)
        elif element.kind in {Kind.CONTEXT, Kind.DECISION, Kind.RISK}:
            notes[element.document, path].append(element)
    sections = [
        _section(role, path, members, notes[document, path])
        for (document, path, role), members in found.items()
    ]
    _settle_roles(sections)
    return sections


@lru_cache(maxsize=32_768)
def names_a_part(heading: str) -> bool:
    """Whether a heading is the name of one piece of code: `OrderService`, Payment Worker, api/orders.py."""
    name = bare_name(name_in(heading))
    if not folder_in(name) and (
        says_only("facet", name) or says("finite", name) or says_only("data_section", name)
    ):
        return False
    if (
        name.startswith("`")
        or IDENTIFIER.match(name)
        or resource_in(name)
        or paths_in(name)
        or folder_in(name)
    ):
        return True
    last = name.split()[-1]
    return last != name and says_only("part", last) and not last.endswith("s")


def is_numbered_requirement(heading: str) -> bool:
    return bool(re.search(r"\d", heading)) and says_only("requirement", heading)


def is_about_release(heading: str) -> bool:
    """Whether a heading is about releasing, as "Deployment plan" is. A "Deploy command" is ordinary work."""
    return says("rollout", heading) and says_only("rollout_heading", name_in(heading))


def _layer_told(element: Element) -> Layer:
    if element.kind in _BY_KIND:
        return _BY_KIND[element.kind]
    # One such word settles a requirement, but a longer passage may use one in passing.
    least = 1 if element.own_id else 1 + len(element.text) // 60
    return Layer.SCREEN if len(words("shows").findall(element.text)) >= least else Layer.LOGIC


def _section(role: SectionRole, path: Path, elements: list[Element], notes: list[Element]) -> WorkItem:
    name = name_in(path[-1]) if path else ""
    numbered = filter(None, map(words("milestone").match, path))
    return WorkItem(
        role=role,
        path=path,
        names=[] if says_only("vague", name) else [name],
        elements=elements,
        notes=list(notes),
        milestone=max([1, *(int(match["number"]) for match in numbered)]),
    )


def _path(element: Element, headings: Path, labels: set[str], previous: Path) -> Path:
    """The headings that say what a passage is about, without those that only divide up the thing above."""
    if element.own_id:
        return _without_facets(headings)
    real = headings
    while len(real) > 1 and name_in(real[-1]) in labels:
        real = real[:-1]
    if path := _down_to_part(real) or _down_to_part(headings):
        return path
    # Bold labels do not nest, so "Features" after the label of a part is still about that part.
    is_facet = real != headings and says_only("facet", name_in(headings[-1]))
    if is_facet and previous[:-1] == real and names_a_part(previous[-1]):
        return previous
    path = _without_facets(real)
    return (*path, item) if (item := _item_name(element, path)) else path


@lru_cache(maxsize=32_768)
def _down_to_part(headings: Path) -> Path:
    depths = [depth for depth, heading in enumerate(headings, 1) if names_a_part(heading)]
    return headings[: max(depths, default=0)]


@lru_cache(maxsize=32_768)
def _without_facets(headings: Path) -> Path:
    while len(headings) > 1 and not is_numbered_requirement(headings[-1]):
        parent, name = map(name_in, headings[-2:])
        is_case = words("case").match(name) and not says_only("vague", parent)
        if not is_case and not says_only("vague" if says_only("vague", parent) else "facet", name):
            break
        headings = headings[:-1]
    return headings


def _item_name(element: Element, path: Path) -> str:
    """In a list of features or a roadmap, an item with a name and details of its own is as good as a section."""
    lists_work = not path or says_only("vague", name_in(path[-1])) or words("milestone").match(path[-1])
    if not lists_work or not _NAMED_ITEM.match(element.text):
        return ""
    names = {
        statement.lead or labelled(statement.text)[0] for statement in parse_passage(element.text).statements
    }
    return names.pop() if len(names) == 1 else ""


def _role(element: Element, path: Path) -> SectionRole:
    if element.own_id:
        return SectionRole.ASPECT if says("outcome", *path) else SectionRole.FEATURE
    if element.kind is Kind.TEST:
        return SectionRole.TESTS
    role = _role_under(path)
    return SectionRole.PART if role is SectionRole.ROLLOUT and element.kind is Kind.TABLE else role


@lru_cache(maxsize=32_768)
def _role_under(path: Path) -> SectionRole:
    name = name_in(path[-1]) if path else ""
    if says("commentary", *map(name_in, path[-2:])):
        return SectionRole.SURVEY
    if any(map(words("milestone").match, path)) or (names_a_part(name) and not says("errors", *path[:-1])):
        return SectionRole.PART
    if any(map(is_about_release, path)) and (is_about_release(name) or not says("data", name)):
        return SectionRole.ROLLOUT
    if says("aspect", *path):
        return SectionRole.ASPECT
    if says("survey", name) and not words("orders").match(name):
        return SectionRole.SURVEY
    return SectionRole.DETAIL if says("flow", name) else SectionRole.PART


def _main_section(path: Path, role: SectionRole) -> Path:
    if role is SectionRole.TESTS:  # One suite for each kind of test, with its cases.
        kinds = [at for at, heading in enumerate(path, 1) if says("test_kind", heading)]
        return path[: kinds[0] if kinds else 1 + (len(path) > 1 and not says("tests", path[0]))]
    if role not in _MAIN_SECTION:
        return path
    depths = (at for at, heading in enumerate(path, 1) if says(_MAIN_SECTION[role], heading))
    return path[: next(depths, len(path))]


def _settle_roles(sections: Sequence[WorkItem]) -> None:
    """Revises roles once all sections are known. If the design has requirements, general prose only adds detail."""
    parts = [section for section in sections if section.role is SectionRole.PART]
    if any(section.role is SectionRole.FEATURE for section in sections):
        for part in parts:
            if not (
                part.names or any(parse_passage(e.text).blocks or is_item(e.text) for e in part.elements)
            ):
                part.role = SectionRole.SURVEY
            elif not _is_concrete(part):
                part.role = SectionRole.DETAIL
    elif len(parts) < _FEWEST_PARTS:
        for section in sections:
            if section.role is SectionRole.SURVEY and not says(
                "commentary", *map(name_in, section.path[-2:])
            ):
                section.role = SectionRole.PART


def _is_concrete(work: WorkItem) -> bool:
    """Whether a section gives something to build by its name, its place, its file or its code."""
    return bool(
        any(map(names_a_part, work.path[-1:]))
        or (work.names and (words("orders").match(work.names[0]) or says("parts", *work.path[-2:-1])))
        or any(e.kind in {Kind.TABLE, Kind.CONFIG} or mentions_in(e.text) for e in work.elements)
        or declared_in(work.elements).types
        or routes_in(work.elements)
    )
