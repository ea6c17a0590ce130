"""Plans that come as files, one module for each format. `files` finds the reader."""

from plans.imports.files import read_plan_files, ticked_tasks
from plans.imports.tracing import with_design

__all__ = ["read_plan_files", "ticked_tasks", "with_design"]
