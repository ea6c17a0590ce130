"""Plans as files. To add an export, write its module and give it a line in EXPORTS."""

from collections.abc import Mapping
from importlib import import_module
from typing import NamedTuple

from plans.domain.plan import Plan
from plans.errors import BadInput
from plans.text.phrases import excerpt, listing


class Export(NamedTuple):
    label: str
    description: str
    module: str
    """Where its `write` is. Together the writers take longer to import than a large plan takes to check."""
    entry: str
    """The file that a reader opens first. A part in braces comes from the plan."""


EXPORTS = {
    "json": Export(
        "JSON", "The whole plan, for scripts and for import.", "plans.formats.plan_json", "plan.json"
    ),
    "phases": Export("Phases", "An overview, and a checklist for each phase.", ".phases", "PLAN.MD"),
    "briefs": Export("Briefs", "One file for each task, to hand to its builder.", ".briefs", "BRIEFS.md"),
    "delivery": Export(
        "Delivery", "One document for review, with a graph.", ".delivery", "docs/plan/{date}-{feature}.md"
    ),
    "openspec": Export(
        "OpenSpec",
        "A change with its spec, tasks and handoff.",
        ".openspec",
        "openspec/changes/{feature}/proposal.md",
    ),
    "blueprint": Export(
        "Blueprint", "Contracts, a task graph and who owns each file.", ".blueprint", "TASK-GRAPH.md"
    ),
    "csv": Export("CSV", "A row for each task, for a spreadsheet, Jira or Linear.", ".csv", "plan.csv"),
    "stages": Export(
        "Stages", "Batches of prompts that agents can run side by side.", ".stages", "stages.json"
    ),
    "taskmaster": Export(
        "Task Master", "The tasks.json that Task Master reads.", ".taskmaster", ".taskmaster/tasks/tasks.json"
    ),
}


def export_plan(plan: Plan, format: str) -> Mapping[str, str]:  # noqa: A002
    """The text of each file, by its relative path. The same plan always gives the same text."""
    if format not in EXPORTS:
        raise BadInput(
            f"There is no format called {excerpt(format)!r}. The formats are {listing([*EXPORTS], len(EXPORTS))}."
        )
    files: Mapping[str, str] = import_module(EXPORTS[format].module, __name__).write(plan)
    return files
