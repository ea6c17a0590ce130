"""Checks a plan against the real repository, and shows a model the parts of the repository that matter.

A name in the design that could mean two files is taken to mean neither. docs/reference/planning.md gives the
rules.
"""

import math
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from pathlib import PurePosixPath
from typing import NamedTuple

from plans.domain.plan import Plan, Task
from plans.domain.repository import Repository
from plans.domain.test_contract import is_test_file
from plans.planning.conventions import is_source, language_of, unit_test_file
from plans.planning.llm.calls import tokens_in
from plans.planning.llm.quoting import lines_within, quoted
from plans.planning.prompts import prompt
from plans.repository import Snapshot, command_in, stack_in
from plans.text.secrets import mask
from plans.text.words import subjects

_DEFINITION = re.compile(
    r"^(?:(?:export|default|public|pub(?:\(\w+\))?|abstract|final|sealed|data|async|static) ){0,4}"
    r"(?:(?:class|interface|struct|enum|trait|type|module|record|def|fn|fun|function|const|model"
    r"|func(?: \([^()\n]{0,80}\))?) ([A-Za-z]\w+)|([A-Z][A-Z0-9_]{2,})(?=(?:: [^=\n]{0,80})? = ))",
    re.MULTILINE,
)
_NOT_OURS = re.compile(
    r"(?:^|/)(?:vendor|third_party|dist|generated|migrations)/|^(?:benchmarks|examples|docs)/|\.min\.js$"
)
_PACKAGE_FILES = {"__init__", "index", "mod"}

_TEST_NAME = re.compile(r"(test[_-])(.+)()|()(.+?)([._-](?:test|spec)|Tests?)")
_ROOT = re.compile(r"(?:[^/]+/)*?(?:tests?|spec|__tests__|e2e)/", re.IGNORECASE)
_MOST_NAMESAKES = 50

_OPENING = 200
"""Characters. A file often begins by saying what it is for."""
_MOST_SUBJECT_NAMESAKES = 40
_LEAST_SCORE = 1.1
_CLEAR_LEAD = 1.08
_MOST_TIED = 3
_NAMED_FOLDER = 0.6

_MOST_TREE = 2500
_MOST_FILES = 24_000
_LEAST_FILE = 150
"""All in tokens."""
_LONGEST_LINE = 300


class FolderLayout:
    """Where a repository keeps its tests, learnt from the tests that it has."""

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


class Codebase:
    """A repository's snapshot, with lookups from the names in a design to real files."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot

    @cached_property
    def stack(self) -> tuple[str, ...]:
        return stack_in(self.snapshot)

    @cached_property
    def test_command(self) -> str:
        return command_in(self.snapshot)

    @cached_property
    def sources(self) -> Sequence[str]:
        """The team's own code, without its tests."""
        paths = filter(is_source, self.snapshot.files)
        return [path for path in paths if not is_test_file(path) and not _NOT_OURS.search(path)]

    @cached_property
    def layout(self) -> FolderLayout:
        return FolderLayout(self.snapshot, self.sources)

    @cached_property
    def symbols(self) -> Mapping[str, Sequence[str]]:
        """What each source defines at its top level."""
        found = ((path, _DEFINITION.findall(self.snapshot.text(path))) for path in self.sources)
        return {path: list(dict.fromkeys(map("".join, names))) for path, names in found}

    def real_path(self, path: str) -> str:
        """Completes a partial path from the design to the real one. For a new file, it completes the folder."""
        if real := self.snapshot.find(path) or self._ending(path):
            return real
        folder, name = posixpath.split(path)
        real = folder and name and (self.snapshot.find(folder) or self._ending(f"{folder}/"))
        return f"{real}{name}" if real and real.endswith("/") else path

    def home_of(self, name: str) -> str | None:
        """The source of `shop.orders`, `Order`, `Order.total()` or `shop::orders::total`."""
        parts = re.split(r"\.|::|#|/", name.partition("(")[0])
        if not all(re.fullmatch(r"[\w-]+", part) for part in parts):
            return None
        for length in range(len(parts), 1, -1):
            if module := _only(self._modules.get("/".join(parts[:length]), ())):
                return module
        return _only(self._definers.get(parts[0], ()))

    def _ending(self, path: str) -> str | None:
        paths = self.snapshot.folders if path.endswith("/") else self.snapshot.named(posixpath.basename(path))
        found = [
            real
            for real in paths
            if real.endswith(f"/{path}") and not _NOT_OURS.search(real.removesuffix(path))
        ]
        return _only([real for real in found if is_test_file(real) == is_test_file(path)])

    @cached_property
    def _definers(self) -> Mapping[str, Sequence[str]]:
        found = defaultdict(list)
        for path, names in self.symbols.items():
            for name in names:
                found[name].append(path)
        return found

    @cached_property
    def _modules(self) -> Mapping[str, Sequence[str]]:
        """Each source under every ending of its path, without the suffix."""
        found = defaultdict(list)
        for path in self.sources:
            parts = posixpath.splitext(path)[0].split("/")
            parts = parts[:-1] if parts[-1] in _PACKAGE_FILES else parts
            for start in range(len(parts) - 1):
                found["/".join(parts[start:])].append(path)
        return found


class _Terms(NamedTuple):
    name: frozenset[str]
    folder: frozenset[str]
    contents: frozenset[str]


class SourceIndex:
    """Finds source files by subject. A text must share a word with a file's name, and rare words count most."""

    def __init__(self, codebase: Codebase) -> None:
        self._terms: dict[str, _Terms] = {}
        self._named: dict[str, list[str]] = defaultdict(list)
        for path, symbols in codebase.symbols.items():
            folder, name = posixpath.split(posixpath.splitext(path)[0])
            contents = " ".join([codebase.snapshot.text(path)[:_OPENING].partition("\n")[0], *symbols])
            self._terms[path] = _Terms(
                subjects(name), subjects(posixpath.basename(folder)), subjects(contents)
            )
            for term in self._terms[path].name:
                self._named[term].append(path)
        self._holders = Counter(term for terms in self._terms.values() for term in frozenset().union(*terms))

    def sources_of(self, subject: str, context: str = "", *, needs: str = "") -> list[str]:
        """The best-matching files, or none if too many tie.

        `context` only helps to rank them. A file must have every word of `needs`.
        """
        wanted, needed = subjects(subject), subjects(needs)
        known = wanted | subjects(context)
        lists = (self._named.get(term, ()) for term in wanted)
        paths = sorted({path for named in lists if len(named) <= _MOST_SUBJECT_NAMESAKES for path in named})
        scores = {
            path: self._score(self._terms[path], wanted, known)
            for path in paths
            if needed <= frozenset().union(*self._terms[path])
        }
        least = max(_LEAST_SCORE, max(scores.values(), default=0) / _CLEAR_LEAD)
        best = [path for path, score in scores.items() if score >= least]
        return best if len(best) <= _MOST_TIED else []

    def _score(self, terms: _Terms, wanted: frozenset[str], known: frozenset[str]) -> float:
        name = self._weight(terms.name & wanted)
        share = name / self._weight(terms.name)
        others = known - terms.name
        place = _NAMED_FOLDER if terms.folder and terms.folder <= others else 0
        return share * (2 * name + place) + min(self._weight(terms.contents & others), 2) / 3

    def _weight(self, terms: Iterable[str]) -> float:
        """1 for a term that one file holds, and nearly 0 for one that all do.

        `words.rarity` ignores the size of the collection, but twenty files are few in a large repository.
        """
        size = len(self._terms) + 1
        return math.fsum(math.log(size / self._holders[term]) / math.log(size) for term in terms)


def with_file_states(plan: Plan, codebase: Codebase | None) -> Plan:
    """Records in the plan which of its files exist already, and which are new."""
    if codebase is None:
        return plan
    snapshot = codebase.snapshot
    files = dict.fromkeys(path for task in plan.tasks for path in task.files)
    repository = Repository(
        name=snapshot.name,
        existing=tuple(filter(snapshot.find, files)),
        new=tuple(path for path in files if not snapshot.find(path)),
    )
    return replace(plan, repository=repository)


def with_real_stack(plan: Plan, codebase: Codebase | None) -> Plan:
    """Replaces the guessed stack and test command with the repository's. Finished tasks are left alone."""
    if codebase is None:
        return plan
    guess = plan.overview.test_command
    real = codebase.test_command or guess

    def mended(lines: Sequence[str]) -> tuple[str, ...]:
        return tuple(real if line == guess else line.replace(f"`{guess}`", f"`{real}`") for line in lines)

    overview = replace(plan.overview, stack=real_stack(plan.overview.stack, codebase), test_command=real)
    if not guess:
        return replace(plan, overview=overview)
    return replace(
        plan,
        overview=overview,
        phases=tuple(replace(phase, exit_criteria=mended(phase.exit_criteria)) for phase in plan.phases),
        tasks=tuple(
            task
            if task.status.settled
            else replace(task, gates=mended(task.gates), acceptance=mended(task.acceptance))
            for task in plan.tasks
        ),
    )


def real_stack(guessed: Sequence[str], codebase: Codebase) -> tuple[str, ...]:
    """The repository's stack, followed by anything that only the design names."""
    known = set(map(_without_version, codebase.stack))
    return (*codebase.stack, *(name for name in guessed if _without_version(name) not in known))


def tree_about(codebase: Codebase | None, about: str, tokens: int) -> str:
    """Describes the repository for a prompt: its stack, its top folders, and the files most related to a text."""
    if codebase is None:
        return ""
    tokens = min(tokens, _MOST_TREE)
    paths = codebase.snapshot.files
    folders = Counter("/".join(path.split("/")[:-1][:2]) for path in paths if "/" in path)
    sizes = [f"{folder}/ ({size})" for folder, size in folders.most_common()]
    head = [
        f"Stack: {'; '.join(codebase.stack) or 'not found'}",
        f"Test command: {codebase.test_command or 'not found'}",
        "Folders, and how many files each holds:",
        lines_within(sizes, tokens // 5),
    ]
    shown = sorted(_nearest(codebase, about, tokens - tokens_in("\n".join(head))), key=posixpath.split)
    lines = [
        f"{folder or '.'}/: {', '.join(map(posixpath.basename, inside))}"
        for folder, inside in groupby(shown, posixpath.dirname)
    ]
    tree = "\n".join([*head, f"Files ({len(shown)} of {len(paths)}):", *lines])
    return prompt("repository", tree=quoted("repository", tree))


def files_touched(codebase: Codebase | None, tasks: Sequence[Task], tokens: int) -> str:
    """Quotes the existing files that these tasks write. Tokens that a short file does not use go to longer ones."""
    if codebase is None:
        return ""
    snapshot, tokens = codebase.snapshot, min(tokens, _MOST_FILES)
    real = dict.fromkeys(snapshot.find(path) or "" for task in tasks for path in task.files)
    paths = list(filter(snapshot.text, real))
    taken = paths[: tokens // _LEAST_FILE]
    if not taken:
        return ""
    texts = {}
    for at, path in enumerate(sorted(taken, key=lambda path: len(snapshot.text(path)))):
        share = tokens // (len(taken) - at) - tokens_in(path) - 20
        lines = mask(snapshot.text(path)).splitlines()
        cut = [line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…" for line in lines]
        texts[path] = f"==> {path} <==\n{lines_within(cut, share)}"
        tokens -= tokens_in(texts[path])
    rest = [f"({len(paths) - len(taken)} more files, left out for room)"] if paths != taken else []
    return prompt(
        "repository_files", files=quoted("repository", "\n\n".join([*map(texts.__getitem__, taken), *rest]))
    )


def _only(paths: Sequence[str]) -> str | None:
    return paths[0] if len(paths) == 1 else None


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


def _parts(test: PurePosixPath) -> tuple[str, ...]:
    """What stands before the source's name in a test's, that name, and what stands after it."""
    match = _TEST_NAME.fullmatch(test.stem)
    return tuple(part for part in match.groups() if part is not None) if match else ("", test.stem, "")


def _closeness(source: PurePosixPath, test: PurePosixPath) -> tuple[int, int]:
    return len({*source.parent.parts} & {*test.parent.parts}), -len(source.parts)


def _without_version(name: str) -> str:
    return re.split(r" [v>=~^(]*\d", name)[0].casefold()


def _nearest(codebase: Codebase, about: str, tokens: int) -> Iterator[str]:
    wanted, words = subjects(about), set(about.replace("`", " ").replace("(", " ").replace(".", " ").split())
    terms = {path: subjects(posixpath.splitext(path)[0]) for path in codebase.snapshot.files}
    holders = Counter(term for own in terms.values() for term in own)

    def nearness(path: str) -> tuple[float, int]:
        is_named = posixpath.basename(path) in about
        defines = any(
            not name.isalpha() or not name.islower()
            for name in words.intersection(codebase.symbols.get(path, ()))
        )
        shared = sum(holders[term] ** -0.5 for term in sorted(terms[path] & wanted))
        return 2 * is_named + defines + shared, -path.count("/")

    folders = set()
    for path in sorted(terms, key=nearness, reverse=True):
        folder, name = posixpath.split(path)
        tokens -= tokens_in(name if folder in folders else path) + 1
        if tokens < 0:
            return
        folders.add(folder)
        yield path
