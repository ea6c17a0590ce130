"""Shares out the files of the design's trees and lists, and puts a test file beside each source."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from plans.domain.checks.workability import MOST_FILES
from plans.domain.design import Element, Kind
from plans.planning.builtin.files import Mention, mentions_in
from plans.planning.builtin.layers import Layer, layer_named
from plans.planning.builtin.matching import Index, ranked
from plans.planning.builtin.work import Work, index_of
from plans.planning.conventions import is_test_file, unit_test_file

_OWNS = 0.3
_MAY_OWN = 0.12
"""Enough for a file that the design says must change, and for work that would otherwise have none."""


class Catalogue:
    """Every file that the design names, with what it says of each."""

    def __init__(self, elements: Iterable[Element]) -> None:
        self.mentions: dict[str, Mention] = {}
        for element in elements:
            if element.kind not in {Kind.NON_GOAL, Kind.QUESTION, Kind.RISK}:
                for mention in mentions_in(element.text):
                    if element.needs_work or mention.note or mention.in_tree:
                        self._add(mention)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in self.mentions:
            if "/" in path:
                self._by_name[PurePosixPath(path).name].append(path)

    def _add(self, mention: Mention) -> None:
        known = self.mentions.get(mention.path, mention._replace(note=""))
        self.mentions[mention.path] = known._replace(note=f"{known.note} {mention.note}".strip())

    def in_full(self, path: str) -> str:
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
        usual = unit_test_file(source)
        if not usual:
            return None
        name = PurePosixPath(usual).name
        named = [*self._by_name.get(name, ()), *self._by_name.get(name.replace(".test.", ".spec."), ())]
        return named[0] if len(named) == 1 else usual


def share_files(works: Sequence[Work], catalogue: Catalogue) -> None:
    for work in works:
        if not work.files:
            named = (
                mention for element in work.covered if element.own_id for mention in mentions_in(element.text)
            )
            work.files = [mention.path for mention in named]
    owners = {catalogue.in_full(file): work for work in reversed(works) for file in work.files}
    sources = [
        m
        for path, m in catalogue.mentions.items()
        if catalogue.in_full(path) == path and not is_test_file(path)
    ]
    sources = _without_parents(sources)
    index = index_of(work for work in works if not work.extends)
    for mention in sources:
        if mention.path not in owners and (owner := _owner(mention, index)):
            owner.files.append(mention.path)
            owners[mention.path] = owner
    _lend(works, sources, owners)
    for work in works:
        if work.extends and not work.files:
            work.files = list(work.extends.files)


def _without_parents(mentions: list[Mention]) -> list[Mention]:
    """A folder counts only where the design names nothing inside it."""
    parents = {f"{parent}/" for mention in mentions for parent in PurePosixPath(mention.path).parents}
    return [mention for mention in mentions if mention.path not in parents]


def _name(path: str) -> str:
    file = PurePosixPath(path)
    return file.parent.name if file.stem in {"index", "page", "route", "mod", "__init__"} else file.stem


def _owner(mention: Mention, index: Index[Work]) -> Work | None:
    scores = dict(index.scores(_name(mention.path)))
    for work, score in index.scores(mention.path.rpartition(".")[0], mention.note).items():
        scores[work] = (scores.get(work, 0) + score) / 2 if work in scores else score / 2
    is_folder = mention.path.endswith("/")
    must_change = mention.is_changed or (mention.note and not mention.in_tree)
    for work in ranked(scores, _MAY_OWN if must_change else _OWNS)[:3]:
        if len(work.files) < (1 if is_folder else MOST_FILES // 2) and _suits(mention.path, work):
            return work
    return None


def _suits(path: str, work: Work) -> bool:
    layer = layer_named(path)
    return layer is work.layer or work.layer is not Layer.DOCS


def _lend(works: Sequence[Work], sources: Sequence[Mention], owners: Mapping[str, Work]) -> None:
    """A feature with no file of its own is written into the file that is most like it."""
    index = Index(
        (mention.path, _name(mention.path), [mention.path, mention.note])
        for mention in sources
        if not mention.path.endswith("/") and layer_named(mention.path) is not Layer.DOCS
    )
    for work in works:
        if work.files or work.extends or work.layer >= Layer.QUALITY:
            continue
        like = index.like(
            *work.names, *(element.text for element in work.elements if not work.names), least=_OWNS
        )
        work.files = [path for path in like[:1] if path not in owners or _same_side(work, owners[path])]


def _same_side(one: Work, other: Work) -> bool:
    return one.layer is other.layer or not {one.layer, other.layer} & {Layer.DATA, Layer.SCREEN}
