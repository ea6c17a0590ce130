"""How risky each change to a column or a constraint is, and what it loses."""

from collections.abc import Iterator
from typing import NamedTuple

from plans.domain.contracts import Column, Constraint, Rule
from plans.domain.migration.column_types import Family, holds_all, type_of
from plans.domain.migration.report import ChangeKind, Risk
from plans.domain.migration.statements import is_computed, needs_filling
from plans.domain.phrases import listing


class Rating(NamedTuple):
    kind: ChangeKind
    risk: Risk
    detail: str
    loss: str = ""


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


def _aspects(old: Column, new: Column, dialect: str) -> Iterator[Rating]:
    name = f"`{new.name}`"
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


def of_changed_enum(name: str, old: tuple[str, ...], new: tuple[str, ...]) -> Rating:
    detail = f"The values of `{name}` go from {', '.join(old)} to {', '.join(new)}."
    if gone := [value for value in old if value not in new]:
        loss = f"Rows that hold {listing(gone)} must be given another value first, or the migration stops."
        return Rating(ChangeKind.CHANGE_ENUM, Risk.HIGH, detail, loss)
    return Rating(ChangeKind.CHANGE_ENUM, Risk.LOW if new[: len(old)] == old else Risk.MEDIUM, detail)


def of_new_constraint(constraint: Constraint, *, on_old_rows: bool) -> Rating:
    kind = ChangeKind.ADD_INDEX if constraint.rule.is_index else ChangeKind.ADD_CONSTRAINT
    detail = f"The {constraint.rule} `{constraint.name}` is added."
    if constraint.rule is Rule.INDEX or not on_old_rows:
        return Rating(kind, Risk.LOW, detail)
    return Rating(kind, Risk.MEDIUM, f"{detail} A row that breaks it stops the migration.")


def of_dropped_constraint(constraint: Constraint) -> Rating:
    kind = ChangeKind.DROP_INDEX if constraint.rule.is_index else ChangeKind.DROP_CONSTRAINT
    risk = Risk.LOW if constraint.rule is Rule.INDEX else Risk.MEDIUM
    return Rating(kind, risk, f"The {constraint.rule} `{constraint.name}` is dropped.")
