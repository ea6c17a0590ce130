"""Matches the elements of a new version of a design with those of the old version."""

from plans.domain.matching.elements import (
    DesignChanges,
    Match,
    affected_tasks,
    as_planned,
    is_withdrawn,
    match_elements,
    onto_design,
    with_citations,
    without_dropped,
)
from plans.domain.matching.splits import with_splits

__all__ = [
    "DesignChanges",
    "Match",
    "affected_tasks",
    "as_planned",
    "is_withdrawn",
    "match_elements",
    "onto_design",
    "with_citations",
    "with_splits",
    "without_dropped",
]
