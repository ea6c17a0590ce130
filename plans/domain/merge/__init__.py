"""Joins a proposal with the plan as it stands now. docs/changes.md gives the rules."""

from plans.domain.merge.aligning import aligned, restored
from plans.domain.merge.fields import Clash
from plans.domain.merge.whole import Merged, merge

__all__ = ["Clash", "Merged", "aligned", "merge", "restored"]
