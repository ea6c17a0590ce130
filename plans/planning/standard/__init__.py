"""The routine work that every plan ends with, unless it is there already. docs/standard-tasks.md lists it."""

from plans.planning.standard.tasks import standard_guidance, with_standard_tasks

__all__ = ["standard_guidance", "with_standard_tasks"]
