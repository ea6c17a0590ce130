"""Joins a proposal with the plan as it stands now. docs/changes.md gives the rules."""

from plans.domain.merge.aligning import aligned, without_peoples_tasks
from plans.domain.merge.fields import Clash
from plans.domain.merge.restoring import restored
from plans.domain.merge.whole import Merged, merge

__all__ = ["Clash", "Merged", "aligned", "merge", "restored", "without_peoples_tasks"]
