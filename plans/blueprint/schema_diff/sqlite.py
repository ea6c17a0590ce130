"""Writes SQLite migrations, each as one transaction. Most copy the table, as SQLite alters little in place."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from plans.blueprint.schema_diff.column_types import Family, type_of
from plans.blueprint.schema_diff.statements import (
    AUTOINCREMENT,
    Sql,
    is_computed,
    literal,
    needs_filling,
    placeholder,
    require_whole,
)
from plans.domain.contracts import Column, Rule, Table

_SQL = Sql("sqlite")
_CHECK = '"planner_check"'
_DISTINCT = {Family.INTEGER: "row_number() OVER ()", Family.TEXT: "lower(hex(randomblob(16)))"}


def script(statements: Sequence[str]) -> str:
    """The statements as one transaction.

    The sqlite3 shell carries on after an error, but only with its next batch, and a batch ends at a line that ends
    a statement. With the semicolons at the start of the lines, the transaction is one batch and stops at its first
    error, as it does in a driver. The last ROLLBACK then undoes it, or else ends the empty transaction before it.
    """
    if len(statements) < 2:
        return "\n".join(statements)
    # With foreign keys on, dropping a copied table would cascade. The legacy rename leaves views and triggers alone.
    batch = [
        "PRAGMA foreign_keys = OFF",
        "PRAGMA legacy_alter_table = ON",
        "BEGIN",
        *statements,
        "COMMIT",
        "BEGIN",
    ]
    return "\n".join(
        [
            "-- All or nothing. Run it outside any transaction.",
            "-- Leave the semicolons at the start of their lines: they make the sqlite3 shell stop at an error.",
            "\n; ".join(each.removesuffix(";") for each in batch) + ";",
            "ROLLBACK;",
            "PRAGMA legacy_alter_table = OFF;",
            "PRAGMA foreign_keys = ON;",
        ]
    )


def altered(before: Table, after: Table, keys: frozenset[str]) -> Iterator[str]:
    if _needs_copying(before, after):
        yield from _copied(before, after, keys)
        return
    name = _SQL.name
    yield from (
        f"DROP {e.kind.upper()} {name(e.name)};" for e in before.dependents if e not in after.dependents
    )
    yield from (
        f"DROP INDEX {name(each.name)};" for each in before.constraints if each not in after.constraints
    )
    yield from (
        _SQL.alter(after, f"DROP COLUMN {name(c.name)}") for c in before.columns if c not in after.columns
    )
    yield from (
        _SQL.alter(after, f"ADD COLUMN {_SQL.column(c)}") for c in after.columns if c not in before.columns
    )
    yield from (_SQL.index(after, each) for each in after.constraints if each not in before.constraints)
    yield from (f"{each.sql};" for each in after.dependents if each not in before.dependents)


def _needs_copying(before: Table, after: Table) -> bool:
    constraints = set(before.constraints) ^ set(after.constraints)
    columns = set(before.columns) ^ set(after.columns)
    is_plain = all(column.nullable and not column.default and not column.generated for column in columns)
    # Only a copy adds a required column. One that the table is known by alone is dropped in place.
    is_drop = before.partial and len(after.columns) < len(before.columns)
    return (
        len(columns) > 1
        or not (is_plain or is_drop)
        or not all(each.rule.is_index for each in constraints)
        or before.options != after.options
    )


def _copied(before: Table, after: Table, keys: frozenset[str]) -> Iterator[str]:
    require_whole(before)
    interim, name = replace(after, name=f"planner_new_{after.name}"), _SQL.table(after.name)
    values = dict(_values(before, after, keys))
    yield from _unless_any(
        f"{before.name} has a column, index or trigger that the schema file lacks", _unknown(before)
    )
    yield next(_SQL.create(interim))
    if all(any(column.generated == AUTOINCREMENT for column in each.columns) for each in (before, after)):
        yield (
            f"INSERT INTO sqlite_sequence SELECT {literal(interim.name)}, seq FROM sqlite_sequence "
            f"WHERE name = {literal(before.name)} COLLATE NOCASE;"
        )
    # OR ABORT overrides the table's own ON CONFLICT, which could drop rows without an error.
    into = f"INSERT OR ABORT INTO {_SQL.table(interim.name)} ({', '.join(values)})"
    yield f"{into} SELECT {', '.join(values.values())} FROM {name};"
    yield f"DROP TABLE {name};"
    yield _SQL.alter(interim, f"RENAME TO {name}")
    yield from (_SQL.index(after, each) for each in after.constraints if each.rule.is_index)
    yield from (f"{each.sql};" for each in after.dependents if each.is_on(after.name))
    yield from _foreign_key_checks(before, after)
    if any(not after.column(column.name) for column in before.columns):
        yield from _schema_check()


def _values(before: Table, after: Table, keys: frozenset[str]) -> Iterator[tuple[str, str]]:
    """Each column of the copy, and what goes in it."""
    if before.has_rowid and after.has_rowid and not _is_keyed_by_rowid(after):
        # A full-text index, for one, finds rows by it.
        yield "_rowid_", "_rowid_"
    for column in (column for column in after.columns if not is_computed(column)):
        old, name = before.column(column.name), _SQL.name(column.name)
        # A name in double quotes that stands alone and is no column would be read as a string.
        value = f"{_SQL.table(before.name)}.{name}"
        if old and old.nullable and not column.nullable:
            yield name, f"COALESCE({value}, {_filler(column, keys)})"
        elif old:
            yield name, value
        elif needs_filling(column):
            yield name, _filler(column, keys)


def _filler(column: Column, keys: frozenset[str]) -> str:
    family = type_of(column.type).family
    distinct = _DISTINCT.get(family) if column.name in keys else None
    value = distinct or ("x''" if family is Family.BINARY else placeholder(column) or "''")
    return column.default or f"{value} /* A placeholder. Put the real value here. */"


def _is_keyed_by_rowid(table: Table) -> bool:
    keys = [each.columns for each in table.constraints if each.rule is Rule.PRIMARY_KEY]
    return any(
        column.generated == AUTOINCREMENT or (column.type.upper() == "INTEGER" and (column.name,) in keys)
        for column in table.columns
    )


def _unknown(table: Table) -> str:
    """A query for what the database has on the table and a copy would lose."""

    def other_than(names: Iterable[str]) -> str:
        return f"name COLLATE NOCASE NOT IN ({', '.join(map(literal, names))})"

    indexes = (each.name for each in table.constraints if each.rule.is_index)
    triggers = (each.name for each in table.dependents if each.is_on(table.name))
    return (
        f"SELECT name FROM pragma_table_xinfo({literal(table.name)}) "
        f"WHERE {other_than(column.name for column in table.columns)}\n"
        f"  UNION ALL SELECT name FROM sqlite_master WHERE tbl_name = {literal(table.name)} COLLATE NOCASE "
        f"AND type IN ('index', 'trigger') AND sql NOT NULL AND {other_than([*indexes, *triggers])}"
    )


def _foreign_key_checks(before: Table, after: Table) -> Iterator[str]:
    """Foreign keys are off during the copy, so those that it adds or changes are checked afterwards."""
    for key in (each for each in after.constraints if each.rule is Rule.FOREIGN_KEY):
        if key not in before.constraints or any(before.column(c) != after.column(c) for c in key.columns):
            yield from _unless_any(
                f"a row of {after.name} points at no row of {key.target}",
                f"SELECT 1 FROM pragma_foreign_key_check({literal(after.name)}) "
                f"WHERE parent = {literal(key.target)} COLLATE NOCASE",
            )


def _unless_any(fault: str, query: str) -> Iterator[str]:
    """Fails, with `fault` in its message, if the query has a row."""
    yield f"CREATE TEMP TABLE {_CHECK} (found CONSTRAINT {_SQL.name(fault)} CHECK (found = 0));"
    yield f"INSERT INTO {_CHECK} SELECT count(*) FROM (\n  {query});"
    yield f"DROP TABLE {_CHECK};"


def _schema_check() -> Iterator[str]:
    """Fails if a view or a trigger reads a column that has gone. SQLite looks for those when any table is renamed."""
    yield "PRAGMA legacy_alter_table = OFF;"
    yield f"CREATE TABLE {_CHECK} (found);"
    yield f'ALTER TABLE {_CHECK} RENAME TO "planner_checked";'
    yield 'DROP TABLE "planner_checked";'
    yield "PRAGMA legacy_alter_table = ON;"
