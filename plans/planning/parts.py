"""Work that may be too much for one call. It is halved until it fits, and again if an answer is cut off."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar

from plans.planning.asking import Ask, Asker, S, Unusable
from plans.planning.calls import Request, Waiting

MOST_ITEMS = 150
"""However large the context, an answer about more than this is too long to be careful."""
MOST_READ = 1000
"""The same, where the answer does not grow with the items."""
MOST_CUTS = 3
"""A model that is cut off even after this many halvings will not be helped by another."""

Item = TypeVar("Item")


class Work(Protocol[Item, S]):
    @property
    def items(self) -> Sequence[Item]: ...

    def ask(self, items: Sequence[Item], spare: int) -> Ask[S]:
        """`spare` is the tokens that may go on what is helpful but not needed."""

    def keep(self, items: Sequence[Item], answer: S) -> None: ...

    def give_up(self, items: Sequence[Item], name: str, reason: str) -> None: ...


@dataclass(frozen=True)
class _Part:
    items: Sequence[Any]
    suffix: str = ""
    cuts: int = 0

    def halves(self, cuts: int = 0) -> list["_Part"]:
        """The second half first, for the front of a queue."""
        middle = (len(self.items) + 1) // 2
        return [
            _Part(self.items[middle:], f"{self.suffix}.2", self.cuts + cuts),
            _Part(self.items[:middle], f"{self.suffix}.1", self.cuts + cuts),
        ]


def work_through(works: Sequence[Work[Item, S]], asker: Asker) -> None:
    """The works go side by side, and one that waits for `relay` holds up none of the others.

    A work's parts are asked in order, so each prompt can tell what the parts before it made.
    """
    queues = [(work, deque([_Part(work.items)])) for work in works]
    waiting = []
    while queues := [(work, parts) for work, parts in queues if parts]:
        asks = [_first_that_fits(work, parts, asker, MOST_ITEMS) for work, parts in queues]
        for (work, parts), ask, outcome in zip(queues, asks, asker.ask_all(asks), strict=True):
            part = parts.popleft()
            if isinstance(outcome, Request):
                waiting.append(outcome)
                parts.clear()
            elif not isinstance(outcome, Unusable):
                work.keep(part.items, outcome)
            elif outcome.cut_off and ask.divisible:
                parts.extendleft(part.halves(cuts=1))
            else:
                work.give_up(part.items, ask.name, outcome.reason)
    if waiting:
        raise Waiting(waiting)


def work_apart(works: Sequence[Work[Item, S]], asker: Asker) -> None:
    """For works with short answers. Every part is asked at once, and no answer is kept until all have come."""
    unasked = [(at, _Part(work.items)) for at, work in enumerate(works)]
    outcomes: list[tuple[int, _Part, str, S | Unusable | Request]] = []
    while unasked:
        fitted = [(at, *fit) for at, part in unasked for fit in _all_that_fit(works[at], part, asker)]
        unasked = []
        for (at, part, ask), outcome in zip(fitted, asker.ask_all([ask for *_, ask in fitted]), strict=True):
            if isinstance(outcome, Unusable) and outcome.cut_off and ask.divisible:
                unasked += [(at, half) for half in part.halves(cuts=1)]
            else:
                outcomes.append((at, part, ask.name, outcome))
    if waiting := [outcome for *_, outcome in outcomes if isinstance(outcome, Request)]:
        raise Waiting(waiting)
    for at, part, name, outcome in sorted(outcomes, key=lambda each: (each[0], each[1].suffix)):
        if isinstance(outcome, Unusable):
            works[at].give_up(part.items, name, outcome.reason)
        elif not isinstance(outcome, Request):
            works[at].keep(part.items, outcome)


def _all_that_fit(work: Work[Item, S], whole: _Part, asker: Asker) -> Iterator[tuple[_Part, Ask[S]]]:
    parts = deque([whole])
    while parts:
        ask = _first_that_fits(work, parts, asker, MOST_READ)
        yield parts.popleft(), ask


def _first_that_fits(work: Work[Item, S], parts: deque[_Part], asker: Asker, most: int) -> Ask[S]:
    while True:
        part = parts[0]
        spare = asker.spare(work.ask(part.items, 0)) if len(part.items) <= most else -1
        if spare >= 0 or len(part.items) <= 1:
            # It may be the prompt that the server cut, so each cut also halves what is only helpful.
            ask = work.ask(part.items, max(0, spare) >> part.cuts)
            divisible = len(part.items) > 1 and part.cuts < MOST_CUTS
            return replace(ask, name=ask.name + part.suffix, divisible=divisible)
        parts.extendleft(parts.popleft().halves())
