"""Fills in what two designs leave unsaid about their tables, so that silence is never read as a change."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from plans.domain.contracts import Column, Constraint, Rule, Table


def comparable(old: Sequence[Table], new: Sequence[Table]) -> tuple[Mapping[str, Table], Mapping[str, Table]]:
    """A table that a design only alters exists on both sides: it is neither created nor dropped."""
    before, after = ({table.name: table for table in tables} for tables in (old, new))
    for name, table in list(after.items()):
        if table.partial:
            was = before.get(name, Table(name=name, partial=True))
            going = (each for each in table.dropped if each not in was.dropped and not was.column(each))
            before[name] = replace(was, columns=(*was.columns, *(Column(name=each) for each in going)))
            after[name] = table if was.partial else _overlaid(was, table)
    for name, table in before.items():
        if name in after:
            after[name] = replace(after[name], columns=tuple(_typed(table, c) for c in after[name].columns))
        elif table.partial:
            after[name] = Table(name=name, partial=True)
    return _with_targets(before), _with_targets(after)


def _overlaid(whole: Table, changes: Table) -> Table:
    columns = {column.name: column for column in (*whole.columns, *changes.columns)}
    constraints = {each.name: each for each in (*whole.constraints, *changes.constraints)}
    gone = set(changes.dropped)
    return replace(
        whole,
        columns=tuple(column for name, column in columns.items() if name not in gone),
        constraints=tuple(each for each in constraints.values() if gone.isdisjoint(each.columns)),
    )


def _typed(old: Table, column: Column) -> Column:
    was = old.column(column.name)
    return replace(column, type=was.type, values=was.values) if was and not column.type else column


def _with_targets(tables: Mapping[str, Table]) -> Mapping[str, Table]:
    """`REFERENCES orders` and `REFERENCES orders (id)` are one foreign key."""
    keys = {t.name: c.columns for t in tables.values() for c in t.constraints if c.rule is Rule.PRIMARY_KEY}

    def spelled_out(each: Constraint) -> Constraint:
        return replace(each, target_columns=each.target_columns or keys.get(each.target, ()))

    return {
        name: replace(table, constraints=tuple(dict.fromkeys(map(spelled_out, table.constraints))))
        for name, table in tables.items()
    }
