"""Writes that are worked out first and run later, so that the write lock is held only while the database works.

They are plain SQL, because `bulk_create` and `bulk_update` spend many times as long in Python as the database does,
and cannot do that part ahead.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from functools import cache, partial
from itertools import chain
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Field, Model, QuerySet

Row = TypeVar("Row", bound=Model)
Columns = dict[str, Any]

_MOST_PARAMETERS = 999  # Of a query, in SQLite before 3.32.
_BATCH = 500


class NewRow:
    """Stands for the primary key of a row that is still to be inserted. Later writes may hold it as a value."""

    pk: int


Pk = int | NewRow


def known(pk: Any) -> Any:
    """Call it once the row is inserted. Any other value is returned as it is."""
    return pk.pk if type(pk) is NewRow else pk


class Writes:
    def __init__(self) -> None:
        self._steps: list[Callable[[], object]] = []

    def then(self, step: Callable[[], object]) -> None:
        self._steps.append(step)

    def insert(self, rows: Sequence[Model]) -> None:
        if rows:
            self.then(Insert(type(rows[0]), rows).run)

    def update(self, table: type[Model], changes: Mapping[Pk, Columns]) -> None:
        alike = defaultdict(list)
        for pk, columns in changes.items():
            alike[tuple(columns)].append(pk)
        fields, quote = _fields_of(table), connection.ops.quote_name
        # Without OR FAIL, SQLite journals each statement so as to undo it alone, which triples the time. An error
        # rolls back the whole transaction anyway.
        verb = "UPDATE OR FAIL" if connection.vendor == "sqlite" else "UPDATE"
        for names, pks in alike.items():
            setting = ", ".join(f"{quote(fields[name].column)} = %s" for name in names)
            values = [for_database(table, name, (changes[pk][name] for pk in pks)) for name in names]
            sql = f"{verb} {quote(table._meta.db_table)} SET {setting} WHERE id = %s"
            self.then(partial(_execute_for_each, sql, [*values, pks]))

    def delete(self, table: type[Model], column: str, values: Iterable[object]) -> None:
        """Through Django, since it is Django that cascades."""
        for batch in batches(table._default_manager.only("pk"), column, values):
            self.then(batch.delete)

    def run(self) -> None:
        for step in self._steps:
            step()


class Insert:
    """Inserts unsaved rows of one table. The columns named in `later` are given to `run`."""

    def __init__(self, table: type[Model], rows: Sequence[Model], later: Collection[str] = ()) -> None:
        self._table = table
        self._values = {
            name: for_database(table, name, (field.pre_save(row, True) for row in rows))
            for name, field in _fields_of(self._table).items()
            if not field.primary_key and name not in later
        }

    def run(self, **later: Sequence[object]) -> None:
        values, fields, quote = {**self._values, **later}, _fields_of(self._table), connection.ops.quote_name
        names = ", ".join(quote(fields[name].column) for name in values)
        row, width = f"({', '.join(['%s'] * len(values))})", len(values)
        cells, most = list(chain.from_iterable(_rows_of(values.values()))), _MOST_PARAMETERS // width * width
        with connection.cursor() as cursor:
            for start in range(0, len(cells), most):
                batch = cells[start : start + most]
                rows = ", ".join([row] * (len(batch) // width))
                cursor.execute(
                    f"INSERT INTO {quote(self._table._meta.db_table)} ({names}) VALUES {rows}", batch
                )


def for_database(table: type[Model], name: str, values: Iterable[object]) -> list[object]:
    """Values of one column, as the database driver takes them."""
    field, database = _fields_of(table)[name], connections[DEFAULT_DB_ALIAS]
    # The driver takes plain text several times as fast as a member of an enum.
    plain = (each.value if isinstance(each, Enum) else each for each in values)
    return [each if type(each) is NewRow else field.get_db_prep_save(each, database) for each in plain]


def batches(rows: QuerySet[Row], column: str, among: Iterable[object] | None) -> Iterator[QuerySet[Row]]:
    """The rows that have one of these values in the column, or all of them for None."""
    if among is None:
        yield rows
        return
    values = list(among)
    for start in range(0, len(values), _BATCH):
        # With an ORDER BY, SQLite walks the index that sorts, and so every row of the project.
        yield rows.filter(**{f"{column}__in": values[start : start + _BATCH]}).order_by()


@cache
def _fields_of(table: type[Model]) -> dict[str, Any]:
    return {
        field.attname: field
        for field in table._meta.get_fields()
        if isinstance(field, Field) and field.column
    }


def _rows_of(columns: Iterable[Sequence[Any]]) -> Iterator[tuple[Any, ...]]:
    return zip(*(map(known, each) if NewRow in map(type, each) else each for each in columns), strict=True)


def _execute_for_each(sql: str, columns: Iterable[Sequence[Any]]) -> None:
    with connection.cursor() as cursor:
        # Both drivers take an iterator. A list of all the rows could set off a slow garbage collection.
        cursor.executemany(sql, _rows_of(columns))  # type: ignore[arg-type]
