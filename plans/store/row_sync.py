"""Works out the writes that bring rows in line with what is wanted. It reads, and leaves the writing to `Writes`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Generic

from django.db.models import Model, QuerySet

from plans.store.writes import Columns, NewRow, Pk, Row, Writes, batches


class RowSync(Generic[Row]):
    """Rows known by a natural key. Each keeps its primary key, and so whatever points at it."""

    def __init__(
        self, writes: Writes, rows: QuerySet[Row], *key: str, among: Collection[object] | None = None
    ) -> None:
        """With `among`, only the rows with those keys are read, written or dropped."""
        self._writes, self._rows, self._key, self._among = writes, rows, key, among
        found = (row for batch in batches(rows, key[0], among) for row in batch)
        self._unclaimed = {self._key_of(vars(row)): row for row in found}
        self.placed: dict[Any, Pk] = {}
        """By key, the rows that were put."""
        self.changed: dict[Pk, Columns] = {}

    def follow(self, renamed: Mapping[Any, Any]) -> None:
        """Lets the row with an old key stand for the new one."""
        for old, new in renamed.items():
            if old in self._unclaimed and new not in self._unclaimed:
                self._unclaimed[new] = self._unclaimed.pop(old)

    def put(self, wanted: Iterable[Columns]) -> None:
        new: list[Row] = []
        awaited: dict[Any, NewRow] = {}
        changed: dict[Pk, Columns] = {}
        for given in wanted:
            key = self._key_of(given)
            if self._among is not None and key not in self._among:
                continue
            # JSON columns give lists back.
            columns = {
                name: list(value) if isinstance(value, tuple) else value for name, value in given.items()
            }
            if (row := self._unclaimed.pop(key, None)) is None:
                new.append(self._rows.model(**columns))
                self.placed[key] = awaited[key] = NewRow()
                continue
            self.placed[key] = row.pk
            if differing := {name: value for name, value in columns.items() if getattr(row, name) != value}:
                changed[row.pk] = differing
        self._writes.insert(new)
        if awaited and any(field.one_to_many for field in self._rows.model._meta.get_fields()):
            self._writes.then(partial(_learn_pks, self._rows, self._key[0], awaited))
        self._writes.update(self._rows.model, changed)
        self.changed |= changed

    def pks(self, keys: Iterable[object]) -> dict[Any, Pk]:
        """Of the rows that were put, and of those with these keys that are left alone."""
        others = () if self._among is None else (key for key in keys if key not in self._among)
        return {**pks_by(self._rows, self._key[0], others), **self.placed}

    def drop(self, keys: Iterable[object]) -> None:
        """A key that is put afterwards gets a new row."""
        pks = [self._unclaimed.pop(key).pk for key in keys if key in self._unclaimed]
        self._writes.delete(self._rows.model, "pk", pks)

    def drop_the_rest(self) -> None:
        self.drop(list(self._unclaimed))

    def _key_of(self, columns: Columns) -> Any:
        return columns[self._key[0]] if len(self._key) == 1 else tuple(columns[name] for name in self._key)


def _learn_pks(rows: QuerySet[Row], column: str, awaited: Mapping[Any, NewRow]) -> None:
    """For a table that others point at."""
    for key, pk in pks_by(rows, column, awaited).items():
        awaited[key].pk = pk


def pks_by(rows: QuerySet[Row], column: str, among: Iterable[object]) -> dict[Any, int]:
    return {
        key: pk for batch in batches(rows, column, set(among)) for key, pk in batch.values_list(column, "pk")
    }


def set_lists(
    writes: Writes,
    table: type[Model],
    columns: Sequence[str],
    wanted: Mapping[Pk, Iterable[tuple[object, ...]]],
) -> None:
    """Rewrites the ordered list of rows that each task holds, where it differs. Repeats count once."""
    held = defaultdict(list)
    for batch in batches(table._default_manager.all(), "task", (pk for pk in wanted if isinstance(pk, int))):
        for task, *values in batch.order_by("pk").values_list("task_id", *columns):
            held[task].append(tuple(values))
    lists = {task: list(dict.fromkeys(items)) for task, items in wanted.items()}
    changed = {task: items for task, items in lists.items() if items != held[task]}
    writes.delete(table, "task", [task for task in changed if held[task]])
    writes.insert(
        [
            table(task_id=task, **dict(zip(columns, item, strict=True)))
            for task, items in changed.items()
            for item in items
        ]
    )
