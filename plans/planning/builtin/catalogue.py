"""Every file that a design names, how each is spelled in full, and the test file that goes with it."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from plans.domain.checks.workability import MOST_FILES
from plans.domain.design import Element, Kind
from plans.domain.test_contract import is_test_file
from plans.planning.builtin.files import Mention, mentions_in
from plans.planning.builtin.matching import terms_of
from plans.planning.builtin.work import Work
from plans.planning.conventions import unit_test_file
from plans.planning.grounding import Codebase


class Catalogue:
    """Every file that the design names, with what it says of each."""

    def __init__(self, elements: Iterable[Element], codebase: Codebase | None = None) -> None:
        self.codebase = codebase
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

    def sources(self) -> list[Mention]:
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

    def has_already(self, work: Work) -> bool:
        """Whether its first file is in the repository, and is named for it or defines it."""
        if not self.codebase or not work.files or len(work.names) != 1:
            return False
        path, name = self.in_full(work.files[0]), terms_of(work.names[0])
        own = (named_for(path), *self.codebase.symbols.get(path, ()))
        return bool(self.codebase.snapshot.find(path)) and name in map(terms_of, own)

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


def named_for(path: str) -> str:
    """`orders`, for `shop/orders.py` and for `orders/index.ts`."""
    file = PurePosixPath(path)
    return file.parent.name if file.stem in {"index", "page", "route", "mod", "__init__"} else file.stem
