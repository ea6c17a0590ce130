"""Cuts a long series of passages into runs that are each a task's worth."""

from collections.abc import Sequence
from itertools import pairwise

from plans.domain.design import Element
from plans.planning.builtin.clauses import order_in, wish_in, without_id
from plans.planning.builtin.matching import terms_of
from plans.planning.builtin.prose import own_heading, plain

_LONGEST_RUN = 4
_NEARBY_RUNS = 4
_AKIN = 0.25
_ALIKE = 0.5
"""Something more that a person can do deserves a title, unless it is nearly the same thing."""


def in_parts(elements: Sequence[Element], most: int) -> list[list[Element]]:
    """As few runs as will do, of about one length."""
    count = -(-len(elements) // most)
    bounds = [at * len(elements) // count for at in range(count + 1)] if count else []
    return [list(elements[start:end]) for start, end in pairwise(bounds)]


def runs_of(elements: Sequence[Element]) -> list[list[Element]]:
    """Each passage joins the nearby run that it has most in common with, so an edit moves only its neighbours."""
    runs: list[list[Element]] = []
    for element in elements:
        nearby = [run for run in reversed(runs[-_NEARBY_RUNS:]) if len(run) < _LONGEST_RUN]
        ties = [sum(_overlap(element, other) for other in run) / len(run) for run in nearby]
        if ties and max(ties) >= (
            _ALIKE if (wish_in(element) or order_in(element)).startswith("Let ") else _AKIN
        ):
            nearby[ties.index(max(ties))].append(element)
        elif runs and not element.own_id and _is_slight(element):
            runs[-1].append(element)
        else:
            runs.append([element])
    return runs


def _is_slight(element: Element) -> bool:
    """Code or a remark, which goes with the passage above it."""
    return not (order_in(element) or wish_in(element))


def _overlap(one: Element, other: Element) -> float:
    mine, theirs = (
        terms_of(own_heading(e.text) or wish_in(e).removeprefix("Let users ") or without_id(plain(e.text)))
        for e in (one, other)
    )
    return len(mine & theirs) / max(min(len(mine), len(theirs)), 1)
