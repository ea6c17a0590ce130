"""The SQL that takes a table from one state to the next. A rollback is the same with the two swapped.

PostgreSQL's is written here. MySQL and SQLite each have a module of their own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from plans.blueprint.schema_diff import mysql, sqlite
from plans.blueprint.schema_diff.column_types import Family, type_of
from plans.blueprint.schema_diff.risks import loss_by_options
from plans.blueprint.schema_diff.statements import (
    SERIAL,
    NoSql,
    Sql,
    filled,
    is_computed,
    literal,
    needs_filling,
    placeholder,
)
from plans.domain.contracts import Column, Constraint, Table

_UNIQUE_PLACEHOLDERS = {
    Family.UUID: "gen_random_uuid()",
    Family.TEXT: "md5(random()::text)",
    Family.INTEGER: "random() * 2147483646",
}


def altered(sql: Sql, before: Table | None, after: Table | None, keys: frozenset[str]) -> Iterator[str]:
    """`keys` are the columns whose values must differ from row to row."""
    _require_safe(before, after)
    if before is None and after:
        yield from sql.create(after)
    elif before and after is None:
        yield f"DROP TABLE {sql.table(before.name)};"
    elif before and after and sql.dialect == "sqlite":
        yield from sqlite.altered(before, after, keys)
    elif before and after and sql.dialect == "mysql":
        yield from mysql.altered(before, after)
    elif before and after:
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


def _require_safe(before: Table | None, after: Table | None) -> None:
    if after and after.partial and not before:
        raise NoSql(f"The design does not give the CREATE TABLE of `{after.name}`.")
    if before and after:
        if loss := loss_by_options(before, after):
            raise NoSql(f"{loss} Write this change by hand.")
        if any(
            (old := before.column(new.name)) and old.mysql_type != new.mysql_type for new in after.columns
        ):
            raise NoSql("The design is written for MySQL. Use `planner schema-diff --dialect mysql`.")


def _without(sql: Sql, table: Table, constraint: Constraint) -> str:
    name = sql.name(constraint.name)
    if constraint.rule.is_index:
        return f"DROP INDEX {'.'.join([*map(sql.name, table.name.split('.')[:-1]), name])};"
    return sql.alter(table, f"DROP CONSTRAINT {name}")


def _column(sql: Sql, table: Table, old: Column | None, new: Column | None, is_key: bool) -> Iterator[str]:
    if old and (new is None or (is_computed(new) and old.generated != new.generated)):
        yield sql.alter(table, f"DROP COLUMN {sql.name(old.name)}")
        old = None
    if new is None:
        return
    if old is None:
        old = replace(new, nullable=True) if needs_filling(new) else new
        yield sql.alter(table, f"ADD COLUMN {sql.column(old)}")
    yield from _postgres_column(sql, table, old, new, is_key)


def _postgres_column(sql: Sql, table: Table, old: Column, new: Column, is_key: bool) -> Iterator[str]:
    def alter(action: str) -> str:
        return sql.alter(table, f"ALTER COLUMN {sql.name(new.name)} {action}")

    kind, is_retyped = new.type or "TEXT", (old.type, old.collation) != (new.type, new.collation)
    regenerated = old.generated != new.generated
    if regenerated and old.generated:
        yield from _made_plain(sql, table, old)
    if old.default and (is_retyped or not new.default):
        yield alter("DROP DEFAULT")
    if is_retyped:
        # Two enumerations convert only by way of text.
        by_way = ("::text" + "[]" * type_of(kind).dimensions) if old.values or new.values else ""
        # A new type has its default collation unless the statement names one.
        collated = f"{kind} {new.collation}".rstrip()
        using = "" if is_computed(new) else f" USING {sql.name(new.name)}{by_way}::{kind}"
        yield alter(f"TYPE {collated}{using}")
        if old.generated == new.generated == SERIAL:
            yield f"ALTER SEQUENCE {_sequence(sql, table, new)} AS {kind};"
    if new.default and (is_retyped or new.default != old.default):
        yield alter(f"SET DEFAULT {new.default}")
    if old.nullable and not new.nullable:
        distinct = is_key and _UNIQUE_PLACEHOLDERS.get(type_of(kind).family)
        yield from filled(sql, table, new, f"({distinct})::{kind}" if distinct else placeholder(new))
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
