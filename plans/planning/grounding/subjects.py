"""Finds the source that a passage is about, where the passage names none."""

import math
import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from plans.domain.words import subjects
from plans.planning.grounding.codebase import Codebase

_OPENING = 200
"""Characters. A file often begins by saying what it is for."""
_MOST_NAMESAKES = 40
_LEAST_SCORE = 1.1
_CLEAR_LEAD = 1.08
_MOST_TIED = 3
_NAMED_FOLDER = 0.6


class _Terms(NamedTuple):
    name: frozenset[str]
    folder: frozenset[str]
    contents: frozenset[str]


class Subjects:
    """A file is a candidate only if the passage has a word of its name. Rare words count most."""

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
        """The best, and any about as good. `context` helps to choose, and a file must know each word of `needs`."""
        wanted, needed = subjects(subject), subjects(needs)
        known = wanted | subjects(context)
        lists = (self._named.get(term, ()) for term in wanted)
        paths = sorted({path for named in lists if len(named) <= _MOST_NAMESAKES for path in named})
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
        """1 for a term that one file holds, and nearly 0 for one that all do."""
        size = len(self._terms) + 1
        return math.fsum(math.log(size / self._holders[term]) / math.log(size) for term in terms)
