"""The SQL that takes a table from one state to the next. A rollback is the same with the two swapped."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from plans.domain.contracts import Column, Constraint, Rule, Table
from plans.domain.migration.column_types import Family, type_of
from plans.domain.migration.statements import SERIAL, Sql, is_computed, literal, needs_filling, placeholder

_FILL = "-- Rows with no value get a placeholder. Put the real values here."
_NO_FILL = "-- Give each row a value here, or the next statement fails."
_UNIQUE_PLACEHOLDERS = {
    Family.UUID: "gen_random_uuid()",
    Family.TEXT: "md5(random()::text)",
    Family.INTEGER: "random() * 2147483646",
}


def altered(sql: Sql, before: Table | None, after: Table | None, keys: frozenset[str]) -> Iterator[str]:
    """`keys` are the columns whose values must differ from row to row."""
    if before is None and after:
        yield from sql.create(after)
    elif before and after is None:
        yield f"DROP TABLE {sql.table(before.name)};"
    elif before and after:
        if sql.dialect == "sqlite" and _needs_rebuilding(before, after):
            yield from _rebuilt(sql, before, after)
            return
        yield from (
            _without(sql, before, each) for each in before.constraints if each not in after.constraints
        )
        for name in dict.fromkeys(column.name for column in (*before.columns, *after.columns)):
            if (old := before.column(name)) != (new := after.column(name)):
                yield from _column(sql, after, old, new, name in keys)
        for each in (each for each in after.constraints if each not in before.constraints):
            yield (
                sql.index(after, each)
                if each.rule.is_index
                else sql.alter(after, f"ADD {sql.constraint(each)}")
            )


def _without(sql: Sql, table: Table, constraint: Constraint) -> str:
    name = sql.name(constraint.name)
    if sql.dialect == "mysql":
        actions = {
            Rule.PRIMARY_KEY: "PRIMARY KEY",
            Rule.FOREIGN_KEY: f"FOREIGN KEY {name}",
            Rule.CHECK: f"CONSTRAINT {name}",
        }
        return sql.alter(table, f"DROP {actions.get(constraint.rule, f'INDEX {name}')}")
    if constraint.rule.is_index:
        return f"DROP INDEX {'.'.join([*map(sql.name, table.name.split('.')[:-1]), name])};"
    return sql.alter(table, f"DROP CONSTRAINT {name}")


def _column(sql: Sql, table: Table, old: Column | None, new: Column | None, is_key: bool) -> Iterator[str]:
    if old and (new is None or is_computed(new)):
        yield sql.alter(table, f"DROP COLUMN {sql.name(old.name)}")
        old = None
    if new is None:
        return
    if old is None:
        old = replace(new, nullable=True) if needs_filling(new) else new
        yield sql.alter(table, f"ADD COLUMN {sql.column(old)}")
    if sql.dialect == "postgres":
        yield from _postgres_column(sql, table, old, new, is_key)
    elif old != new:
        if old.nullable and not new.nullable:
            yield from _filled(sql, table, new, placeholder(new))
        yield sql.alter(table, f"MODIFY COLUMN {sql.column(new)}")


def _postgres_column(sql: Sql, table: Table, old: Column, new: Column, is_key: bool) -> Iterator[str]:
    def alter(action: str) -> str:
        return sql.alter(table, f"ALTER COLUMN {sql.name(new.name)} {action}")

    kind, is_retyped = new.type or "TEXT", old.type != new.type
    regenerated = old.generated != new.generated
    if regenerated and old.generated:
        yield from _made_plain(sql, table, old)
    if old.default and (is_retyped or not new.default):
        yield alter("DROP DEFAULT")
    if is_retyped:
        # Two enumerations convert only by way of text.
        by_way = ("::text" + "[]" * type_of(kind).dimensions) if old.values or new.values else ""
        yield alter(f"TYPE {kind} USING {sql.name(new.name)}{by_way}::{kind}")
        if old.generated == new.generated == SERIAL:
            yield f"ALTER SEQUENCE {_sequence(sql, table, new)} AS {kind};"
    if new.default and (is_retyped or new.default != old.default):
        yield alter(f"SET DEFAULT {new.default}")
    if old.nullable and not new.nullable:
        distinct = is_key and _UNIQUE_PLACEHOLDERS.get(type_of(kind).family)
        yield from _filled(sql, table, new, f"({distinct})::{kind}" if distinct else placeholder(new))
    if old.nullable != new.nullable:
        yield alter("DROP NOT NULL" if new.nullable else "SET NOT NULL")
    if regenerated and new.generated:
        yield from _numbered(sql, table, new)


def _made_plain(sql: Sql, table: Table, column: Column) -> Iterator[str]:
    what = "DEFAULT" if column.generated == SERIAL else "EXPRESSION" if is_computed(column) else "IDENTITY"
    yield sql.alter(table, f"ALTER COLUMN {sql.name(column.name)} DROP {what}")
    if column.generated == SERIAL:
        yield f"DROP SEQUENCE {_sequence(sql, table, column)};"


def _numbered(sql: Sql, table: Table, column: Column) -> Iterator[str]:
    """The database numbers the column from now on, starting after the rows that exist."""
    name, owner, sequence = sql.name(column.name), sql.table(table.name), _sequence(sql, table, column)
    if column.generated == SERIAL:
        yield f"CREATE SEQUENCE {sequence} AS {column.type} OWNED BY {owner}.{name};"
        yield sql.alter(table, f"ALTER COLUMN {name} SET DEFAULT nextval({literal(sequence)})")
    else:
        yield sql.alter(table, f"ALTER COLUMN {name} ADD {column.generated}")
    found = f"pg_get_serial_sequence({literal(owner)}, {literal(column.name)})"
    yield f"SELECT setval({found}, GREATEST(MAX({name}), 1)) FROM {owner};"


def _sequence(sql: Sql, table: Table, column: Column) -> str:
    return sql.table(f"{table.name}_{column.name}_seq")


def _filled(sql: Sql, table: Table, column: Column, otherwise: str) -> Iterator[str]:
    name = sql.name(column.name)
    if not column.default:
        yield _FILL if otherwise else _NO_FILL
    if value := column.default or otherwise:
        yield f"UPDATE {sql.table(table.name)} SET {name} = {value} WHERE {name} IS NULL;"


def _needs_rebuilding(before: Table, after: Table) -> bool:
    """SQLite alters little in place."""
    constraints = set(before.constraints) ^ set(after.constraints)
    columns = set(before.columns) ^ set(after.columns)
    is_plain = all(column.nullable and not column.default and not column.generated for column in columns)
    return len(columns) > 1 or not is_plain or not all(each.rule.is_index for each in constraints)


def _rebuilt(sql: Sql, before: Table, after: Table) -> Iterator[str]:
    values = {}
    for column in (column for column in after.columns if not is_computed(column)):
        old, name = before.column(column.name), sql.name(column.name)
        filler = column.default or placeholder(column) or "''"
        if old:
            values[column.name] = f"COALESCE({name}, {filler})" if old.nullable > column.nullable else name
        elif needs_filling(column):
            values[column.name] = filler
    interim, name = replace(after, name=f"{after.name}_new"), sql.table(after.name)
    # With foreign keys on, dropping the old table would cascade. The pragma does nothing inside a transaction.
    yield "PRAGMA foreign_keys = OFF; -- Run this outside any transaction."
    yield next(sql.create(interim))
    yield f"INSERT INTO {sql.table(interim.name)} {sql.names(values)} SELECT {', '.join(values.values())} FROM {name};"
    yield f"DROP TABLE {name};"
    yield sql.alter(interim, f"RENAME TO {name}")
    yield from (sql.index(after, each) for each in after.constraints if each.rule.is_index)
    yield "PRAGMA foreign_keys = ON;"


def altered_enum(
    sql: Sql, name: str, old: Sequence[str], new: Sequence[str], users: Sequence[tuple[Table, Column]]
) -> Iterator[str]:
    """`name` is as SQL spells it. PostgreSQL can add a value, but remove one only by making the type again."""
    create = f"CREATE TYPE {name} AS ENUM ({', '.join(map(literal, new))});"
    if not old or not new:
        yield create if new else f"DROP TYPE {name};"
    elif new[: len(old)] == old:
        yield from (f"ALTER TYPE {name} ADD VALUE {literal(value)};" for value in new[len(old) :])
    else:
        yield from (f"ALTER TYPE {name} RENAME TO replaced_enum;", create)
        for table, column in users:
            yield from _postgres_column(sql, table, replace(column, type="replaced_enum"), column, False)
        yield f"DROP TYPE {'.'.join([*name.split('.')[:-1], 'replaced_enum'])};"
