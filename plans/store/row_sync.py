"""Brings rows in line with what is wanted, in a few queries, writing only those that differ."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar

from django.db import connection
from django.db.models import Model, QuerySet

Row = TypeVar("Row", bound=Model)
Columns = dict[str, Any]

_BATCH = 500  # SQLite caps the parameters of a query.


class RowSync(Generic[Row]):
    """Rows known by a natural key. Each keeps its primary key, and so whatever points at it."""

    def __init__(self, rows: QuerySet[Row], *key: str, among: Collection[object] | None = None) -> None:
        """With `among`, only the rows with those keys are read, written or dropped."""
        self._rows, self._key, self._among = rows, key, among
        found = (row for batch in batches(rows, key[0], among) for row in batch)
        self._unclaimed = {self._key_of(vars(row)): row for row in found}

    def follow(self, renamed: Mapping[Any, Any]) -> None:
        """Lets the row with an old key stand for the new one."""
        for old, new in renamed.items():
            if old in self._unclaimed and new not in self._unclaimed:
                self._unclaimed[new] = self._unclaimed.pop(old)

    def put(self, wanted: Iterable[Columns]) -> None:
        new, changed = [], {}
        for given in wanted:
            if self._among is not None and self._key_of(given) not in self._among:
                continue
            # JSON columns give lists back.
            columns = {
                name: list(value) if isinstance(value, tuple) else value for name, value in given.items()
            }
            row = self._unclaimed.pop(self._key_of(columns), None)
            if row is None:
                new.append(self._rows.model(**columns))
            elif differing := {name: value for name, value in columns.items() if getattr(row, name) != value}:
                changed[row.pk] = differing
        self._rows.bulk_create(new, _BATCH)
        update_rows(self._rows.model, changed)

    def drop_the_rest(self) -> None:
        _delete(self._rows, "pk", [row.pk for row in self._unclaimed.values()])

    def _key_of(self, columns: Columns) -> Any:
        return columns[self._key[0]] if len(self._key) == 1 else tuple(columns[name] for name in self._key)


def batches(rows: QuerySet[Row], column: str, among: Iterable[object] | None) -> Iterator[QuerySet[Row]]:
    """The rows that have one of these values in the column, or all of them for None."""
    if among is None:
        yield rows
        return
    values = list(among)
    for start in range(0, len(values), _BATCH):
        # With an ORDER BY, SQLite walks the index that sorts, and so every row of the project.
        yield rows.filter(**{f"{column}__in": values[start : start + _BATCH]}).order_by()


def pks_by(rows: QuerySet[Row], column: str, among: Iterable[object]) -> dict[Any, int]:
    return {
        key: pk for batch in batches(rows, column, set(among)) for key, pk in batch.values_list(column, "pk")
    }


def update_rows(table: type[Model], changes: Mapping[int, Columns]) -> None:
    """By primary key. It is plain SQL because bulk_update builds a CASE for each cell, which is many times slower."""
    alike = defaultdict(list)
    for pk, columns in changes.items():
        alike[tuple(columns)].append(pk)
    fields, quote = {field.attname: field for field in table._meta.concrete_fields}, connection.ops.quote_name
    for names, pks in alike.items():
        setting = ", ".join(f"{quote(name)} = %s" for name in names)
        with connection.cursor() as cursor:
            cursor.executemany(
                f"UPDATE {quote(table._meta.db_table)} SET {setting} WHERE id = %s",
                [
                    [*(fields[name].get_db_prep_save(changes[pk][name], cursor.db) for name in names), pk]
                    for pk in pks
                ],
            )


def set_lists(
    rows: QuerySet[Row], columns: Sequence[str], wanted: Mapping[int, Iterable[tuple[object, ...]]]
) -> None:
    """Rewrites the ordered list of rows that each task holds, where it differs. Repeats count once."""
    held = defaultdict(list)
    for batch in batches(rows, "task", wanted):
        for task, *values in batch.order_by("pk").values_list("task_id", *columns):
            held[task].append(tuple(values))
    lists = {task: list(dict.fromkeys(items)) for task, items in wanted.items()}
    changed = {task: items for task, items in lists.items() if items != held[task]}
    _delete(rows, "task", [task for task in changed if held[task]])
    rows.bulk_create(
        [
            rows.model(task_id=task, **dict(zip(columns, item, strict=True)))
            for task, items in changed.items()
            for item in items
        ],
        _BATCH,
    )


def _delete(rows: QuerySet[Row], column: str, values: Sequence[int]) -> None:
    for batch in batches(rows, column, values):
        batch.delete()
