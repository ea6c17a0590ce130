"""Sorts uploaded files by their role in a plan: overview, phase checklist or whole plan."""

from collections.abc import Sequence

from plans.formats import json_text
from plans.formats.checklist import has_boxes
from plans.formats.reading import PlanText
from plans.formats.task_lines import is_own
from plans.imports import phases


def sorted_by_role(texts: Sequence[PlanText]) -> tuple[list[PlanText], list[PlanText], list[PlanText]]:
    """The overviews and the checklists of the `phases` format, and the files that are each a whole plan."""
    overviews, checklists, others = [], [], []
    for file in texts:
        if json_text.looks_like_json(*file):
            others.append(file)
        elif phases.is_checklist(file):
            checklists.append(file)
        elif phases.is_overview(file) and (len(texts) > 1 or not has_boxes(file.text)):
            overviews.append(file)
        elif has_boxes(file.text) or is_own(file.text):
            others.append(file)
    # Spec Kit's plan.md, beside its tasks.md, is a design with a few boxes of its own.
    listed = [file for file in others if not file.name.lower().endswith("plan.md")]
    return overviews, checklists, listed if listed or checklists else others
