"""Lists that may be too long for a page."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from django.db.models import Model, QuerySet

Row = TypeVar("Row", bound=Model)


class Start(NamedTuple, Generic[Row]):
    """The first rows of a list, and how many are not shown."""

    rows: Sequence[Row]
    more: int


def start_of(rows: QuerySet[Row], most: int) -> Start[Row]:
    shown = list(rows[:most])
    return Start(shown, max(rows.count() - most, 0) if len(shown) == most else 0)
