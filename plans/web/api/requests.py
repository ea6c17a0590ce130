"""What every route shares: its token, its JSON body and its paging."""

import json
from typing import Annotated, Any, Generic, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.utils.datastructures import MultiValueDict
from ninja import Field, Schema
from ninja.parser import Parser
from ninja.security import HttpBearer

from plans.actions.token_use import actor_with_token
from plans.domain.merge.editing import Seen
from plans.errors import BadInput
from plans.models import Project, User
from plans.queries.access import Actor, get_project, require_whole_account
from plans.text.decoding import storable
from plans.web.guards import NUL

Version = Annotated[
    str,
    Field(
        pattern=r"^[0-9]{0,15}$",
        description="As last read. If what this edit names has changed since, the answer is 409.",
    ),
]

Item = TypeVar("Item")
Row = TypeVar("Row", bound=Model)


class Request(HttpRequest):
    """A request as the routes see it, once its token is known."""

    auth: Actor


class TokenAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Actor | None:
        return actor_with_token(token.strip())


def project_of(request: Request, slug: str) -> Project:
    return get_project(request.auth, slug)


def user_of(request: Request) -> User:
    """The token's owner, for what lies outside any one project."""
    require_whole_account(request.auth)
    assert request.auth.user is not None
    return request.auth.user


class BodyParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        body = json.loads(request.body)
        if not storable(json.dumps(body, ensure_ascii=False).replace("\\\\", "").replace("\\u0000", "\0")):
            raise ValueError("it holds a NUL or half of a surrogate pair")
        # Scripts send null for what they do not have.
        return (
            {name: value for name, value in body.items() if value is not None}
            if isinstance(body, dict)
            else body
        )

    def parse_querydict(
        self, data: MultiValueDict[str, Any], list_fields: list[str], request: HttpRequest
    ) -> Any:
        if not all(storable(value) for value in data.values() if isinstance(value, str)):
            raise BadInput(NUL)
        values = super().parse_querydict(data, list_fields, request)
        return {name: value for name, value in values.items() if value != ""}


class Reason(Schema):
    reason: str = ""


# Its fields are optional, so a misspelt one would otherwise change nothing and answer 200.
class Changes(Schema, extra="forbid"):
    def given(self, *but: str) -> dict[str, Any]:
        return self.dict(exclude_none=True, exclude=set(but))


class Versioned(Schema):
    """For a form or an address, where ninja gives a lone `Version` no default."""

    version: Version = ""


class Edit(Reason):
    """What every edit may say beside its own fields. A DELETE has them in its address."""

    version: Version = ""

    @property
    def seen(self) -> Seen:
        return Seen(self.version)


class FieldsEdit(Changes, Edit, extra="forbid"):
    def given(self, *but: str) -> dict[str, Any]:
        return super().given("version", "reason", *but)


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
