"""Lists the changes from one schema to another, in an order that a database accepts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from plans.blueprint.schema_diff import mysql, risks, sqlite
from plans.blueprint.schema_diff.altering import altered, altered_enum
from plans.blueprint.schema_diff.column_types import type_of
from plans.blueprint.schema_diff.risks import (
    ChangeKind,
    MigrationReport,
    Rating,
    Risk,
    SchemaChange,
    highest,
    rename_hints,
)
from plans.blueprint.schema_diff.statements import AUTO_INCREMENT, DIALECTS, NoSql, Sql, is_computed, literal
from plans.domain.contracts import WHOLE_TABLE, Column, Constraint, Dependent, Rule, Table
from plans.errors import BadInput
from plans.text.phrases import excerpt, listing


def schema_changes(old: Sequence[Table], new: Sequence[Table], dialect: str = "postgres") -> MigrationReport:
    """The tables' types and expressions must be spelled in `dialect`. A design's contracts are PostgreSQL."""
    if dialect not in DIALECTS:
        raise BadInput(
            f"There is no dialect called {excerpt(dialect)!r}. The dialects are {listing(DIALECTS)}."
        )
    sql = Sql(dialect)
    steps = list(_Walk(sql, *_comparable(old, new)).changes())
    changes = tuple(step.change(sql) for step in steps)
    return MigrationReport(
        risk=highest(change.risk for change in changes),
        changes=changes,
        forward_sql=_script(sql, [step.forward for step in steps]),
        rollback_sql=_script(sql, [step.rollback for step in reversed(steps)]),
    )


class _Statements(NamedTuple):
    statements: tuple[str, ...] = ()
    no_sql: str = ""

    @classmethod
    def of(cls, statements: Iterable[str]) -> "_Statements":
        try:
            return cls(tuple(statements))
        except NoSql as reason:
            return cls(no_sql=" ".join(str(reason).split()))


class _Step(NamedTuple):
    table: str
    column: str | None
    rating: Rating
    forward: _Statements
    rollback: _Statements
    hint: str = ""

    def change(self, sql: Sql) -> SchemaChange:
        return SchemaChange(
            table=self.table,
            column=self.column,
            change=self.rating.kind,
            risk=self.rating.risk,
            detail=self.rating.detail,
            data_loss=self.rating.loss,
            hint=self.hint,
            forward_sql=_script(sql, [self.forward]),
            rollback_sql=_script(sql, [self.rollback]),
            no_sql=self.forward.no_sql or self.rollback.no_sql,
        )


def _script(sql: Sql, parts: Sequence[_Statements]) -> str:
    """A script that lacked a step would look like the whole migration, so none is given."""
    if reasons := dict.fromkeys(part.no_sql for part in parts if part.no_sql):
        return "\n".join(f"-- No SQL is given. {reason}" for reason in reasons)
    statements = [statement for part in parts for statement in part.statements]
    return sqlite.script(statements) if sql.dialect == "sqlite" else "\n".join(statements)


class _Walk:
    def __init__(self, sql: Sql, old: Mapping[str, Table], new: Mapping[str, Table]) -> None:
        self.sql, self.old, self.new = sql, old, new
        self.now = dict(old)
        self.hints = rename_hints(sql, old, new)
        self.kept = [name for name in new if name in old]

    def changes(self) -> Iterator[_Step]:
        before, after = self._enums(self.old), self._enums(self.new)
        for name in (name for name in after if name not in before):
            yield self._enum(
                name, (), after[name], Rating(ChangeKind.ADD_ENUM, Risk.LOW, f"`{name}` is added.")
            )
        yield from self._drop_dependents()
        yield from self._drop_constraints(foreign=True)
        yield from self._drop_tables()
        yield from self._drop_constraints(foreign=False)
        yield from self._drop_columns()
        for name in (name for name in after if before.get(name, after[name]) != after[name]):
            yield from self._change_enum(name, before[name], after[name])
        yield from self._set_columns()
        yield from self._add_constraints(self.kept, foreign=False)
        yield from self._drop_interim_indexes()
        yield from self._set_options()
        yield from self._add_tables()
        yield from self._add_constraints(self.new, foreign=True)
        yield from self._add_dependents()
        for name in (name for name in before if name not in after):
            yield self._enum(
                name, before[name], (), Rating(ChangeKind.DROP_ENUM, Risk.LOW, f"`{name}` is dropped.")
            )

    def _step(self, name: str, column: str | None, after: Table | None, rating: Rating) -> _Step:
        before = self.now.pop(name, None)
        if after:
            self.now[name] = after
        forward = altered(self.sql, before, after, _keys(self.new.get(name)))
        rollback = altered(self.sql, after, before, _keys(self.old.get(name)))
        hint = self.hints.get((name, column), "") if rating.kind.endswith(("_table", "_column")) else ""
        return _Step(name, column, rating, _Statements.of(forward), _Statements.of(rollback), hint)

    def _drop_dependents(self) -> Iterator[_Step]:
        """Those that go or change, and with them those that rest on a view that does."""
        staying = {
            each
            for name, each in _dependents(self.old)
            if name in self.new and each in self.new[name].dependents
        }
        while resting := {
            each
            for _, view in _dependents(self.old)
            if view.kind == "view" and view not in staying
            for each in staying
            if each.mentions(view.name)
        }:
            staying -= resting
        for name, each in reversed(_dependents(self.old)):
            if each not in staying:
                left = tuple(other for other in self.now[name].dependents if other != each)
                rating = risks.of_dependent(each, is_added=False)
                yield self._step(name, None, replace(self.now[name], dependents=left), rating)

    def _add_dependents(self) -> Iterator[_Step]:
        for name, each in _dependents(self.new):
            if each not in (table := self.now[name]).dependents:
                after = replace(table, dependents=(*table.dependents, each))
                yield self._step(name, None, after, risks.of_dependent(each, is_added=True))

    def _set_options(self) -> Iterator[_Step]:
        for name in self.kept:
            old, new = self.now[name], self.new[name]
            differs = (
                mysql.changed_options(old, new) if self.sql.dialect == "mysql" else old.options != new.options
            )
            if differs or risks.loss_by_options(old, new):
                yield self._step(
                    name, None, replace(old, options=new.options), risks.of_changed_options(old, new)
                )

    def _drop_interim_indexes(self) -> Iterator[_Step]:
        for name in self.kept:
            for each in self.now[name].constraints:
                if each not in self.new[name].constraints:
                    yield self._drop_constraint(name, each)

    def _drop_constraints(self, *, foreign: bool) -> Iterator[_Step]:
        for name in self.kept:
            for each in self.old[name].constraints:
                if _is_foreign(each) == foreign and not self._stays(name, each):
                    yield self._drop_constraint(name, each)

    def _drop_constraint(self, name: str, constraint: Constraint) -> _Step:
        table = self.now[name]
        after = replace(table, constraints=tuple(each for each in table.constraints if each != constraint))
        if mysql.index_for(table, constraint.columns[:1]) and not _is_foreign(constraint):
            after = mysql.with_numbering_index(after, after)
        return self._step(name, _only_column(constraint), after, risks.of_dropped_constraint(constraint))

    def _stays(self, name: str, constraint: Constraint) -> bool:
        """One that rests on something that is made again must be made again too."""
        if constraint not in self.new[name].constraints or self._is_remade(name, constraint.columns):
            return False
        if self.sql.dialect == "mysql" and _is_foreign(constraint):
            return self._is_undisturbed(name, constraint.columns) and self._is_undisturbed(
                constraint.target, constraint.target_columns
            )
        target, new_target = self.old.get(constraint.target), self.new.get(constraint.target)
        if not target:
            return True
        return bool(new_target) and all(
            self._stays(target.name, key)
            for key in target.constraints
            if key.rule.is_key and set(key.columns) == set(constraint.target_columns)
        )

    def _is_undisturbed(self, name: str, columns: tuple[str, ...]) -> bool:
        """MySQL changes no column at either end of a foreign key, and drops no index that the key may be using."""
        old, new = self.old.get(name), self.new.get(name)
        if not (old and new):
            return not old
        indexes = (c for c in old.constraints if not _is_foreign(c) and c.columns[:1] == columns[:1])
        return all(old.column(each) == new.column(each) for each in columns) and all(
            self._stays(name, each) for each in indexes
        )

    def _is_remade(self, name: str, columns: Iterable[str]) -> bool:
        if self.sql.dialect == "sqlite":
            return False
        pairs = ((self.old[name].column(each), self.new[name].column(each)) for each in columns)
        return any(
            is_computed(new)
            or type_of(old.type).family is not type_of(new.type).family
            or (old.values != new.values and self.sql.dialect == "postgres")
            for old, new in pairs
            if old and new and old != new
        )

    def _drop_tables(self) -> Iterator[_Step]:
        """Those that point at others go first."""
        order = _by_reference([table for name, table in self.old.items() if name not in self.new])
        for at, table in enumerate(order):
            later = {each.name for each in order[at + 1 :]}
            yield from (self._drop_constraint(table.name, c) for c in table.constraints if c.target in later)
        for table in reversed(order):
            loss = f"Every row of `{table.name}`. The rollback brings back the table, and not its rows."
            rating = Rating(ChangeKind.DROP_TABLE, Risk.HIGH, f"`{table.name}` is dropped.", loss)
            yield self._step(table.name, None, None, rating)

    def _drop_columns(self) -> Iterator[_Step]:
        for name in self.kept:
            # The last first, so that the rollback adds them in their old order.
            for column in reversed(self.old[name].columns):
                if not self.new[name].column(column.name):
                    after = _with_column(self.now[name], column.name, None)
                    # Only the index that MySQL's numbering needed can still be on it.
                    left = tuple(each for each in after.constraints if column.name not in each.columns)
                    after = replace(after, constraints=left)
                    yield self._step(name, column.name, after, risks.of_dropped_column(column))

    def _set_columns(self) -> Iterator[_Step]:
        for name in self.kept:
            for column in self.new[name].columns:
                old = self.now[name].column(column.name)
                if old is None:
                    rating = risks.of_new_column(column)
                elif replace(old, values=column.values) != column:
                    rating = risks.of_changed_column(old, column, self.sql.dialect)
                else:
                    continue
                after = _with_column(self.now[name], column.name, column)
                if column.generated == AUTO_INCREMENT:
                    after = mysql.with_numbering_index(after, self.new[name])
                for key in after.constraints[len(self.now[name].constraints) :]:
                    added = risks.of_new_constraint(key, on_old_rows=old is not None)
                    rating = rating._replace(detail=f"{rating.detail} {added.detail}")
                yield self._step(name, column.name, after, rating)

    def _add_tables(self) -> Iterator[_Step]:
        """In a loop of foreign keys, the one that points forwards is added afterwards."""
        order = _by_reference([table for name, table in self.new.items() if name not in self.old])
        later = {table.name for table in order}
        for table in order:
            later.remove(table.name)
            backward = tuple(each for each in table.constraints if each.target not in later)
            first = replace(table, constraints=backward, dependents=())
            rating = Rating(ChangeKind.ADD_TABLE, Risk.LOW, f"`{table.name}` is added.")
            yield self._step(table.name, None, first, rating)

    def _add_constraints(self, names: Iterable[str], *, foreign: bool) -> Iterator[_Step]:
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

    def _change_enum(self, name: str, old: tuple[str, ...], new: tuple[str, ...]) -> Iterator[_Step]:
        gone = tuple(literal(value) for value in old if value not in new)
        for table, column in _users(self.now, name):
            if any(value in column.default for value in gone):
                bare = replace(column, default="")
                rating = risks.of_changed_column(column, bare, self.sql.dialect)
                after = _with_column(self.now[table.name], column.name, bare)
                yield self._step(table.name, column.name, after, rating)
        yield self._enum(name, old, new, risks.of_changed_enum(name, old, new))

    def _enum(self, name: str, old: tuple[str, ...], new: tuple[str, ...], rating: Rating) -> _Step:
        users = _users(self.now, name)
        table, column = (users or _users(self.old, name) or _users(self.new, name))[0]
        forward, rollback = (altered_enum(self.sql, name, *ends, users) for ends in ((old, new), (new, old)))
        return _Step(table.name, column.name, rating, _Statements.of(forward), _Statements.of(rollback))


def _dependents(tables: Mapping[str, Table]) -> list[tuple[str, Dependent]]:
    """Each with its table's name. Views come first, since a trigger may be on one."""
    found = ((name, each) for name, table in tables.items() for each in table.dependents)
    return sorted(found, key=lambda pair: pair[1].kind != "view")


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


def _comparable(
    old: Sequence[Table], new: Sequence[Table]
) -> tuple[Mapping[str, Table], Mapping[str, Table]]:
    """A table that a design only alters exists on both sides: it is neither created nor dropped."""
    before, after = ({table.name: table for table in tables} for tables in (old, new))
    dropped_before = {table.name for table in old if WHOLE_TABLE in table.dropped}
    before = {name: table for name, table in before.items() if name not in dropped_before}
    dropped_now = {table.name for table in new if WHOLE_TABLE in table.dropped}
    for name, table in list(after.items()):
        if name in dropped_now:
            del after[name]
            if name not in dropped_before:
                before.setdefault(name, Table(name=name, partial=True))
        elif table.partial:
            was = before.get(name, Table(name=name, partial=True))
            going = (each for each in table.dropped if each not in was.dropped and not was.column(each))
            before[name] = replace(was, columns=(*was.columns, *(Column(name=each) for each in going)))
            after[name] = table if was.partial else _overlaid(was, table)
    for name, table in before.items():
        if name in after:
            after[name] = replace(after[name], columns=tuple(_typed(table, c) for c in after[name].columns))
        elif table.partial and name not in dropped_now:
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
    if was and not (was.mysql_type and column.mysql_type):
        column = replace(column, mysql_type=was.mysql_type)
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
