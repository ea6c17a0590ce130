"""The parts of SQL statements: names, columns, constraints and whole tables."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from plans.domain.contracts import Column, Constraint, Rule, Table
from plans.domain.migration.column_types import Family, type_of

DIALECTS = ("postgres", "mysql", "sqlite")
SERIAL = "SERIAL"
SERIALS = {"SMALLINT": "SMALLSERIAL", "INT": "SERIAL", "BIGINT": "BIGSERIAL"}

_PLACEHOLDERS = {
    **dict.fromkeys([Family.INTEGER, Family.DECIMAL, Family.FLOAT], "0"),
    **dict.fromkeys([Family.TEXT, Family.BINARY], "''"),
    Family.BOOLEAN: "FALSE",
    Family.UUID: "'00000000-0000-0000-0000-000000000000'",
    Family.JSON: "'{}'",
    Family.DATE: "CURRENT_DATE",
    Family.TIME: "'00:00'",
    Family.TIMESTAMP: "CURRENT_TIMESTAMP",
    Family.INTERVAL: "'0'",
}


def needs_filling(column: Column) -> bool:
    return not (column.nullable or column.default or column.generated)


def is_computed(column: Column) -> bool:
    return bool(re.match(r"(?:GENERATED ALWAYS )?AS \(", column.generated))


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def placeholder(column: Column) -> str:
    """A value for rows that have none. Empty for a type that has no obvious one."""
    kind = type_of(column.type or "TEXT")
    if kind.dimensions:
        return "'{}'"
    return literal(column.values[0]) if column.values else _PLACEHOLDERS.get(kind.family, "")


@dataclass(frozen=True)
class Sql:
    dialect: str

    def name(self, name: str) -> str:
        """Always quoted, so that no name is read as a keyword or as more SQL."""
        mark = "`" if self.dialect == "mysql" else '"'
        return mark + name.replace(mark, mark * 2) + mark

    def table(self, name: str) -> str:
        return ".".join(map(self.name, name.split(".")))

    def names(self, names: Iterable[str]) -> str:
        return f"({', '.join(map(self.name, names))})"

    def alter(self, table: Table, action: str) -> str:
        return f"ALTER TABLE {self.table(table.name)} {action};"

    def column(self, column: Column) -> str:
        kind, generated = column.type or "TEXT /* the design gives no type */", column.generated
        if generated == SERIAL:
            kind, generated = SERIALS.get(kind, kind), ""
        default = column.default and f"DEFAULT {column.default}"
        required = "" if column.nullable else "NOT NULL"
        # SQLite takes this word only after PRIMARY KEY.
        generated = "PRIMARY KEY AUTOINCREMENT" if generated == "AUTOINCREMENT" else generated
        parts = [generated, required, default] if is_computed(column) else [required, default, generated]
        return " ".join(filter(None, [self.name(column.name), kind, *parts]))

    def constraint(self, constraint: Constraint) -> str:
        body = f"({constraint.clause})" if constraint.rule is Rule.CHECK else self.names(constraint.columns)
        if constraint.rule is Rule.FOREIGN_KEY:
            columns = self.names(constraint.target_columns) if constraint.target_columns else ""
            parts = [body, "REFERENCES", self.table(constraint.target), columns, constraint.clause]
            body = " ".join(filter(None, parts))
        is_named = constraint.name and (self.dialect, constraint.rule) != ("mysql", Rule.PRIMARY_KEY)
        named = f"CONSTRAINT {self.name(constraint.name)} " if is_named else ""
        return f"{named}{constraint.rule.upper()} {body}"

    def index(self, table: Table, index: Constraint) -> str:
        on = f"{self.table(table.name)} {index.clause or self.names(index.columns)}"
        return f"CREATE {index.rule.upper()} {self.name(index.name)} ON {on};"

    def create(self, table: Table) -> Iterator[str]:
        """The table, then its indexes."""
        keyed = any(column.generated == "AUTOINCREMENT" for column in table.columns)
        inside = (
            c for c in table.constraints if not (c.rule.is_index or (keyed and c.rule is Rule.PRIMARY_KEY))
        )
        lines = ",\n".join(
            f"  {line}" for line in (*map(self.column, table.columns), *map(self.constraint, inside))
        )
        yield f"CREATE TABLE {self.table(table.name)} (\n{lines}\n);"
        yield from (self.index(table, each) for each in table.constraints if each.rule.is_index)
