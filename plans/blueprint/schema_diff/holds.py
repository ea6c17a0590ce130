"""The schema changes that need a lead's approval, and the tasks that wait for it."""

import re
from collections.abc import Sequence

from plans.blueprint.schema_diff.comparing import schema_changes
from plans.blueprint.schema_diff.risks import ChangeKind, MigrationReport, Risk, SchemaChange
from plans.domain.contracts import Table
from plans.domain.ownership import parts_of
from plans.domain.plan import Plan, Task

HighChange = tuple[str, str | None, ChangeKind, str]


def high_changes(report: MigrationReport) -> set[HighChange]:
    """Without their SQL, which also depends on the changes beside them."""
    return {(c.table, c.column, c.change, c.detail) for c in report.changes if c.risk is Risk.HIGH}


def with_safe_changes(old: Sequence[Table], new: Sequence[Table]) -> tuple[Table, ...]:
    """`old`, with each table of `new` that is reached without a HIGH change. Work on those is not held."""
    tables = {table.name: table for table in old}
    for table in new:
        before = [tables[table.name]] if table.name in tables else []
        if before != [table] and schema_changes(before, [table]).risk is not Risk.HIGH:
            tables[table.name] = table
    return tuple(tables.values())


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
    mention = _mention_of(risky)
    return tuple(
        task.id
        for task in plan.top_level_tasks
        if not task.status.settled
        and any(
            defining.intersection(part.covers) or mention.search(_text(plan, part))
            for part in parts_of(plan, task)
        )
    )


def _mention_of(changes: Sequence[SchemaChange]) -> re.Pattern[str]:
    """A table called `refund` is not touched by every task about refunds: a plain word must be marked as a name.

    A column's name counts wherever it stands, since whoever uses a column seldom names its table.
    """
    tables = "|".join({_spellings(change.table) for change in changes})
    columns = (re.split(r"_|(?<=[a-z])(?=[A-Z])", change.column) for change in changes if change.column)
    names = {_spellings(change.table) for change in changes if "_" in change.table}
    names |= {"[_ ]?".join(map(re.escape, words)) for words in columns}
    # One branch for each kind of sign, since a branch for each name would be tried at every character.
    marked = rf"`(?:{tables})[`.]|\b(?:{tables}) (?:table|model)\b|\btable (?:{tables})\b"
    return re.compile(rf"{marked}|\b(?:{'|'.join(names)})\b" if names else marked, re.IGNORECASE)


def _spellings(name: str) -> str:
    """`two_factor_codes` is `TwoFactorCode` in code."""
    words = name.rpartition(".")[2].removesuffix("s").split("_")
    return "_?".join(map(re.escape, words)) + "s?"


def _text(plan: Plan, task: Task) -> str:
    cited = (plan.elements_by_id[id_].text for id_ in task.covers if id_ in plan.elements_by_id)
    return "\n".join([task.title, task.objective, *task.acceptance, *task.tests, *task.edge_cases, *cited])
