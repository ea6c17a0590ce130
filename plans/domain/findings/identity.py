"""Knows a finding again in a later report, where its lines have moved and its words have changed a little."""

import heapq
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from plans.domain.findings.finding import Finding
from plans.domain.paths import file_key
from plans.domain.words import subjects

# Each finding is compared with a few that share its rarest words, so the work grows with their number alone.
_RAREST_WORDS = 3
_CANDIDATES_BY_WORD = 8
_DETAIL_COMPARED = 1000

_LINE_NUMBERS = re.compile(
    r"(?<=[^\W\d])(?::|#L)\d+(?:[-\u2013:]L?\d+)*|\b(?:lines? |L)\d+(?: ?[-\u2013] ?L?\d+)?", re.IGNORECASE
)
_NAME = re.compile(
    r"`([^`]+)`|(?<!\w)['\"\u2018“]([^'\"\u2019”\s]+)['\"\u2019”]|\b(\w*(?:\d|_|[a-z][A-Z])[\w.]*)"
)


@dataclass(frozen=True)
class _Wording:
    """What some findings of one file have in common."""

    kind: str
    file: str
    title: str


@dataclass(frozen=True)
class _Gist:
    title: frozenset[str]
    detail: frozenset[str]
    ending: frozenset[str]
    """The title's last word, which tends to name what is at fault."""
    names: frozenset[str]
    """Identifiers and figures. Rewording may add or drop one, but does not swap one for another."""


def pair_up(known: Sequence[Finding], new: Sequence[Finding]) -> Mapping[int, int]:
    """For each new finding that is a known one seen again, its index in `new` and that one's in `known`."""
    pairing = _Pairing(known, new)
    pairing.pair_equals(lambda finding: finding.test or (_wording(finding), _plain(finding.detail)))
    pairing.pair_equals(lambda finding: finding.test or _wording(finding))
    pairing.pair_reworded(lambda file: file)
    pairing.pair_reworded(posixpath.basename)
    return dict(sorted(pairing.pairs.items()))


class _Pairing:
    def __init__(self, known: Sequence[Finding], new: Sequence[Finding]) -> None:
        self.known, self.new = known, new
        self.pairs: dict[int, int] = {}
        self.taken: set[int] = set()

    def pair_equals(self, key: Callable[[Finding], Hashable]) -> None:
        olds: dict[Hashable, list[int]] = defaultdict(list)
        news: dict[Hashable, list[int]] = defaultdict(list)
        for at, finding in enumerate(self.known):
            if at not in self.taken:
                olds[key(finding)].append(at)
        for at, finding in enumerate(self.new):
            if olds and at not in self.pairs:
                news[key(finding)].append(at)
        for shared in olds.keys() & news.keys():
            self._pair_by_line(olds[shared], news[shared])

    def pair_reworded(self, place: Callable[[str], str]) -> None:
        if len(self.pairs) in {len(self.known), len(self.new)}:
            return
        olds, news = _by_wording(self.known, self.taken), _by_wording(self.new, self.pairs)
        gists = {wording: _gist(self.known[ats[0]]) for wording, ats in olds.items()}
        by_word: dict[tuple[str, str, str], list[_Wording]] = defaultdict(list)
        for old, gist in gists.items():
            for word in _clues(gist):
                by_word[old.kind, place(old.file), word].append(old)
        matches = []
        for wording, ats in news.items():
            gist = _gist(self.new[ats[0]])
            keys = ((wording.kind, place(wording.file), word) for word in _clues(gist))
            rarest = sorted((by_word[key] for key in keys if key in by_word), key=len)[:_RAREST_WORDS]
            for old in dict.fromkeys(old for alike in rarest for old in islice(alike, _CANDIDATES_BY_WORD)):
                if _same_file(old.file, wording.file) and (likeness := _likeness(gists[old], gist)):
                    gap = abs((self.known[olds[old][0]].line or 0) - (self.new[ats[0]].line or 0))
                    matches.append(((-likeness, gap), olds[old], ats))
        for _, old_ats, new_ats in sorted(matches, key=lambda match: match[0]):
            if old_ats and new_ats:
                self._pair_by_line(old_ats, new_ats)
                old_ats[:] = (at for at in old_ats if at not in self.taken)
                new_ats[:] = (at for at in new_ats if at not in self.pairs)

    def _pair_by_line(self, olds: Sequence[int], news: Sequence[int]) -> None:
        old_lines = [self.known[at].line or 0 for at in olds]
        new_lines = [self.new[at].line or 0 for at in news]
        for old, new in _nearest_first(old_lines, new_lines):
            self.pairs[news[new]] = olds[old]
            self.taken.add(olds[old])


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


def _by_wording(findings: Sequence[Finding], paired: Container[int]) -> dict[_Wording, list[int]]:
    """A test case is known by its name alone, so those are left out."""
    found = defaultdict(list)
    for at, finding in enumerate(findings):
        if not finding.test and at not in paired:
            found[_wording(finding)].append(at)
    return found


def _wording(finding: Finding) -> _Wording:
    return _Wording(finding.kind, file_key(finding.file) if finding.file else "", _plain(finding.title))


def _plain(text: str) -> str:
    return " ".join(_LINE_NUMBERS.sub("", text).casefold().split())


def _gist(finding: Finding) -> _Gist:
    title = _LINE_NUMBERS.sub("", finding.title)
    names = ("".join(groups).casefold().rstrip("().") for groups in _NAME.findall(title))
    detail = _LINE_NUMBERS.sub("", finding.detail[:_DETAIL_COMPARED])
    told = subjects(detail) - subjects(finding.file or "")
    return _Gist(subjects(title), told, subjects(title.rpartition(" ")[2]), frozenset(names))


def _clues(gist: _Gist) -> list[str]:
    """Words, and pairs of them, which stay rare even among thousands of titles from one file."""
    words = sorted(gist.title)
    return [*map(" ".join, pairwise(words)), *words]


def _same_file(one: str, other: str) -> bool:
    """One report may give a path in full, and the next only its end."""
    return one == other or one.endswith(f"/{other}") or other.endswith(f"/{one}")


def _likeness(one: _Gist, other: _Gist) -> float:
    """Zero for different problems."""
    if one.names - other.names and other.names - one.names:
        return 0
    titles = _overlap(one.title, other.title)
    if one.title <= other.title or other.title <= one.title:
        return titles if titles >= 0.5 else 0
    # A word was swapped: for a synonym, or for another subject. The rest must then agree all the more.
    told, retold = one.detail - one.title, other.detail - other.title
    details_agree = len(told & retold) >= 6 and _overlap(told, retold) >= 0.7
    ends_apart = one.ending - other.title and other.ending - one.title
    return titles if titles >= (0.7 if ends_apart else 0.6) or (titles >= 0.3 and details_agree) else 0


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / max(1, len(one | other))
