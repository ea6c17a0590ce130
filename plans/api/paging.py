from typing import Generic, TypeVar

from django.db.models import Model, QuerySet
from ninja import Field, Schema

Item = TypeVar("Item")
Row = TypeVar("Row", bound=Model)


class Window(Schema):
    limit: int = Field(default=1000, ge=0, le=10**15)
    offset: int = Field(default=0, ge=0, le=10**15)

    def on(self, rows: QuerySet[Row]) -> QuerySet[Row]:
        return rows[self.offset : self.offset + self.limit]

    def page(self, rows: QuerySet[Row]) -> dict[str, object]:
        return {"items": list(self.on(rows)), "count": rows.count()}


class Page(Schema, Generic[Item]):
    items: list[Item]
    count: int = Field(description="How many there are in all, whatever the limit.")
