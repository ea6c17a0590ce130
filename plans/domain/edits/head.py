"""Edits to the page that a lead reads first."""

from dataclasses import replace

from plans.domain.errors import BadInput
from plans.domain.plan import Overview, Plan


def change_head(
    plan: Plan, *, title: str | None = None, goal: str | None = None, overview: Overview | None = None
) -> Plan:
    """What is not given stays."""
    return replace(
        plan,
        title=plan.title if title is None else titled(title, "plan"),
        goal=plan.goal if goal is None else goal.strip(),
        overview=overview or plan.overview,
    )


def titled(title: str, thing: str) -> str:
    if not title.strip():
        raise BadInput(f"The {thing} has no title. Give it one.")
    return " ".join(title.split())
