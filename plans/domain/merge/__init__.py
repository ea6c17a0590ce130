"""The three-way merge of a proposed plan into the live one. docs/reference/changes.md gives the rules."""

from plans.domain.merge.fields import Clash
from plans.domain.merge.handwork import Handwork, changes_from_blank, handwork_in, losses
from plans.domain.merge.replacing import aligned, as_proposal, is_untouched, restored, with_decisions
from plans.domain.merge.whole import Merged, merge

__all__ = [
    "Clash",
    "Handwork",
    "Merged",
    "aligned",
    "as_proposal",
    "changes_from_blank",
    "handwork_in",
    "is_untouched",
    "losses",
    "merge",
    "restored",
    "with_decisions",
]
