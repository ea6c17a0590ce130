"""Adds a constraint to a table, and names it as the database would."""

from collections.abc import Iterator
from dataclasses import replace

from plans.domain.contracts import Constraint, Rule, Table

_SUFFIXES = {Rule.PRIMARY_KEY: "pkey", Rule.UNIQUE: "key", Rule.FOREIGN_KEY: "fkey", Rule.CHECK: "check"}
_LONGEST_NAME = 63


def with_constraint(table: Table, constraint: Constraint, dialect: str = "postgres") -> Table:
    """Under the name that the database would give it, if it has none."""
    taken = {each.name for each in table.constraints}
    name = constraint.name or next(
        each for each in _usual_names(table, constraint, dialect) if each not in taken
    )
    keyed = constraint.columns if constraint.rule is Rule.PRIMARY_KEY else ()
    return replace(
        table,
        columns=tuple(
            replace(each, nullable=False) if each.name in keyed else each for each in table.columns
        ),
        constraints=(
            *(each for each in table.constraints if each.name != name),
            replace(constraint, name=name),
        ),
    )


def _usual_names(table: Table, constraint: Constraint, dialect: str) -> Iterator[str]:
    own, rule, columns = table.name.rpartition(".")[2], constraint.rule, "_".join(constraint.columns)
    if rule is Rule.PRIMARY_KEY or (rule is Rule.CHECK and len(constraint.columns) > 1):
        columns = ""
    for number in range(len(table.constraints) + 1):
        if dialect == "mysql" and rule in {Rule.FOREIGN_KEY, Rule.CHECK}:
            yield f"{own}_{'chk' if rule is Rule.CHECK else 'ibfk'}_{number + 1}"
        elif dialect == "mysql" and columns:
            yield constraint.columns[0] + (f"_{number + 1}" if number else "")
        else:
            yield _fitted(own, columns, f"{_SUFFIXES.get(rule, 'idx')}{number or ''}")


def _fitted(table: str, columns: str, suffix: str) -> str:
    """PostgreSQL shortens the longer part first."""
    table, columns = table[:_LONGEST_NAME], columns[:_LONGEST_NAME]
    while len(name := "_".join(filter(None, [table, columns, suffix]))) > _LONGEST_NAME:
        table, columns = (table[:-1], columns) if len(table) > len(columns) else (table, columns[:-1])
    return name
