"""A finding from a review or a test run, and how to tell whether a later report repeats it.

Two findings are the same only when that is clear, so a reworded finding counts as a new one. A duplicate task
costs a minute, but a lost finding ships a defect.
"""

import heapq
import posixpath
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from plans.domain.paths import file_key, is_safe

_LONGEST_PATH = 500
_NOT_OURS = re.compile(r"[:*<>|?]|/\Z|(?:\A|/)(?:node_modules|site-packages)/")
_EXTENSION = re.compile(r"\.\w+\Z")

Fingerprints = tuple[tuple[str, str], ...]
"""Named values that tell namesakes apart: a test's suite and file, or the hashes that a scanner gives a result."""

_LINES_AFTER_A_FILE = re.compile(r"(\.[A-Za-z]\w*)(?::|#L)\d+(?:[-\u2013:]L?\d+)*")
_LINES_IN_WORDS = re.compile(r"\b(?:(?:at|on|in) )?lines? \d+(?: ?[-\u2013] ?\d+)?", re.IGNORECASE)
_WORD = re.compile(r"\w+|[<>=!]=?")
_FILLER = frozenset({"a", "an", "the", "possible", "potential"})
# These say how a finding stands, and not what it is.
_LABELS = frozenset(
    "file line lines location status severity priority open still fixed resolved done x "  # noqa: SIM905
    "critical blocker high major medium moderate low minor p0 p1 p2 p3".split()
)
_MOST_COMPARISONS = 2500  # Among findings of one title, so that the work stays linear.
_DEEPEST_END = 10


class FindingKind(StrEnum):
    DEFECT = "defect"
    TEST_FAILURE = "test_failure"
    COVERAGE_GAP = "coverage_gap"
    PROPOSAL = "proposal"
    """Work that a builder came across. No report holds one."""


class Severity(StrEnum):
    """In order, from the most serious."""

    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"
    UNRATED = "unrated"


class State(StrEnum):
    OPEN = "open"
    FIXED = "fixed"
    SUPPRESSED = "suppressed"


@dataclass(frozen=True, slots=True)
class Finding:
    """One problem that a review, a test run or a scanner reported."""

    kind: FindingKind
    severity: Severity
    title: str
    detail: str = ""
    file: str | None = None
    """Relative to the repository where the report allows that, and otherwise as the report gives it."""
    line: int | None = None
    end_line: int | None = None
    state: State = State.OPEN
    test: str = ""
    """The name of the failed test case, which is the same in every run."""
    tool: str = ""
    """The scanner that found it."""
    fingerprints: Fingerprints = ()

    @property
    def makes_task(self) -> bool:
        return self.state == State.OPEN and self.severity in {Severity.HIGH, Severity.MEDIUM}

    @property
    def repository_file(self) -> str | None:
        """Its file as a path inside the repository.

        None if the report gave an absolute path, a URL, a dependency's file, or a remark in place of a path.
        """
        if not self.file or len(self.file) > _LONGEST_PATH or not is_safe(self.file):
            return None
        path = self.file.strip().replace("\\", "/")
        if _NOT_OURS.search(path) or (" " in path and not _EXTENSION.search(path)):
            return None
        return posixpath.normpath(path)

    @property
    def location(self) -> str:
        """`shop/refunds.py:40-52`, or as much of it as is known."""
        lines = "-".join(str(line) for line in dict.fromkeys([self.line, self.end_line]) if line)
        return f"{self.file}:{lines}" if self.file and lines else self.file or ""


def pair_up(known: Sequence[Finding], new: Sequence[Finding]) -> Mapping[int, int]:
    """Matches new findings with known ones. Maps an index in `new` to an index in `known`."""
    files = _full_paths(known, new)
    olds, news = _by_subject(known, files), _by_subject(new, files)
    pairs: dict[int, int] = {}
    for subject in olds.keys() & news.keys():
        pairs |= _pair_by_fingerprints(olds[subject], news[subject])
    return dict(sorted(pairs.items()))


def located(findings: Sequence[Finding], planned_files: Iterable[str]) -> list[Finding]:
    """Replaces each bare file name or absolute path with the planned file that it means, if exactly one fits."""
    if all(is_safe(each.file) and "/" in file_key(each.file) for each in findings if each.file):
        return list(findings)  # They are whole paths, so the plan's files need not be read.
    by_name: dict[str, dict[str, str]] = defaultdict(dict)
    for path in planned_files:
        by_name[posixpath.basename(file_key(path))].setdefault(file_key(path), path)

    def in_plan(file: str) -> str:
        key = file_key(file)
        alike = by_name.get(posixpath.basename(key), {})
        if not is_safe(file):
            found = [
                path for planned, path in alike.items() if "/" in planned and key.endswith(f"/{planned}")
            ]
        else:
            found = list(alike.values()) if "/" not in key and key not in alike else []
        return found[0] if len(found) == 1 else file

    return [replace(each, file=in_plan(each.file)) if each.file else each for each in findings]


def _full_paths(known: Sequence[Finding], new: Sequence[Finding]) -> Mapping[str, str]:
    """Maps a shortened path in one report to the full path in the other, where exactly one fits."""
    olds, news = ({file_key(each.file) for each in side if each.file} for side in (known, new))
    ending_in = defaultdict(list)
    for path in olds | news:
        parts = path.rsplit("/", _DEEPEST_END)
        for start in range(1, len(parts)):
            ending_in["/".join(parts[start:])].append(path)
    # A report that names both the path and its end means two files.
    return {
        end: paths[0]
        for end in olds ^ news
        if len(paths := ending_in[end]) == 1 and paths[0] not in (olds if end in olds else news)
    }


def _by_subject(findings: Sequence[Finding], files: Mapping[str, str]) -> dict[Hashable, dict[int, Finding]]:
    """A test is known by its name, and any other finding by its file and the words of its title, in order."""
    found: dict[Hashable, dict[int, Finding]] = defaultdict(dict)
    for at, finding in enumerate(findings):
        file = file_key(finding.file) if finding.file else ""
        title = _words(finding.title) or finding.title
        found[finding.test or (finding.kind, files.get(file, file), title)][at] = finding
    return found


def _pair_by_fingerprints(olds: Mapping[int, Finding], news: Mapping[int, Finding]) -> dict[int, int]:
    """Pairs findings of one subject. Different fingerprints never match, and a missing one matches any."""
    old_names, new_names = (
        {name for each in side.values() for name, _ in each.fingerprints} for side in (olds, news)
    )
    shared = old_names & new_names
    groups: dict[Fingerprints, tuple[dict[int, Finding], dict[int, Finding]]] = defaultdict(lambda: ({}, {}))
    for side, findings in enumerate([olds, news]):
        for at, each in findings.items():
            groups[tuple(mark for mark in each.fingerprints if mark[0] in shared)][side][at] = each
    pairs: dict[int, int] = {}
    for alike in groups.values():
        pairs |= _pair_same_subject(*alike)
    unmarked_olds, unmarked_news = groups[()]
    for some_olds, some_news in [(unmarked_olds, news), (olds, unmarked_news)] if shared else []:
        pairs |= _pair_same_subject(
            {at: some_olds[at] for at in sorted(some_olds.keys() - pairs.values())},
            {at: some_news[at] for at in sorted(some_news.keys() - pairs.keys())},
        )
    return pairs


def _pair_same_subject(olds: Mapping[int, Finding], news: Mapping[int, Finding]) -> dict[int, int]:
    """A short title such as "SQL injection" fits many faults, so the details must agree too."""
    old_details, new_details = ({at: _detail(each) for at, each in side.items()} for side in (olds, news))
    alike: dict[frozenset[str], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, details in enumerate([old_details, new_details]):
        for at, detail in details.items():
            alike[detail][side].append(at)

    pairs: dict[int, int] = {}
    for old_ats, new_ats in alike.values():
        if len(old_ats) > len(new_ats):
            # "Fixed", with no line, does not say which of them is.
            new_ats = [at for at in new_ats if news[at].line or news[at].state == State.OPEN]
        old_lines, new_lines = [olds[at].line or 0 for at in old_ats], [news[at].line or 0 for at in new_ats]
        pairs |= {new_ats[new]: old_ats[old] for old, new in _nearest_first(old_lines, new_lines)}

    def agree(old: int, new: int) -> bool:
        # What closes a finding tells of its fix, in new words, so its line is enough.
        closes_that_line = news[new].state != State.OPEN and news[new].line == (olds[old].line or -1)
        one, other = old_details[old], new_details[new]
        return closes_that_line or one <= other or other <= one

    left = olds.keys() - pairs.values()
    if len(left) * (len(news) - len(pairs)) <= _MOST_COMPARISONS:
        for new in sorted(news.keys() - pairs.keys()):
            fitting = [old for old in left if agree(old, new)]
            fitting = [old for old in fitting if olds[old].line == news[new].line] or fitting
            if len(fitting) == 1:
                pairs[new] = fitting[0]
                left.remove(fitting[0])
    return pairs


def _detail(finding: Finding) -> frozenset[str]:
    """What the detail adds to the title and the place. A test's output differs from run to run, and is ignored."""
    if finding.test:
        return frozenset()
    return frozenset(_words(finding.detail)) - _LABELS - {*_words(f"{finding.title} {finding.file or ''}")}


def _words(text: str) -> tuple[str, ...]:
    text = _LINES_IN_WORDS.sub("", _LINES_AFTER_A_FILE.sub(r"\1", text))
    return tuple(word for word in _WORD.findall(text.casefold()) if word not in _FILLER)


def _nearest_first(olds: Sequence[int], news: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Pairs two lists of lines by index. The nearest pair left is always next to each other once sorted."""
    row = sorted((line, at, side) for side, lines in enumerate([olds, news]) for at, line in enumerate(lines))
    before = {place: place - 1 for place in range(len(row))}
    after = {place: place + 1 for place in range(len(row))}
    gaps: list[tuple[int, int, int]] = []

    def offer(left: int, right: int) -> None:
        if left >= 0 and right < len(row) and row[left][2] != row[right][2]:
            heapq.heappush(gaps, (row[right][0] - row[left][0], left, right))

    for place in range(len(row)):
        offer(place, place + 1)
    paired: set[int] = set()
    while gaps:
        _, left, right = heapq.heappop(gaps)
        if paired.isdisjoint((left, right)):
            paired.update((left, right))
            yield (row[right][1], row[left][1]) if row[left][2] else (row[left][1], row[right][1])
            after[before[left]], before[after[right]] = after[right], before[left]
            offer(before[left], after[right])
