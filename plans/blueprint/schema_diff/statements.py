"""The parts of SQL statements: names, columns, constraints and whole tables."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from plans.blueprint.schema_diff.column_types import Family, type_of
from plans.domain.contracts import Column, Constraint, Rule, Table

DIALECTS = ("postgres", "mysql", "sqlite")
SERIAL = "SERIAL"
AUTO_INCREMENT = "AUTO_INCREMENT"
AUTOINCREMENT = "AUTOINCREMENT"
SERIALS = {"SMALLINT": "SMALLSERIAL", "INT": "SERIAL", "BIGINT": "BIGSERIAL"}

_FILL = "-- Rows with no value get a placeholder. Put the real values here."
_NO_FILL = "-- Give each row a value here, or the next statement fails."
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


class NoSql(Exception):
    """No SQL that Planner could write for the change is sure to be right. The message says why."""


def require_read(table: Table) -> None:
    if table.unread:
        raise NoSql(f"Part of `{table.name}` was not read, and the SQL could lose it: {table.unread}")


def require_whole(table: Table) -> None:
    require_read(table)
    if table.partial:
        raise NoSql(f"The change copies `{table.name}`, and the file does not give its CREATE TABLE.")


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

    def column(self, column: Column, key: str = "") -> str:
        """SQLite takes AUTOINCREMENT only after PRIMARY KEY, and `key` is what stands between them."""
        kind, generated = column.type, column.generated
        if not kind and self.dialect != "sqlite":
            kind = "TEXT /* the design gives no type */"
        if generated == SERIAL:
            kind, generated = SERIALS.get(kind, kind), ""
        elif generated == AUTOINCREMENT:
            generated = f"PRIMARY KEY{key} AUTOINCREMENT"
        default = column.default and f"DEFAULT {column.default}"
        required = "" if column.nullable else "NOT NULL"
        # On some servers a TIMESTAMP is required unless it says otherwise.
        if self.dialect == "mysql" and type_of(kind).name == "TIMESTAMP" and not generated:
            required = required or "NULL"
        parts = [generated, required, default] if is_computed(column) else [required, default, generated]
        return " ".join(
            filter(None, [self.name(column.name), kind, column.collation, *parts, column.options])
        )

    def constraint(self, constraint: Constraint) -> str:
        rule, body = constraint.rule, constraint.clause or self.names(constraint.columns)
        if rule.is_index:
            return f"{rule.upper()} {self.name(constraint.name)} {body}"
        if rule is Rule.CHECK:
            body = f"({constraint.clause})"
        elif rule is Rule.FOREIGN_KEY:
            columns = self.names(constraint.target_columns) if constraint.target_columns else ""
            target = [self.table(constraint.target), columns, constraint.clause]
            body = " ".join(filter(None, [self.names(constraint.columns), "REFERENCES", *target]))
        is_named = constraint.name and (self.dialect, rule) != ("mysql", Rule.PRIMARY_KEY)
        named = f"CONSTRAINT {self.name(constraint.name)} " if is_named else ""
        return f"{named}{rule.upper()} {body}"

    def index(self, table: Table, index: Constraint) -> str:
        on = f"{self.table(table.name)} {index.clause or self.names(index.columns)}"
        return f"CREATE {index.rule.upper()} {self.name(index.name)} ON {on};"

    def create(self, table: Table) -> Iterator[str]:
        """The table, then its indexes. MySQL's go inside it, where its foreign keys can use them."""
        require_read(table)
        outside = [each for each in table.constraints if each.rule.is_index and self.dialect != "mysql"]
        inside = [each for each in table.constraints if each not in outside]
        key = next((each for each in inside if each.rule is Rule.PRIMARY_KEY), None)
        if any(column.generated == AUTOINCREMENT for column in table.columns):
            inside = [each for each in inside if each is not key]
        conflict = key.clause.rpartition(")")[2] if key else ""
        parts = [*(self.column(each, conflict) for each in table.columns), *map(self.constraint, inside)]
        lines = ",\n".join(f"  {part}" for part in parts)
        # Between losing one primary key and gaining another, a table has to have a rowid.
        options = [each for each in table.options if key or each != "WITHOUT ROWID"]
        tail = (", " if self.dialect == "sqlite" else " ").join(options)
        yield f"CREATE TABLE {self.table(table.name)} (\n{lines}\n){tail and ' '}{tail};"
        yield from (self.index(table, each) for each in outside)


def filled(
    sql: Sql, table: Table, column: Column, otherwise: str, untouched: Sequence[str] = ()
) -> Iterator[str]:
    """Gives the column its default, or else `otherwise`, in each row where it is NULL."""
    name = sql.name(column.name)
    if not column.default:
        yield _FILL if otherwise else _NO_FILL
    if value := column.default or otherwise:
        same = "".join(f", {each} = {each}" for each in map(sql.name, untouched))
        yield f"UPDATE {sql.table(table.name)} SET {name} = {value}{same} WHERE {name} IS NULL;"
