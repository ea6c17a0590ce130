"""What every JSON body goes through."""

import json
from typing import Any

from django.http import HttpRequest
from django.utils.datastructures import MultiValueDict
from ninja import Schema
from ninja.parser import Parser

from plans.domain.errors import BadInput
from plans.domain.text import storable
from plans.guards import NUL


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
