"""Plans as files. To add an export, write its module and give it a line in EXPORTS. `files` finds the reader."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from plans.domain.errors import BadInput
from plans.domain.phrases import excerpt, listing
from plans.domain.plan import Plan
from plans.formats.plans import (
    blueprint,
    briefs,
    csv_format,
    delivery,
    json_format,
    openspec,
    phases,
    stages,
    taskmaster,
)
from plans.formats.plans.files import read_plan, read_plan_files, ticked_tasks
from plans.formats.plans.json_format import plan_from_data, plan_to_data
from plans.formats.plans.reading import ReadPlan
from plans.formats.plans.tracing import with_design

__all__ = [
    "EXPORTS",
    "ReadPlan",
    "export_plan",
    "plan_from_data",
    "plan_to_data",
    "read_plan",
    "read_plan_files",
    "ticked_tasks",
    "with_design",
]


class Export(NamedTuple):
    label: str
    description: str
    writer: Callable[[Plan], Mapping[str, str]]
    entry: str
    """The file that a reader opens first. A part in braces comes from the plan."""


EXPORTS = {
    "json": Export(
        "JSON", "The whole plan, for scripts and for import.", json_format.write, json_format.FILE
    ),
    "phases": Export("Phases", "An overview, and a checklist for each phase.", phases.write, phases.OVERVIEW),
    "briefs": Export("Briefs", "One file for each task, to hand to its builder.", briefs.write, briefs.INDEX),
    "delivery": Export("Delivery", "One document for review, with a graph.", delivery.write, delivery.FILE),
    "openspec": Export(
        "OpenSpec", "A change with its spec, tasks and handoff.", openspec.write, openspec.PROPOSAL
    ),
    "blueprint": Export(
        "Blueprint", "Contracts, a task graph and who owns each file.", blueprint.write, blueprint.ENTRY
    ),
    "csv": Export(
        "CSV", "A row for each task, for a spreadsheet, Jira or Linear.", csv_format.write, csv_format.FILE
    ),
    "stages": Export(
        "Stages", "Batches of prompts that agents can run side by side.", stages.write, stages.FILE
    ),
    "taskmaster": Export(
        "Task Master", "The tasks.json that Task Master reads.", taskmaster.write, taskmaster.FILE
    ),
}


def export_plan(plan: Plan, format: str) -> Mapping[str, str]:  # noqa: A002
    """The text of each file, by its relative path. The same plan always gives the same text."""
    if format not in EXPORTS:
        raise BadInput(
            f"There is no format called {excerpt(format)!r}. The formats are {listing([*EXPORTS], len(EXPORTS))}."
        )
    return EXPORTS[format].writer(plan)
