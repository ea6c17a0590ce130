"""The migration report: each change, its risk, the data that it loses, and which drop and add may be one rename."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from enum import StrEnum
from typing import NamedTuple

from plans.blueprint.schema_diff.column_types import Family, holds_all, type_of
from plans.blueprint.schema_diff.statements import Sql, is_computed, needs_filling
from plans.domain.contracts import Column, Constraint, Dependent, Table
from plans.text.phrases import listing

Subject = tuple[str, str | None]
"""A table, and one of its columns or None."""


class Risk(StrEnum):
    LOW = "LOW"
    MEDIUM = "MEDIUM"
    HIGH = "HIGH"

    @property
    def rank(self) -> int:
        return list(Risk).index(self)


class ChangeKind(StrEnum):
    ADD_TABLE = "add_table"
    DROP_TABLE = "drop_table"
    ADD_COLUMN = "add_column"
    DROP_COLUMN = "drop_column"
    WIDEN_TYPE = "widen_type"
    NARROW_TYPE = "narrow_type"
    CHANGE_TYPE = "change_type"
    SET_NOT_NULL = "set_not_null"
    DROP_NOT_NULL = "drop_not_null"
    CHANGE_DEFAULT = "change_default"
    CHANGE_GENERATION = "change_generation"
    ADD_CONSTRAINT = "add_constraint"
    DROP_CONSTRAINT = "drop_constraint"
    ADD_INDEX = "add_index"
    DROP_INDEX = "drop_index"
    ADD_ENUM = "add_enum"
    DROP_ENUM = "drop_enum"
    CHANGE_ENUM = "change_enum"
    CHANGE_COLLATION = "change_collation"
    CHANGE_OPTIONS = "change_options"
    ADD_VIEW = "add_view"
    DROP_VIEW = "drop_view"
    ADD_TRIGGER = "add_trigger"
    DROP_TRIGGER = "drop_trigger"


@dataclass(frozen=True, kw_only=True, slots=True)
class SchemaChange:
    table: str
    column: str | None = None
    change: ChangeKind
    risk: Risk
    detail: str
    """The change, in a sentence."""
    data_loss: str = ""
    """What would be lost. Empty for nothing."""
    hint: str = ""
    """Where a drop and an add may be one rename."""
    forward_sql: str
    rollback_sql: str
    no_sql: str = ""
    """Why one of the two, or both, is only a comment. Empty where both are given."""


@dataclass(frozen=True, kw_only=True, slots=True)
class MigrationReport:
    risk: Risk = Risk.LOW
    """That of its riskiest change."""
    changes: tuple[SchemaChange, ...] = ()
    """In the order in which they run. They are rolled back in the reverse order."""
    forward_sql: str = ""
    """The whole migration."""
    rollback_sql: str = ""

    def __post_init__(self) -> None:
        """A report stored by 0.1.0 has only each change's own SQL."""
        if not self.forward_sql:
            object.__setattr__(self, "forward_sql", "\n".join(each.forward_sql for each in self.changes))
            object.__setattr__(
                self, "rollback_sql", "\n".join(each.rollback_sql for each in self.changes[::-1])
            )


class Rating(NamedTuple):
    kind: ChangeKind
    risk: Risk
    detail: str
    loss: str = ""


def highest(risks: Iterable[Risk]) -> Risk:
    return max(risks, key=lambda risk: risk.rank, default=Risk.LOW)


def of_new_column(column: Column) -> Rating:
    detail = f"`{column.name}` is added"
    if needs_filling(column):
        reason = "NOT NULL with no default: rows that exist need a value, and inserts that omit it will fail"
        return Rating(ChangeKind.ADD_COLUMN, Risk.HIGH, f"{detail}, {reason}.")
    if column.nullable and not column.generated:
        return Rating(ChangeKind.ADD_COLUMN, Risk.LOW, f"{detail}.")
    return Rating(ChangeKind.ADD_COLUMN, Risk.MEDIUM, f"{detail}, and every row that exists gets a value.")


def of_dropped_column(column: Column) -> Rating:
    loss = f"Every value in `{column.name}`. The rollback brings back the column, and not its values."
    return Rating(ChangeKind.DROP_COLUMN, Risk.HIGH, f"`{column.name}` is dropped.", loss)


def of_changed_column(old: Column, new: Column, dialect: str) -> Rating:
    """Of the kind of its riskiest aspect, and with the words of all."""
    aspects = list(_aspects(old, new, dialect))
    worst = max(aspects, key=lambda aspect: aspect.risk.rank)
    losses = " ".join(aspect.loss for aspect in aspects if aspect.loss)
    return worst._replace(detail=" ".join(aspect.detail for aspect in aspects), loss=losses)


def of_changed_options(old: Table, new: Table) -> Rating:
    before, after = (" ".join(table.options) or "none" for table in (old, new))
    detail = f"The options of `{new.name}` go from {before} to {after}."
    loss = loss_by_options(old, new)
    return Rating(ChangeKind.CHANGE_OPTIONS, Risk.HIGH if loss else Risk.MEDIUM, detail, loss)


def loss_by_options(old: Table, new: Table) -> str:
    was, now = ({option.upper() for option in table.options} for table in (old, new))
    if engine := next((each for each in now - was if each.startswith("ENGINE=")), ""):
        is_durable = engine.removeprefix("ENGINE=") in {"INNODB", "MYISAM", "ARIA"}
        return "" if is_durable else f"{engine} may not keep the rows of `{new.name}`."
    untyped = [f"`{column.name}`" for column in new.columns if column.type.upper() == "ANY"]
    if untyped and "STRICT" in was - now:
        return f"Without STRICT, text in {listing(untyped)} that looks like a number becomes one."
    return ""


def of_dependent(dependent: Dependent, *, is_added: bool) -> Rating:
    verb, done, risk = ("add", "added", Risk.LOW) if is_added else ("drop", "dropped", Risk.MEDIUM)
    return Rating(
        ChangeKind(f"{verb}_{dependent.kind}"), risk, f"The {dependent.kind} `{dependent.name}` is {done}."
    )


def of_changed_enum(name: str, old: tuple[str, ...], new: tuple[str, ...]) -> Rating:
    detail = f"The values of `{name}` go from {', '.join(old)} to {', '.join(new)}."
    if gone := [value for value in old if value not in new]:
        loss = f"Rows that hold {listing(gone)} must be given another value first, or the migration stops."
        return Rating(ChangeKind.CHANGE_ENUM, Risk.HIGH, detail, loss)
    return Rating(ChangeKind.CHANGE_ENUM, Risk.LOW if new[: len(old)] == old else Risk.MEDIUM, detail)


def of_new_constraint(constraint: Constraint, *, on_old_rows: bool) -> Rating:
    kind = ChangeKind.ADD_INDEX if constraint.rule.is_index else ChangeKind.ADD_CONSTRAINT
    detail = f"The {constraint.rule} `{constraint.name}` is added."
    if _is_plain_index(constraint) or not on_old_rows:
        return Rating(kind, Risk.LOW, detail)
    return Rating(kind, Risk.MEDIUM, f"{detail} A row that breaks it stops the migration.")


def of_dropped_constraint(constraint: Constraint) -> Rating:
    kind = ChangeKind.DROP_INDEX if constraint.rule.is_index else ChangeKind.DROP_CONSTRAINT
    risk = Risk.LOW if _is_plain_index(constraint) else Risk.MEDIUM
    return Rating(kind, risk, f"The {constraint.rule} `{constraint.name}` is dropped.")


def rename_hints(sql: Sql, old: Mapping[str, Table], new: Mapping[str, Table]) -> Mapping[Subject, str]:
    hints: dict[Subject, str] = {}
    gone, come = ([name for name in one if name not in other] for one, other in ((old, new), (new, old)))
    alike = [(one, other) for one in gone for other in come if _share_columns(old[one], new[other])]
    for before, after in _likeliest(alike):
        action = f"RENAME TO {sql.name(after.rpartition('.')[2])}"
        hints[before, None] = hints[after, None] = _hint(before, after, sql.alter(old[before], action))
    for name in old.keys() & new.keys():
        for before, after in _likeliest(_alike_columns(old[name], new[name])):
            action = f"RENAME COLUMN {sql.name(before)} TO {sql.name(after)}"
            hints[name, before] = hints[name, after] = _hint(before, after, sql.alter(old[name], action))
    return hints


def _aspects(old: Column, new: Column, dialect: str) -> Iterator[Rating]:
    name = f"`{new.name}`"
    if old.mysql_type != new.mysql_type:
        yield from _aspects(_as_in_mysql(old), _as_in_mysql(new), "mysql")
        return
    if old.type != new.type:
        yield _of_new_type(old, new, dialect)
    if old.nullable and not new.nullable:
        risk, value = (Risk.HIGH, "a placeholder") if needs_filling(new) else (Risk.MEDIUM, "the default")
        detail = f"{name} becomes NOT NULL, and each NULL in it becomes {value}."
        yield Rating(ChangeKind.SET_NOT_NULL, risk, detail, f"Which rows had no value in {name}.")
    if new.nullable and not old.nullable:
        yield Rating(ChangeKind.DROP_NOT_NULL, Risk.LOW, f"{name} may now be NULL.")
    if old.default != new.default:
        detail = f"The default of {name} goes from {old.default or 'none'} to {new.default or 'none'}."
        yield Rating(ChangeKind.CHANGE_DEFAULT, Risk.MEDIUM if needs_filling(new) else Risk.LOW, detail)
    if old.generated != new.generated:
        loss = f"The values stored in {name}." if is_computed(new) and not is_computed(old) else ""
        detail = f"{name} goes from {old.generated or 'plain'} to {new.generated or 'plain'}."
        yield Rating(ChangeKind.CHANGE_GENERATION, Risk.HIGH if loss else Risk.MEDIUM, detail, loss)
    if old.collation != new.collation:
        yield _of_new_collation(old, new)
    if old.options != new.options:
        detail = f"The options of {name} go from {old.options or 'none'} to {new.options or 'none'}."
        yield Rating(ChangeKind.CHANGE_OPTIONS, Risk.MEDIUM, detail)


def _as_in_mysql(column: Column) -> Column:
    kind, clause, character_set = column.mysql_type.partition(" CHARACTER SET ")
    return replace(column, type=kind, collation=f"{clause}{character_set}".strip(), mysql_type="")


def _of_new_collation(old: Column, new: Column) -> Rating:
    detail = f"`{new.name}` goes from {old.collation or 'the usual collation'} to {new.collation or 'the usual one'}."
    before, after = (
        re.findall(r"(?i)(?:CHARACTER SET|CHARSET)\W+(\w+)", c.collation.lower()) for c in (old, new)
    )
    if before == after or after == ["utf8mb4"]:
        return Rating(ChangeKind.CHANGE_COLLATION, Risk.MEDIUM, detail)
    loss = f"Characters in `{new.name}` that the new character set lacks: they are replaced, or stop the migration."
    return Rating(ChangeKind.CHANGE_COLLATION, Risk.HIGH, detail, loss)


def _of_new_type(old: Column, new: Column, dialect: str) -> Rating:
    detail = f"`{new.name}` goes from {old.type or 'an open type'} to {new.type}."
    before, after = type_of(old.type), type_of(new.type)
    if not old.type:
        return Rating(ChangeKind.CHANGE_TYPE, Risk.MEDIUM, detail)
    is_listed = bool(old.values and new.values) and before.dimensions == after.dimensions
    if set(old.values) <= set(new.values) if is_listed else holds_all(before, after, dialect):
        is_cheap = before.family is after.family is Family.TEXT
        return Rating(ChangeKind.WIDEN_TYPE, Risk.LOW if is_cheap else Risk.MEDIUM, detail)
    kind = ChangeKind.NARROW_TYPE if before.family is after.family else ChangeKind.CHANGE_TYPE
    loss = (
        f"Whatever in `{new.name}` does not fit {new.type}: it is cut or rounded, or it stops the migration."
    )
    return Rating(kind, Risk.HIGH, detail, loss)


def _is_plain_index(constraint: Constraint) -> bool:
    return constraint.rule.is_index and not constraint.rule.is_key


def _hint(before: str, after: str, statement: str) -> str:
    return f"This may be a rename of `{before}` to `{after}`. If so, keep the data with: {statement}"


def _share_columns(one: Table, other: Table) -> bool:
    mine, theirs = ({column.name for column in table.columns} for table in (one, other))
    return len(mine & theirs) * 3 >= len(mine | theirs) * 2


def _alike_columns(old: Table, new: Table) -> list[tuple[str, str]]:
    gone = [column for column in old.columns if not new.column(column.name)]
    come = [column for column in new.columns if not old.column(column.name)]
    return [
        (one.name, other.name)
        for one in gone
        for other in come
        if type_of(one.type).family is type_of(other.type).family or not (one.type and other.type)
    ]


def _likeliest(pairs: Sequence[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Each name in one pair at most, the most alike first."""
    taken: set[str] = set()
    for pair in sorted(pairs, key=lambda pair: -SequenceMatcher(None, *pair).ratio()):
        if taken.isdisjoint(pair):
            taken.update(pair)
            yield pair
