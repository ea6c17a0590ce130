"""Brings rows in line with what is wanted, in a few queries, writing only those that differ."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from django.db.models import Model, QuerySet

Row = TypeVar("Row", bound=Model)
Columns = dict[str, Any]

_BATCH = 500  # SQLite caps the parameters of a query.


class Table(Generic[Row]):
    """Rows known by a natural key. Each keeps its primary key, and so whatever points at it."""

    def __init__(self, rows: QuerySet[Row], *key: str) -> None:
        self._rows, self._key = rows, key
        self._unclaimed = {self._key_of(vars(row)): row for row in rows}
        self._kept: dict[Any, Row] = {}

    def follow(self, renamed: Mapping[Any, Any]) -> None:
        """Lets the row with an old key stand for the new one."""
        for old, new in renamed.items():
            if old in self._unclaimed and new not in self._unclaimed:
                self._unclaimed[new] = self._unclaimed.pop(old)

    def put(self, wanted: Iterable[Columns]) -> None:
        new, changed, changed_columns = [], [], set()
        for given in wanted:
            # JSON columns give lists back.
            columns = {
                name: list(value) if isinstance(value, tuple) else value for name, value in given.items()
            }
            row = self._unclaimed.pop(self._key_of(columns), None)
            if row is None:
                new.append(row := self._rows.model(**columns))
            elif differing := [name for name, value in columns.items() if getattr(row, name) != value]:
                for name in differing:
                    setattr(row, name, columns[name])
                changed.append(row)
                changed_columns.update(differing)
            self._kept[self._key_of(columns)] = row
        self._rows.bulk_create(new, _BATCH)
        if changed:
            # An upsert, because bulk_update builds a CASE for each cell and is many times slower.
            fields = [self._rows.model._meta.get_field(name).name for name in changed_columns]
            self._rows.bulk_create(
                changed, _BATCH, update_conflicts=True, update_fields=fields, unique_fields=["pk"]
            )

    def pk(self, key: object) -> int:
        return int(self._kept[key].pk)

    def pks(self) -> dict[Any, int]:
        return {key: row.pk for key, row in self._kept.items()}

    def drop_the_rest(self) -> None:
        _delete(self._rows, "pk", [row.pk for row in self._unclaimed.values()])

    def _key_of(self, columns: Columns) -> Any:
        return columns[self._key[0]] if len(self._key) == 1 else tuple(columns[name] for name in self._key)


def set_lists(
    rows: QuerySet[Row], columns: Sequence[str], wanted: Mapping[int, Iterable[tuple[object, ...]]]
) -> None:
    """Rewrites the ordered list of rows that each task holds, where it differs. Repeats count once."""
    held = defaultdict(list)
    for task, *values in rows.values_list("task_id", *columns):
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
    for start in range(0, len(values), _BATCH):
        rows.filter(**{f"{column}__in": values[start : start + _BATCH]}).delete()
