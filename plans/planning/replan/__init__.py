"""Plans again for a new version of the design, and only where it changed. docs/reference/changes.md gives the rules."""

from plans.planning.replan.run import replan

__all__ = ["replan"]
