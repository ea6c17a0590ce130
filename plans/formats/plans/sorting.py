"""Tells what part each of some files could play in a plan."""

from collections.abc import Sequence

from plans.formats.plans import json_text, phases_reader
from plans.formats.plans.checklist import has_boxes
from plans.formats.plans.reading import PlanText
from plans.formats.plans.task_lines import is_own


def sorted_by_role(texts: Sequence[PlanText]) -> tuple[list[PlanText], list[PlanText], list[PlanText]]:
    """The overviews and the checklists of the `phases` format, and the files that are each a whole plan."""
    overviews, checklists, others = [], [], []
    for file in texts:
        if json_text.looks_like_json(*file):
            others.append(file)
        elif phases_reader.is_checklist(file):
            checklists.append(file)
        elif phases_reader.is_overview(file) and (len(texts) > 1 or not has_boxes(file.text)):
            overviews.append(file)
        elif has_boxes(file.text) or is_own(file.text):
            others.append(file)
    # Spec Kit's plan.md, beside its tasks.md, is a design with a few boxes of its own.
    listed = [file for file in others if not file.name.lower().endswith("plan.md")]
    return overviews, checklists, listed if listed or checklists else others
