"""What every JSON body goes through."""

import json
from typing import Any

from django.http import HttpRequest
from ninja import Schema
from ninja.parser import Parser

from plans.domain.text import storable


class BodyParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        body = json.loads(request.body)
        if not storable(json.dumps(body, ensure_ascii=False).replace("\\\\", "").replace("\\u0000", "\0")):
            raise ValueError("it holds a NUL or half of a surrogate pair")
        return body


class Error(Schema):
    detail: str
