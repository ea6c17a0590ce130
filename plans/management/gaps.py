"""The problems of an imported plan, cut down to what a team can read in a minute."""

from collections.abc import Iterator
from itertools import islice

from plans.domain.checks import Report
from plans.domain.phrases import count
from plans.domain.plan import Plan
from plans.management.outline import Outline

_MOST_PASSAGES = 3


def gaps_first(plan: Plan, report: Report, outline: Outline) -> Iterator[str]:
    """Every error but the uncovered passages with no id, then a few of those, then the warnings in brief."""
    lines = outline.problems(fold=True)
    passages = []
    for error, line in zip(report.errors, islice(lines, len(report.errors)), strict=True):
        if error.code == "uncovered-element" and not plan.elements_by_id[error.subject].own_id:
            passages.append(line)
        else:
            yield line
    yield from passages[:_MOST_PASSAGES]
    if others := passages[_MOST_PASSAGES:]:
        yield f"        Likewise {count(len(others), 'more passage')} with no id. --all lists every problem."
    yield from lines
