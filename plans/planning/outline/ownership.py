"""Decides which work item writes each file that the design names or the repository has."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath

from plans.domain.checks.workability import MOST_FILES
from plans.domain.design import Element, Kind
from plans.domain.paths import paths_in
from plans.domain.test_contract import is_test_file
from plans.planning.conventions import unit_test_file
from plans.planning.grounding import Codebase, SourceIndex
from plans.planning.outline.matching import SimilarityIndex, ranked, terms_of
from plans.planning.outline.passages import (
    IDENTIFIER,
    FileMention,
    bare_name,
    mentions_in,
    own_heading,
    parse_passage,
    sentences,
    spoken_of,
)
from plans.planning.outline.sections import Layer, SectionRole, WorkItem, index_of, layer_named
from plans.planning.outline.vocabulary import says, words
from plans.text.markdown import CODE_SPAN

_MOST_FOUND = 4
_OWNS = 0.3
_MAY_OWN = 0.12
"""Enough for a file that the design says must change."""


class FileCatalogue:
    """Every file that the design names, with what it says of each."""

    def __init__(self, elements: Iterable[Element], codebase: Codebase | None = None) -> None:
        self.codebase = codebase
        self.mentions: dict[str, FileMention] = {}
        for element in elements:
            if element.kind not in {Kind.NON_GOAL, Kind.QUESTION, Kind.RISK}:
                for mention in mentions_in(element.text):
                    if element.needs_work or mention.note or mention.in_tree:
                        self._add(mention)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in self.mentions:
            if "/" in path:
                self._by_name[PurePosixPath(path).name].append(path)

    def _add(self, mention: FileMention) -> None:
        known = self.mentions.get(mention.path, mention._replace(note=""))
        self.mentions[mention.path] = known._replace(note=f"{known.note} {mention.note}".strip())

    def sources(self) -> list[FileMention]:
        """Without tests. A folder counts only where the design names nothing inside it."""
        parents = {f"{parent}/" for path in self.mentions for parent in PurePosixPath(path).parents}
        paths = (path for path in self.mentions if path not in parents and not is_test_file(path))
        found = (self.mentions[path] for path in paths if self._longest(path) == path)
        return [mention for mention in found if "/" in mention.path or mention.in_tree or mention.is_changed]

    def in_full(self, path: str) -> str:
        """As the repository spells it or, with none, as the design does where it is most exact."""
        path = self._longest(path)
        return self.codebase.real_path(path) if self.codebase else path

    def _longest(self, path: str) -> str:
        """`orders.py` as `shop/orders.py`, where the design has only one such file."""
        longer = [
            full for full in self._by_name.get(PurePosixPath(path).name, ()) if full.endswith(f"/{path}")
        ]
        return longer[0] if len(longer) == 1 else path

    def with_tests(self, files: Iterable[str]) -> tuple[str, ...]:
        """The design's own files all stay. Test files are added while the task has room."""
        named = list(dict.fromkeys(map(self.in_full, files)))
        tests = dict.fromkeys(test for file in named if (test := self._test_of(file)) and test not in named)
        return (*named, *list(tests)[: max(MOST_FILES - len(named), 0)])

    def _test_of(self, source: str) -> str | None:
        """The test file that the design names for a source, or else the usual one."""
        usual = unit_test_file(source)
        if not usual:
            return None
        name = PurePosixPath(usual).name
        named = {*self._by_name.get(name, ()), *self._by_name.get(name.replace(".test.", ".spec."), ())}
        if len(named) == 1:
            return self.in_full(named.pop())
        return self.codebase.layout.test_of(source) if self.codebase else usual


def share_files(works: Sequence[WorkItem], catalogue: FileCatalogue) -> None:
    """Gives files to work items, using the strongest evidence first: a requirement's text, a name, then the subject."""
    for work in works:
        if not work.files:
            work.files = [
                m.path for element in work.covered if element.own_id for m in mentions_in(element.text)
            ]
    if catalogue.codebase:
        _locate_by_name(works, catalogue.codebase)
    owned = {catalogue.in_full(file) for work in works for file in work.files}
    for work in works:
        if not work.files:
            spoken = dict.fromkeys(path for element in work.elements for path in spoken_of(element.text))
            work.files = [path for path in spoken if catalogue.in_full(path) not in owned][:_MOST_FOUND]
            owned.update(map(catalogue.in_full, work.files))
    free = [mention for mention in catalogue.sources() if catalogue.in_full(mention.path) not in owned]
    for give in (_give_namesakes, _give_most_alike, _give_rest):
        if free:
            give(works, free)
            given = {file for work in works for file in work.files}
            free = [mention for mention in free if mention.path not in given]


def locate_by_subject(works: Sequence[WorkItem], codebase: Codebase) -> None:
    """Gives each item that still has no file the existing sources whose names match its subject."""
    lost = [work for work in works if not work.files and work.layer < Layer.QUALITY]
    if not lost:
        return
    index = SourceIndex(codebase)
    for work in lost:
        own = " ".join(element.text for element in work.elements)
        found = [
            path
            for name in work.names
            for path in index.sources_of(name, own, needs=words("part").sub(" ", name))
        ]
        # The text of a part mostly names what the part uses, and one that is not found is new.
        is_part = work.role is SectionRole.PART and work.names
        told = (work.joined if found else []) if is_part else work.covered
        lines = (statement.text for element in told for statement in parse_passage(element.text).statements)
        found += [path for line in lines if not says("forbids", line) for path in index.sources_of(line)]
        work.files = [path for path, _ in Counter(found).most_common(_MOST_FOUND)]
        work.guessed = bool(work.files)


def _named_for(path: str) -> str:
    """`orders`, for `shop/orders.py` and for `orders/index.ts`."""
    file = PurePosixPath(path)
    return file.parent.name if file.stem in {"index", "page", "route", "mod", "__init__"} else file.stem


def _give_namesakes(works: Sequence[WorkItem], free: Sequence[FileMention]) -> None:
    """Gives an item the file that is named after it: `offer_engine.py` or `offers/engine.py` for Offer Engine."""
    called = defaultdict(list)
    for mention in free:
        name = _named_for(mention.path)
        for terms in {terms_of(name), terms_of(f"{PurePosixPath(mention.path).parent.name} {name}")}:
            called[terms].append(mention.path)
    for work in works:
        if not work.files:
            found = (called.get(terms, ()) for name in work.names if (terms := terms_of(bare_name(name))))
            work.files = [paths[0] for paths in found if len(paths) == 1 and _may_write(work, paths[0])]


def _give_most_alike(works: Sequence[WorkItem], free: Sequence[FileMention]) -> None:
    """Work with no file takes the one that is most like it. The features of one layer may share a file."""
    files = (m for m in free if not m.path.endswith("/") and layer_named(m.path) is not Layer.DOCS)
    index = SimilarityIndex((m.path, _named_for(m.path), [m.path, m.note]) for m in files)
    data = [m.path for m in free if layer_named(m.path) is Layer.DATA]
    is_one_schema = sum(work.layer is Layer.DATA for work in works) == 1 and len(data) <= _MOST_FOUND
    layers: dict[str, Layer] = {}
    for work in works:
        if not work.files and work.layer < Layer.QUALITY:
            # That both are a "module" or a "service" makes no two things alike.
            names = [words("part").sub(" ", name) for name in work.names]
            about = names or [own_heading(element.text) or element.text for element in work.elements]
            like = data if is_one_schema and work.layer is Layer.DATA else index.like(*about, least=_OWNS)[:1]
            work.files = [
                p for p in like if _may_write(work, p) and layers.setdefault(p, work.layer) is work.layer
            ]
            work.guessed = bool(work.files)


def _give_rest(works: Sequence[WorkItem], free: Sequence[FileMention]) -> None:
    """Each file that is left goes to the work that is most like it, if any is."""
    index = index_of(works)
    for mention in free:
        layer, by_name = layer_named(mention.path), index.scores(_named_for(mention.path))
        most = 1 if mention.path.endswith("/") else MOST_FILES // 2
        scores = {
            work: (by_name.get(work, 0) + score) * (0.7 if work.layer is layer else 0.5)
            for work, score in index.scores(mention.path.rpartition(".")[0], mention.note).items()
            if len(work.files) < most and _may_write(work, mention.path)
        }
        must_change = mention.is_changed or (mention.note and not mention.in_tree)
        for owner in ranked(scores, _MAY_OWN if must_change else _OWNS)[:1]:
            owner.files.append(mention.path)
            owner.guessed = True


def _may_write(work: WorkItem, path: str) -> bool:
    return work.layer not in {Layer.DATA, Layer.DOCS} or layer_named(path) is work.layer


def _locate_by_name(works: Sequence[WorkItem], codebase: Codebase) -> None:
    """Gives an item the existing files of the names in its heading, or in its sentences that ask for a change."""
    for work in works:
        headed = [
            name
            for heading in work.names
            for name in (*CODE_SPAN.findall(heading), *IDENTIFIER.findall(heading), bare_name(heading))
            if name != heading or not heading.istitle()
        ]
        found = (_file_of(name, codebase) for name in (*headed, *_changed_in(work)))
        known = set(map(codebase.real_path, work.files))
        work.files += [path for path in dict.fromkeys(found) if path and path not in known][:_MOST_FOUND]


def _changed_in(work: WorkItem) -> Iterator[str]:
    for element in work.covered:
        for statement in parse_passage(element.text).statements:
            for sentence in sentences(statement.text):
                # What follows "like" or "using" is an example or a tool.
                order = words("relies").split(words("likens").split(sentence)[0])[0]
                prose = CODE_SPAN.sub("", order)
                if says("alters", prose) and not says("denies", prose):
                    yield from CODE_SPAN.findall(order)


def _file_of(name: str, codebase: Codebase) -> str | None:
    if paths_in(name) == (name,):
        return codebase.snapshot.find(codebase.real_path(name))
    # One plain word, such as `status`, is more often a field than the function of that name.
    return None if name.isalpha() and name.islower() else codebase.home_of(name)
