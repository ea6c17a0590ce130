"""Decides from a design's size how many calls planning it takes, and estimates their cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from math import ceil

from plans.domain.design import Element
from plans.planning.llm.calls import tokens_in, tokens_of
from plans.planning.llm.quoting import quoted_elements

_ONE_PLAN = 7000
"""Tokens of design, about 25 KB. The plan of a longer one is too long to be written with care in one answer."""
_ONE_DRAFT = 10_000
_MOST_ELEMENTS = 100
"""That need work, in either kind of answer."""
_INSTRUCTIONS = 3000
"""The tokens that a prompt takes before it says anything about the design."""


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """For a run with one round of objections. A gap to fill or a repair adds a call, and a dispute two."""

    calls: int
    input_tokens: int
    output_tokens: int
    cost: Decimal | None = None
    """In US dollars, where the model's price is known. Caching makes it less."""

    def __str__(self) -> str:
        if not self.calls:
            return "The builtin engine asks no model, so it costs nothing."
        read, written = (round(tokens, -3) for tokens in (self.input_tokens, self.output_tokens))
        cost = "Its price is not known." if self.cost is None else f"That is about ${self.cost:,.2f}."
        tokens = f"{read:,} tokens in and {written:,} out"
        return f"Planning the whole design takes about {self.calls} calls, {tokens}. {cost}"


def fits_one_answer(elements: Sequence[Element], context: int) -> bool:
    size = _size(elements)
    has_room = _INSTRUCTIONS + 2 * size + _plan_size(size) <= context
    return has_room and size <= _ONE_PLAN and _work(elements) <= _MOST_ELEMENTS


def fits_one_draft(elements: Sequence[Element]) -> bool:
    return _size(elements) <= _ONE_DRAFT and _work(elements) <= _MOST_ELEMENTS


def most_areas(elements: Sequence[Element], room: int) -> int:
    """How many areas a model may lay out: ten for a design of 40 KB, and slowly more for a longer one."""
    return max(2, min(40, 1 + round((_size(elements) / 140) ** 0.5), room // 900))


def estimate_for(elements: Sequence[Element], context: int, room: int) -> Estimate:
    design, plan = tokens_in(quoted_elements("design", elements)), _plan_size(_size(elements))

    def parts(tokens: int) -> int:
        return ceil(tokens / max(room - _INSTRUCTIONS, room // 4))

    calls, sent = 1, design
    if not fits_one_answer(elements, context):
        drafts = max(3, ceil(_work(elements) / _MOST_ELEMENTS), ceil(design / _ONE_DRAFT), parts(design))
        sorts = max(parts(design), ceil(len(elements) / _MOST_ELEMENTS)) if parts(design) > 1 else 0
        calls += drafts + sorts
        sent += design + drafts * _INSTRUCTIONS + (room if sorts else 0)
    # Three reviews, of which one reads the design. The settling and the recheck see a part of each.
    calls += parts(plan + design) + 2 * parts(plan) + 2
    sent += 3 * plan + design + 2 * min(design, 3000) + (plan + design) * 2 // 3
    return Estimate(calls=calls, input_tokens=sent + calls * _INSTRUCTIONS, output_tokens=plan * 3 // 2)


def _size(elements: Sequence[Element]) -> int:
    return tokens_of(element.text for element in elements)


def _work(elements: Sequence[Element]) -> int:
    return sum(element.needs_work for element in elements)


def _plan_size(design: int) -> int:
    return 6000 + design * 3 // 4
