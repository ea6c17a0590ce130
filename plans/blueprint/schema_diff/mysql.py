"""Writes MySQL migrations. MySQL cannot roll back an ALTER, so a change is one statement where possible."""

from collections.abc import Iterator
from dataclasses import replace

from plans.blueprint.schema_diff.statements import (
    AUTO_INCREMENT,
    NoSql,
    Sql,
    filled,
    is_computed,
    needs_filling,
    placeholder,
    require_read,
)
from plans.domain.contracts import Column, Constraint, Rule, Table
from plans.text.phrases import listing

_SQL = Sql("mysql")
_FROM_THE_SERVER = {"ENGINE", "CHARSET", "COLLATE"}
_WHEN_UNSET = {"COMMENT": "COMMENT=''", "ROW_FORMAT": "ROW_FORMAT=DEFAULT"}


def altered(before: Table, after: Table) -> Iterator[str]:
    actions = [_without(each) for each in before.constraints if each not in after.constraints]
    is_numbered = False
    for name in dict.fromkeys(column.name for column in (*before.columns, *after.columns)):
        old, new = before.column(name), after.column(name)
        if old == new:
            continue
        if old and new:
            require_read(before)
            if not old.type:
                raise NoSql(f"MySQL needs the whole definition of `{name}`, and the file does not give it.")
            is_numbered = new.generated == AUTO_INCREMENT != old.generated
        if old and (new is None or _is_virtual(old) != _is_virtual(new)):
            if new and is_computed(old) and not is_computed(new):
                raise NoSql(f"MySQL cannot store the values of the virtual column `{name}` in place.")
            actions.append(f"DROP COLUMN {_SQL.name(name)}")
            old = None
        if new:
            yield from _prepared(before, old, new)
            actions.append(f"{'MODIFY' if old or needs_filling(new) else 'ADD'} COLUMN {_SQL.column(new)}")
    actions += (
        f"ADD {_SQL.constraint(each)}" for each in after.constraints if each not in before.constraints
    )
    actions += _restated_indexes(before, after)
    actions += _set_options(before, after)
    statement = _SQL.alter(after, ", ".join(actions))
    yield from _keeping_zeros(statement) if is_numbered else [statement]


def changed_options(before: Table, after: Table) -> dict[str, str]:
    """Each option that differs, and how `after` states it. What one file leaves to the server is no change."""
    old, new = ({each.partition("=")[0]: each for each in table.options} for table in (before, after))
    return {
        key: new.get(key, "")
        for key in old | new
        if old.get(key) != new.get(key)
        and key != AUTO_INCREMENT
        and (key not in _FROM_THE_SERVER or (key in old and key in new))
    }


def index_for(table: Table, columns: tuple[str, ...]) -> Constraint | None:
    """One that starts with the columns, as a foreign key and an AUTO_INCREMENT column need."""
    usable = (each for each in table.constraints if each.rule.is_key or each.rule is Rule.INDEX)
    return next((each for each in usable if each.columns[: len(columns)] == columns), None)


def with_numbering_index(table: Table, goal: Table) -> Table:
    """An AUTO_INCREMENT column can never be without an index. It gets the goal's, or else one for the time being."""
    for column in table.columns:
        if column.generated == AUTO_INCREMENT and not index_for(table, (column.name,)):
            key = index_for(goal, (column.name,))
            if not key or not all(map(table.column, key.columns)):
                key = Constraint(rule=Rule.INDEX, name="planner_numbering", columns=(column.name,))
            return replace(table, constraints=(*table.constraints, key))
    return table


def _is_virtual(column: Column) -> bool:
    return is_computed(column) and not column.generated.endswith("STORED")


def _prepared(table: Table, old: Column | None, new: Column) -> Iterator[str]:
    """Gives every row the value that a required column needs."""
    if old is None and needs_filling(new):
        old = replace(new, nullable=True)
        yield _SQL.alter(table, f"ADD COLUMN {_SQL.column(old)}")
    if old and old.nullable and not new.nullable and not new.generated:
        # Setting a column to itself keeps ON UPDATE from stamping every row.
        stamped = [c.name for c in table.columns if "ON UPDATE" in c.options.upper() and c.name != new.name]
        yield from filled(_SQL, table, new, placeholder(new), untouched=stamped)


def _restated_indexes(before: Table, after: Table) -> Iterator[str]:
    """An index that MySQL made for a foreign key would take the key's name when the key is added again."""
    for key in after.constraints:
        if key.rule is Rule.FOREIGN_KEY and key not in before.constraints:
            index = Constraint(rule=Rule.INDEX, name=key.columns[0], columns=key.columns)
            if index in before.constraints:
                yield from (_without(index), f"ADD {_SQL.constraint(index)}")


def _keeping_zeros(statement: str) -> Iterator[str]:
    """A column that becomes AUTO_INCREMENT would otherwise renumber the row that holds 0."""
    yield "SET @planner_mode = @@sql_mode, sql_mode = CONCAT(@@sql_mode, ',NO_AUTO_VALUE_ON_ZERO');"
    yield statement
    yield "SET sql_mode = @planner_mode;"


def _without(constraint: Constraint) -> str:
    name = _SQL.name(constraint.name)
    what = {
        Rule.PRIMARY_KEY: "PRIMARY KEY",
        Rule.FOREIGN_KEY: f"FOREIGN KEY {name}",
        Rule.CHECK: f"CONSTRAINT {name}",
    }
    return f"DROP {what.get(constraint.rule, f'INDEX {name}')}"


def _set_options(before: Table, after: Table) -> list[str]:
    changed = changed_options(before, after)
    if hard := [key for key in changed if key not in {"ENGINE", *_WHEN_UNSET}]:
        raise NoSql(
            f"Changing {listing(hard)} can convert or move the rows of `{after.name}`, so write it by hand."
        )
    return [option or _WHEN_UNSET[key] for key, option in changed.items()]
