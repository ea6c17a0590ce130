"""The tasks that a risky change to the schema concerns."""

import re
from collections.abc import Iterator

from plans.domain.migration.report import ChangeKind, MigrationReport, Risk, SchemaChange
from plans.domain.ownership import parts_of
from plans.domain.plan import Plan, Task


def tasks_touched(plan: Plan, report: MigrationReport) -> tuple[str, ...]:
    """The open top-level tasks that define a table with a HIGH change, or that name it or the column.

    A table that is dropped has left the design, so the tasks that define the other tables drop it.
    """
    risky = [change for change in report.changes if change.risk is Risk.HIGH]
    if not risky:
        return ()
    names = {change.table for change in risky}
    drops_table = any(change.change is ChangeKind.DROP_TABLE for change in risky)
    tables = (table for table in plan.contracts.tables if drops_table or table.name in names)
    defining = {source.element for table in tables for source in table.sources}
    mention = re.compile("|".join(sign for change in risky for sign in _signs(change)), re.IGNORECASE)
    return tuple(
        task.id
        for task in plan.top_level_tasks
        if not task.status.settled
        and any(
            defining.intersection(part.covers) or mention.search(_text(plan, part))
            for part in parts_of(plan, task)
        )
    )


def _signs(change: SchemaChange) -> Iterator[str]:
    """A table called `refund` is not touched by every task about refunds: a plain word must be marked as a name."""
    table, column = _spellings(change.table), _spellings(change.column or "")
    yield rf"`{table}[`.]|\b{table} (?:table|model)\b|\btable {table}\b"
    if "_" in change.table:
        yield rf"\b{table}\b"
    if change.column:
        yield rf"\b{table}\.{column}\b"
        if "_" in change.column.removesuffix("_id").removesuffix("_at"):
            yield rf"\b{column}\b"


def _spellings(name: str) -> str:
    """`two_factor_codes` is `TwoFactorCode` in code."""
    words = name.rpartition(".")[2].removesuffix("s").split("_")
    return "_?".join(map(re.escape, words)) + "s?"


def _text(plan: Plan, task: Task) -> str:
    cited = (plan.elements_by_id[id_].text for id_ in task.covers if id_ in plan.elements_by_id)
    return "\n".join([task.title, task.objective, *task.acceptance, *task.tests, *task.edge_cases, *cited])
