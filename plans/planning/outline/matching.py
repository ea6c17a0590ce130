"""Finds the few things that a text is most like, in time that does not grow with the design."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from functools import lru_cache
from typing import Generic, TypeVar

from plans.planning.outline.vocabulary import words
from plans.text.words import rarity, subjects

T = TypeVar("T", bound=Hashable)

MOST_HOLDERS = 32
"""A term that more things share tells none of them apart, and is not looked up."""
_NAME_SHARE = 0.4
_USUAL_TERMS = 30

terms_of = lru_cache(maxsize=65_536)(subjects)


class SimilarityIndex(Generic[T]):
    """An inverted index. A word's weight depends only on what contains it, so unrelated edits change no score."""

    def __init__(self, entries: Iterable[tuple[T, str, Iterable[str]]]) -> None:
        """Each entry is a thing, its name and its texts."""
        self._holders: dict[str, list[T]] = defaultdict(list)
        self._names: dict[T, frozenset[str]] = {}
        self._damping: dict[T, float] = {}
        for thing, name, texts in entries:
            self._names[thing] = terms_of(words("part").sub(" ", name))
            terms = terms_of(name).union(*map(terms_of, texts))
            # A long text holds a bit of everything.
            self._damping[thing] = min(1.0, (_USUAL_TERMS / max(len(terms), 1)) ** 0.3)
            for term in terms:
                self._holders[term].append(thing)
        self._weights = defaultdict(lambda: rarity(0), {t: rarity(len(h)) for t, h in self._holders.items()})
        self._name_weights = {
            thing: max(sum(map(self._weights.__getitem__, name)), 1.0) for thing, name in self._names.items()
        }

    def scores(self, *texts: str) -> Mapping[T, float]:
        """From 0 to 1: how much of the texts each thing holds, and how much of its name they hold."""
        terms = sorted(frozenset().union(*map(terms_of, texts)))
        total = sum(map(self._weights.__getitem__, terms))
        found: dict[T, float] = defaultdict(float)
        for term in terms:
            holders = self._holders.get(term, ())
            weight = self._weights[term]
            for thing in holders if len(holders) <= MOST_HOLDERS else ():
                found[thing] += (1 - _NAME_SHARE) * self._damping[thing] * weight / total
                if term in self._names[thing]:
                    found[thing] += _NAME_SHARE * weight / self._name_weights[thing]
        return found

    def like(self, *texts: str, least: float) -> list[T]:
        """The things that score at least `least`, best first."""
        return ranked(self.scores(*texts), least)


def ranked(scores: Mapping[T, float], least: float) -> list[T]:
    return sorted((thing for thing in scores if scores[thing] >= least), key=lambda thing: -scores[thing])
