"""Plans as files. To add a format, write its module and give it a line in EXPORTS or READERS."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from plans.domain.errors import BadInput, TooLarge
from plans.domain.limits import DEFAULT_LIMITS, Limits
from plans.domain.phrases import excerpt, listing
from plans.domain.plan import Plan
from plans.formats.decoding import decode
from plans.formats.plans import briefs, json_format, phases
from plans.formats.plans.json_format import plan_from_data, plan_to_data
from plans.formats.plans.reading import ReadPlan

__all__ = ["EXPORTS", "ReadPlan", "export_plan", "plan_from_data", "plan_to_data", "read_plan"]


class Export(NamedTuple):
    label: str
    description: str
    writer: Callable[[Plan], Mapping[str, str]]
    entry: str
    """The file that it writes for any plan, and that a reader opens first."""


class Reader(NamedTuple):
    recognises: Callable[[str, str], bool]
    """Takes a file's name and text."""
    read: Callable[[str, str, Limits], ReadPlan]


EXPORTS = {
    "json": Export(
        "JSON", "The whole plan, for scripts and for import.", json_format.write, json_format.FILE
    ),
    "phases": Export("Phases", "An overview, and a checklist for each phase.", phases.write, phases.OVERVIEW),
    "briefs": Export("Briefs", "One file for each task, to hand to its builder.", briefs.write, briefs.INDEX),
}
READERS = {
    "json": Reader(json_format.recognises, json_format.read),
}


def export_plan(plan: Plan, format: str) -> Mapping[str, str]:  # noqa: A002
    """The text of each file, by its relative path. The same plan always gives the same text."""
    if format not in EXPORTS:
        raise BadInput(
            f"There is no format called {excerpt(format)!r}. The formats are {listing([*EXPORTS])}."
        )
    return EXPORTS[format].writer(plan)


def read_plan(name: str, content: bytes, limits: Limits = DEFAULT_LIMITS) -> ReadPlan:
    """Raises BadInput if the file is no plan. A plan that is merely unsound is left for the checks."""
    if len(content) > limits.file_bytes:
        raise TooLarge(
            f"{name} is over the limit of {limits.file_bytes:,} bytes for a file. "
            f"Split the plan, or raise {Limits.variable('file_bytes')}."
        )
    text = decode(name, content)
    for reader in READERS.values():
        if reader.recognises(name, text):
            return reader.read(name, text, limits)
    raise BadInput(f"{name} is not a plan in a format that Planner reads. Give one in: {', '.join(READERS)}.")
