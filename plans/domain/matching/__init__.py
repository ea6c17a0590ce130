"""Which element of a new version of a design is which of the old."""

from plans.domain.matching.elements import (
    DesignChanges,
    Match,
    affected_tasks,
    match_elements,
    with_citations,
)
from plans.domain.matching.relinking import is_withdrawn, onto_design, without_dropped

__all__ = [
    "DesignChanges",
    "Match",
    "affected_tasks",
    "is_withdrawn",
    "match_elements",
    "onto_design",
    "with_citations",
    "without_dropped",
]
