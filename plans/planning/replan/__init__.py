"""Plans again for a new version of the design, and only where it changed. docs/changes.md gives the rules."""

from plans.planning.replan.run import STEPS, replan

__all__ = ["STEPS", "replan"]
