"""Walks from one schema to another, one change at a time, in an order that a database accepts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from plans.domain.contracts import Column, Constraint, Rule, Table
from plans.domain.errors import BadInput
from plans.domain.migration import risks
from plans.domain.migration.altering import altered, altered_enum
from plans.domain.migration.column_types import type_of
from plans.domain.migration.partial import comparable
from plans.domain.migration.renames import rename_hints
from plans.domain.migration.report import ChangeKind, MigrationReport, Risk, SchemaChange, highest
from plans.domain.migration.risks import Rating
from plans.domain.migration.statements import DIALECTS, Sql, is_computed, literal
from plans.domain.phrases import excerpt, listing


def schema_changes(old: Sequence[Table], new: Sequence[Table], dialect: str = "postgres") -> MigrationReport:
    """The tables' types and expressions must be spelled in `dialect`. A design's contracts are PostgreSQL."""
    if dialect not in DIALECTS:
        raise BadInput(
            f"There is no dialect called {excerpt(dialect)!r}. The dialects are {listing(DIALECTS)}."
        )
    changes = tuple(_Walk(Sql(dialect), *comparable(old, new)).changes())
    return MigrationReport(risk=highest(change.risk for change in changes), changes=changes)


class _Walk:
    def __init__(self, sql: Sql, old: Mapping[str, Table], new: Mapping[str, Table]) -> None:
        self.sql, self.old, self.new = sql, old, new
        self.now = dict(old)
        self.hints = rename_hints(sql, old, new)
        self.kept = [name for name in new if name in old]

    def changes(self) -> Iterator[SchemaChange]:
        before, after = self._enums(self.old), self._enums(self.new)
        for name in (name for name in after if name not in before):
            yield self._enum(
                name, (), after[name], Rating(ChangeKind.ADD_ENUM, Risk.LOW, f"`{name}` is added.")
            )
        yield from self._drop_constraints(foreign=True)
        yield from self._drop_tables()
        yield from self._drop_constraints(foreign=False)
        yield from self._drop_columns()
        for name in (name for name in after if before.get(name, after[name]) != after[name]):
            yield from self._change_enum(name, before[name], after[name])
        yield from self._set_columns()
        yield from self._add_constraints(self.kept, foreign=False)
        yield from self._add_tables()
        yield from self._add_constraints(self.new, foreign=True)
        for name in (name for name in before if name not in after):
            yield self._enum(
                name, before[name], (), Rating(ChangeKind.DROP_ENUM, Risk.LOW, f"`{name}` is dropped.")
            )

    def _step(self, name: str, column: str | None, after: Table | None, rating: Rating) -> SchemaChange:
        before = self.now.pop(name, None)
        if after:
            self.now[name] = after
        forward = altered(self.sql, before, after, _keys(self.new.get(name)))
        rollback = altered(self.sql, after, before, _keys(self.old.get(name)))
        change = _change(name, column, rating, forward, rollback)
        is_whole = rating.kind.endswith(("_table", "_column"))
        return replace(change, hint=self.hints.get((name, column), "")) if is_whole else change

    def _drop_constraints(self, *, foreign: bool) -> Iterator[SchemaChange]:
        for name in self.kept:
            for each in self.old[name].constraints:
                if _is_foreign(each) == foreign and not self._stays(name, each):
                    yield self._drop_constraint(name, each)

    def _drop_constraint(self, name: str, constraint: Constraint) -> SchemaChange:
        table = self.now[name]
        after = replace(table, constraints=tuple(each for each in table.constraints if each != constraint))
        return self._step(name, _only_column(constraint), after, risks.of_dropped_constraint(constraint))

    def _stays(self, name: str, constraint: Constraint) -> bool:
        """One that rests on something that is made again must be made again too."""
        if constraint not in self.new[name].constraints or self._is_remade(name, constraint.columns):
            return False
        target, new_target = self.old.get(constraint.target), self.new.get(constraint.target)
        if not target:
            return True
        return bool(new_target) and all(
            self._stays(target.name, key)
            for key in target.constraints
            if key.rule.is_key and set(key.columns) == set(constraint.target_columns)
        )

    def _is_remade(self, name: str, columns: Iterable[str]) -> bool:
        pairs = ((self.old[name].column(each), self.new[name].column(each)) for each in columns)
        return any(
            is_computed(new)
            or type_of(old.type).family is not type_of(new.type).family
            or old.values != new.values
            for old, new in pairs
            if old and new and old != new
        )

    def _drop_tables(self) -> Iterator[SchemaChange]:
        """Those that point at others go first."""
        order = _by_reference([table for name, table in self.old.items() if name not in self.new])
        for at, table in enumerate(order):
            later = {each.name for each in order[at + 1 :]}
            yield from (self._drop_constraint(table.name, c) for c in table.constraints if c.target in later)
        for table in reversed(order):
            loss = f"Every row of `{table.name}`. The rollback brings back the table, and not its rows."
            rating = Rating(ChangeKind.DROP_TABLE, Risk.HIGH, f"`{table.name}` is dropped.", loss)
            yield self._step(table.name, None, None, rating)

    def _drop_columns(self) -> Iterator[SchemaChange]:
        for name in self.kept:
            # The last first, so that the rollback adds them in their old order.
            for column in reversed(self.old[name].columns):
                if not self.new[name].column(column.name):
                    after = _with_column(self.now[name], column.name, None)
                    yield self._step(name, column.name, after, risks.of_dropped_column(column))

    def _set_columns(self) -> Iterator[SchemaChange]:
        for name in self.kept:
            for column in self.new[name].columns:
                old = self.now[name].column(column.name)
                if old is None:
                    rating = risks.of_new_column(column)
                elif replace(old, values=column.values) != column:
                    rating = risks.of_changed_column(old, column, self.sql.dialect)
                else:
                    continue
                yield self._step(name, column.name, _with_column(self.now[name], column.name, column), rating)

    def _add_tables(self) -> Iterator[SchemaChange]:
        """In a loop of foreign keys, the one that points forwards is added afterwards."""
        order = _by_reference([table for name, table in self.new.items() if name not in self.old])
        later = {table.name for table in order}
        for table in order:
            later.remove(table.name)
            first = replace(table, constraints=tuple(c for c in table.constraints if c.target not in later))
            rating = Rating(ChangeKind.ADD_TABLE, Risk.LOW, f"`{table.name}` is added.")
            yield self._step(table.name, None, first, rating)

    def _add_constraints(self, names: Iterable[str], *, foreign: bool) -> Iterator[SchemaChange]:
        for name in names:
            for each in self.new[name].constraints:
                table = self.now[name]
                if _is_foreign(each) == foreign and each not in table.constraints:
                    rating = risks.of_new_constraint(each, on_old_rows=self._binds_old_rows(name, each))
                    after = replace(table, constraints=(*table.constraints, each))
                    yield self._step(name, _only_column(each), after, rating)

    def _binds_old_rows(self, name: str, constraint: Constraint) -> bool:
        """A new column that is NULL in every row breaks no key."""
        if name not in self.old:
            return False
        added = (column for column in self.new[name].columns if not self.old[name].column(column.name))
        empty = {column.name for column in added if column.nullable and not column.default}
        return not constraint.columns or not empty.issuperset(constraint.columns)

    def _enums(self, tables: Mapping[str, Table]) -> dict[str, tuple[str, ...]]:
        columns = (column for table in tables.values() for column in table.columns)
        return {_enum_of(column): column.values for column in columns if self._has_named_enum(column)}

    def _has_named_enum(self, column: Column) -> bool:
        return self.sql.dialect == "postgres" and bool(column.values) and type_of(column.type).name != "TEXT"

    def _change_enum(self, name: str, old: tuple[str, ...], new: tuple[str, ...]) -> Iterator[SchemaChange]:
        gone = tuple(literal(value) for value in old if value not in new)
        for table, column in _users(self.now, name):
            if any(value in column.default for value in gone):
                bare = replace(column, default="")
                rating = risks.of_changed_column(column, bare, self.sql.dialect)
                after = _with_column(self.now[table.name], column.name, bare)
                yield self._step(table.name, column.name, after, rating)
        yield self._enum(name, old, new, risks.of_changed_enum(name, old, new))

    def _enum(self, name: str, old: tuple[str, ...], new: tuple[str, ...], rating: Rating) -> SchemaChange:
        users = _users(self.now, name)
        table, column = (users or _users(self.old, name) or _users(self.new, name))[0]
        forward, rollback = (altered_enum(self.sql, name, *ends, users) for ends in ((old, new), (new, old)))
        return _change(table.name, column.name, rating, forward, rollback)


def _change(
    table: str, column: str | None, rating: Rating, forward: Iterable[str], rollback: Iterable[str]
) -> SchemaChange:
    return SchemaChange(
        table=table,
        column=column,
        change=rating.kind,
        risk=rating.risk,
        detail=rating.detail,
        data_loss=rating.loss,
        forward_sql="\n".join(forward),
        rollback_sql="\n".join(rollback),
    )


def _by_reference(tables: Sequence[Table]) -> list[Table]:
    """Each after those that it points at, as far as loops allow."""
    waiting, order = {table.name: table for table in tables}, []
    while waiting:
        free = [
            t
            for t in waiting.values()
            if all(c.target not in waiting or c.target == t.name for c in t.constraints)
        ]
        order += [waiting.pop(table.name) for table in free or [next(iter(waiting.values()))]]
    return order


def _with_column(table: Table, name: str, column: Column | None) -> Table:
    columns = {each.name: each for each in table.columns} | {name: column}
    return replace(table, columns=tuple(each for each in columns.values() if each))


def _users(tables: Mapping[str, Table], enum: str) -> list[tuple[Table, Column]]:
    return [(t, column) for t in tables.values() for column in t.columns if _enum_of(column) == enum]


def _enum_of(column: Column) -> str:
    return column.type.replace("[]", "")


def _keys(table: Table | None) -> frozenset[str]:
    return frozenset(
        name for each in (table.constraints if table else ()) if each.rule.is_key for name in each.columns
    )


def _is_foreign(constraint: Constraint) -> bool:
    return constraint.rule is Rule.FOREIGN_KEY


def _only_column(constraint: Constraint) -> str | None:
    return constraint.columns[0] if len(constraint.columns) == 1 else None
