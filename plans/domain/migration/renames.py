"""Guesses which drop and which add are one rename. It is only ever a hint."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from plans.domain.contracts import Table
from plans.domain.migration.column_types import type_of
from plans.domain.migration.statements import Sql

Subject = tuple[str, str | None]
"""A table, and one of its columns or None."""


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
