"""Holds a plan against the real repository. docs/repository.md gives the rules."""

from plans.planning.grounding.codebase import Codebase
from plans.planning.grounding.marking import with_marks, with_real_stack

__all__ = ["Codebase", "with_marks", "with_real_stack"]
