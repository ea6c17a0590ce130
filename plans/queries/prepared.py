"""Queries that the ORM builds and compiles once, for the few that every claim and completion runs.

Building a query costs about ten times what running it on an index does. The ORM still writes the SQL and makes
the rows: only the parameters are swapped.
"""

import copy
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, wraps
from itertools import count
from typing import Any, ParamSpec, TypeVar

from django.db import connections
from django.db.models import QuerySet

Parameters = ParamSpec("Parameters")
Row = TypeVar("Row")
Shape = tuple[type | tuple[type, int], ...]

_LONGEST_LIST = 30  # Each length of list is a query of its own.
_FIRST_MARK = 2_147_000_000


def prepared(build: Callable[Parameters, QuerySet[Any, Row]]) -> Callable[Parameters, list[Row]]:
    """Turns a function that builds a queryset into one that returns its rows.

    Its arguments are positional, and are whole numbers, text, or lists of either. It must only compare columns
    with them: it is called once, with stand-ins.
    """
    template_for: Callable[[Shape], _Template] = lru_cache(maxsize=None)(
        lambda shape: _Template(build, shape)
    )

    @wraps(build)
    def rows(*arguments: Any) -> list[Row]:
        if any(isinstance(each, list) and not 0 < len(each) <= _LONGEST_LIST for each in arguments):
            return list(build(*arguments))  # type: ignore[call-arg]
        shape = tuple(
            (type(each[0]), len(each)) if isinstance(each, list) else type(each) for each in arguments
        )
        return list(template_for(shape).run(list(_flat(arguments))))

    return rows  # type: ignore[return-value]


def first(rows: Sequence[Row]) -> Row | None:
    return rows[0] if rows else None


class _Template:
    def __init__(self, build: Callable[..., QuerySet[Any, Any]], shape: Shape) -> None:
        numbers = count(_FIRST_MARK)
        marks = [
            [_mark(kind[0], numbers) for _ in range(kind[1])]
            if isinstance(kind, tuple)
            else _mark(kind, numbers)
            for kind in shape
        ]
        self._queryset = build(*marks)
        self._compiler = self._queryset.query.get_compiler(self._queryset.db)
        self._sql, self._parameters = self._compiler.as_sql()
        self._places = {mark: at for at, mark in enumerate(_flat(marks))}
        if not self._places.keys() <= set(self._parameters):
            raise TypeError(
                f"{build.__name__} does more with an argument than compare it, so it cannot be prepared."
            )

    def run(self, values: Sequence[object]) -> QuerySet[Any, Any]:
        bound = tuple(
            values[self._places[each]] if each in self._places else each for each in self._parameters
        )
        # Shallow copies, so that threads share the work of compiling and nothing else.
        compiler: Any = copy.copy(self._compiler)
        compiler.connection, compiler.as_sql = connections[self._queryset.db], lambda: (self._sql, bound)
        query: Any = copy.copy(self._queryset.query)
        query.get_compiler = lambda *_, **__: compiler
        queryset = self._queryset.__class__.__new__(self._queryset.__class__)
        vars(queryset).update(vars(self._queryset), _query=query)
        return queryset


def _mark(kind: type, numbers: Iterator[int]) -> int | str:
    return next(numbers) if issubclass(kind, int) else f"mark {next(numbers)}"


def _flat(arguments: Sequence[Any]) -> Iterator[Any]:
    for argument in arguments:
        yield from argument if isinstance(argument, list) else [argument]
