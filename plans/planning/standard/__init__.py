"""The routine work that a plan can end with. docs/reference/planning.md lists it."""

from plans.planning.standard.tasks import group_titles, standard_guidance, with_standard_tasks

__all__ = ["group_titles", "standard_guidance", "with_standard_tasks"]
