"""A project's tabs. Pages that belong together share one, and are told apart in a row below it."""

from collections.abc import Sequence
from typing import NamedTuple

from plans.models import Project


class Tab(NamedTuple):
    route: str
    label: str
    keys: str = ""
    pages: Sequence[tuple[str, str]] = ()
    """The route and the label of each."""

    def holds(self, route: str) -> bool:
        return route == self.route or route in dict(self.pages)


def tabs_of(project: Project, *, with_settings: bool) -> list[Tab]:
    planned = project.has_plan
    plan = [("plan", "Tasks"), ("graph", "Graph"), ("files", "Files"), ("blueprint", "Blueprint")]
    design = [("design", "Text"), *[("trace", "Traceability")] * planned, ("documents", "Documents")]
    changes = [("changes", "Drafts and revisions"), ("schema_reports", "Schema reports")]
    tabs = [
        (Tab("plan", "Plan", "g p", plan), planned),
        (Tab("design", "Design", "g d", design), True),
        (Tab("review", "Review", "g r"), planned),
        (Tab("board", "Board", "g b"), project.is_approved),
        (Tab("findings", "Findings", "g f"), project.is_approved),
        (Tab("changes", "Changes", "g c", changes), planned),
        (Tab("runs", "Runs"), True),
        (Tab("history", "History", "g h"), True),
        (Tab("project_settings", "Settings"), with_settings),
    ]
    return [tab for tab, is_shown in tabs if is_shown]
