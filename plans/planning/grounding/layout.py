"""Where a repository keeps its tests, learned from the ones that it has."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from plans.domain.test_contract import is_test_file
from plans.formats.repository import Snapshot
from plans.planning.conventions import is_source, language_of, unit_test_file

_TEST_NAME = re.compile(r"(test[_-])(.+)()|()(.+?)([._-](?:test|spec)|Tests?)")
_ROOT = re.compile(r"(?:[^/]+/)*?(?:tests?|spec|__tests__|e2e)/", re.IGNORECASE)
_MOST_NAMESAKES = 50


class _Habit(NamedTuple):
    """Sources under `source` have their tests in the same folders under `tests`, and then in `inner`."""

    source: tuple[str, ...]
    tests: tuple[str, ...]
    inner: tuple[str, ...]
    prefix: str
    suffix: str

    def test_of(self, path: PurePosixPath) -> PurePosixPath:
        folders = (*self.tests, *path.parent.parts[len(self.source) :], *self.inner)
        return PurePosixPath(*folders, f"{self.prefix}{path.stem}{self.suffix}{path.suffix}")


class Layout:
    def __init__(self, snapshot: Snapshot, sources: Sequence[str]) -> None:
        self._snapshot = snapshot
        self.tests = [path for path in snapshot.files if is_source(path) and is_test_file(path)]
        self._pairs: dict[str, str] = {}
        self._habits: dict[str, Counter[_Habit]] = defaultdict(Counter)
        namesakes = defaultdict(list)
        for source in map(PurePosixPath, sources):
            namesakes[source.stem, language_of(source.name)].append(source)
        for test in map(PurePosixPath, self.tests):
            prefix, stem, suffix = _parts(test)
            rivals = namesakes.get((stem, language_of(test.name)), [])[:_MOST_NAMESAKES]
            if rivals and (prefix or suffix):
                self._learn(max(rivals, key=lambda source: _closeness(source, test)), test)

    def test_of(self, source: str) -> str | None:
        """The test that a source has, or else where its neighbours would keep one."""
        usual = unit_test_file(source)
        if not usual or source in self._pairs:
            return self._pairs.get(source)
        path, habits = PurePosixPath(source), self._habits[language_of(source)]
        fitting = [habit for habit in habits if path.parts[: len(habit.source)] == habit.source]
        if not fitting:
            return self.rehomed(usual)

        # A pair that only happens to share a name is no habit.
        most = max(habits[habit] for habit in fitting)
        fitting = [habit for habit in fitting if habits[habit] * 4 >= most]

        def merit(habit: _Habit) -> tuple[bool, int]:
            has_folder = f"{habit.test_of(path).parent}/" in self._snapshot.folders
            return has_folder or bool(habit.inner), habits[habit]

        return str(max(fitting, key=merit).test_of(path))

    def rehomed(self, usual: str) -> str:
        """A test in its language's usual place, moved to the repository's test folder and named in its way."""
        peers = [test for test in self.tests if language_of(test) == language_of(usual)]
        namings = Counter(parts[::2] for test in peers if any((parts := _parts(PurePosixPath(test)))[::2]))
        roots = Counter(root[0] for test in peers if (root := _ROOT.match(test)))
        path = PurePosixPath(usual)
        if namings and any((own := _parts(path))[::2]):
            prefix, suffix = namings.most_common(1)[0][0]
            usual = str(path.with_stem(f"{prefix}{own[1]}{suffix}"))
        if roots and _ROOT.fullmatch(top := f"{path.parts[0]}/"):
            usual = roots.most_common(1)[0][0] + usual.removeprefix(top)
        return usual

    def _learn(self, source: PurePosixPath, test: PurePosixPath) -> None:
        self._pairs.setdefault(str(source), str(test))
        above, beside = source.parent.parts, test.parent.parts
        inner = beside[-1:] if above and beside[:-1] == above else ()
        beside = above if inner else beside
        while above and beside and above[-1] == beside[-1]:
            above, beside = above[:-1], beside[:-1]
        prefix, _, suffix = _parts(test)
        self._habits[language_of(source.name)][_Habit(above, beside, inner, prefix, suffix)] += 1


def _parts(test: PurePosixPath) -> tuple[str, ...]:
    """What stands before the source's name in a test's, that name, and what stands after it."""
    match = _TEST_NAME.fullmatch(test.stem)
    return tuple(part for part in match.groups() if part is not None) if match else ("", test.stem, "")


def _closeness(source: PurePosixPath, test: PurePosixPath) -> tuple[int, int]:
    return len({*source.parent.parts} & {*test.parent.parts}), -len(source.parts)
