"""What the code in a passage declares, in whichever language it is sketched."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from plans.domain.contracts import route_mentions
from plans.domain.design import Element
from plans.planning.outline.prose import read

_TYPE = re.compile(
    r"^[ \t]*(?:(?:export|public|pub|abstract|default|data) )*"
    r"(?:(?:class|interface|struct|enum|model|type|message|trait) ([A-Z]\w+)"
    r"|(?i:create table (?:if not exists )?)[\"`]?([\w.]+))",
    re.MULTILINE,
)
_FUNCTION = re.compile(
    r"^[ \t]*(?:(?:export|public|pub|static) )*(?:"
    r"(?:async )?(?:def|fn|function|fun|rpc|func(?: \([^()]*\))?) ([A-Za-z]\w+)"
    r"|async ([a-z]\w+)\(|([a-z]\w+)\([^()\n]*\): \w)",
    re.MULTILINE,
)
IDENTIFIER = re.compile(
    r"(?<![A-Za-z0-9_])(?:[A-Z]+[a-z0-9]+(?:[A-Z][a-z0-9]*)+|[a-z]+(?:_[a-z]+)+)(?![A-Za-z0-9_])"
)


class Declared(NamedTuple):
    types: tuple[str, ...]
    """Classes, interfaces, tables and the like."""
    functions: tuple[str, ...]


def declared_in(elements: Iterable[Element]) -> Declared:
    blocks = (block for element in elements for block in read(element.text).blocks)
    return _declared("\n".join(line for block in blocks for line in block.lines))


@lru_cache(maxsize=32_768)
def _declared(code: str) -> Declared:
    found = (map("".join, pattern.findall(code)) for pattern in (_TYPE, _FUNCTION))
    return Declared(*(tuple(dict.fromkeys(names)) for names in found))


def routes_in(elements: Iterable[Element]) -> list[str]:
    routes = (route for element in elements if "/" in element.text for route in route_mentions(element.text))
    return list(dict.fromkeys(f"{route.method} {route.path}" for route in routes if route.path != "/"))


@lru_cache(maxsize=32_768)
def resource_in(name: str) -> str:
    """`orders`, for a heading such as `GET /api/v1/orders/{id}`. Empty for any other."""
    routes = route_mentions(name.strip("`")) if " /" in name else ()
    route = next((route for route in routes if not route.start), None)
    return re.sub(r"^(?:/api|/v\d+)*/", "", route.path).partition("/")[0] if route else ""
