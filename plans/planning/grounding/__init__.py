"""Holds a plan against the real repository. docs/reference/planning.md gives the rules."""

from plans.planning.grounding.codebase import Codebase, with_marks, with_real_stack

__all__ = ["Codebase", "with_marks", "with_real_stack"]
