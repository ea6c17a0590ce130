"""Pairs the items of an old list and a new list one to one, applying the most reliable rule first."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Generic, TypeVar

from plans.text.words import rarity

T = TypeVar("T")

# A thing is compared only with the few that share most of its rarest words, which keeps the work linear.
_RAREST_WORDS = 6
_MOST_HOLDERS = 200
_MOST_RIVALS = 8


class Pairing(Generic[T]):
    """The state of a pairing. Call its methods in order: each pairs only what the earlier ones left."""

    def __init__(self, old: Mapping[str, T], new: Mapping[str, T]) -> None:
        self.old, self.new = dict(old), dict(new)
        """What is still unpaired, by id."""
        self.pairs: dict[str, str] = {}
        """The new id for each old one."""

    def take(self, candidates: Iterable[tuple[str, str]]) -> None:
        for old_id, new_id in candidates:
            if old_id in self.old and new_id in self.new:
                del self.old[old_id], self.new[new_id]
                self.pairs[old_id] = new_id

    def by_sign(self, sign: Callable[[T], Hashable]) -> None:
        """Pairs, in order, the items for which `sign` gives the same key. An empty key pairs nothing."""
        waiting: dict[Hashable, deque[str]] = defaultdict(deque)
        for old_id, thing in self.old.items():
            if mark := sign(thing):
                waiting[mark].append(old_id)
        for new_id, thing in list(self.new.items()):
            if queue := waiting.get(sign(thing)):
                self.take([(queue.popleft(), new_id)])

    def by_votes(self, votes: Iterable[tuple[str, str]]) -> None:
        """Pairs the most frequent candidates first."""
        self.take(pair for pair, _ in Counter(votes).most_common())

    def by_likeness(
        self, words: Callable[[T], frozenset[str]], least: float, bonus: Callable[[T, T], float]
    ) -> None:
        """Likeness is the share of words in common, from 0 to 1, in which rare words count for more."""
        old = {id_: words(thing) for id_, thing in self.old.items()}
        new = {id_: words(thing) for id_, thing in self.new.items()}
        holders = defaultdict(list)
        for old_id, found in old.items():
            for word in found:
                holders[word].append(old_id)

        def weight(found: frozenset[str]) -> float:
            return sum(rarity(len(holders.get(word, ())) or 1) for word in found)

        weights = {id_: weight(found) for id_, found in old.items()}
        scored = []
        for new_id, found in new.items():
            own = weight(found)
            rare = sorted((len(holders[word]), word) for word in found if word in holders)[:_RAREST_WORDS]
            near = Counter(id_ for times, word in rare if times <= _MOST_HOLDERS for id_ in holders[word])
            rivals = {id_ for id_, _ in near.most_common(_MOST_RIVALS)}
            for old_id in rivals | ({new_id} & old.keys()):
                if shared := found & old[old_id]:
                    likeness = 2 * weight(shared) / (own + weights[old_id])
                    scored.append((likeness + bonus(self.old[old_id], self.new[new_id]), old_id, new_id))
        self.take(
            (old_id, new_id) for score, old_id, new_id in sorted(scored, reverse=True) if score >= least
        )
