"""What the code in a passage declares, in whichever language it is sketched."""

import re
from collections.abc import Iterable

from plans.domain.design import Element
from plans.planning.builtin.prose import labelled, read
from plans.planning.builtin.vocabulary import only, says

_TABLE = re.compile(r"(?i:create table (?:if not exists )?)[\"`]?([\w.]+)")
_TABLE_USED = re.compile(r"\b(?i:references|alter table) [\"`]?([\w.]+)")
_TYPE = re.compile(
    r"^[ \t]*(?:(?:export|public|pub|abstract|default|data) )*"
    rf"(?:(?:class|interface|struct|enum|model|type|message|trait) ([A-Z]\w+)|{_TABLE.pattern})",
    re.MULTILINE,
)
_FUNCTION = re.compile(
    r"^[ \t]*(?:(?:export|public|pub|static) )*(?:"
    r"(?:async )?(?:def|fn|function|fun|rpc|func(?: \([^()]*\))?) ([A-Za-z]\w+)"
    r"|async ([a-z]\w+)\(|([a-z]\w+)\([^()\n]*\): \w)",
    re.MULTILINE,
)
_ROUTE = re.compile(r"\b(GET|POST|PUT|PATCH|DELETE)[ |`*]{1,12}(/[\w/:{}<>\[\].-]*[\w}>\]])")
IDENTIFIER = re.compile(
    r"(?<![A-Za-z0-9_])(?:[A-Z]+[a-z0-9]+(?:[A-Z][a-z0-9]*)+|[a-z]+(?:_[a-z]+)+)(?![A-Za-z0-9_])"
)


def types_in(elements: Iterable[Element]) -> list[str]:
    return _declared(_TYPE, elements)


def tables_in(elements: Iterable[Element]) -> list[str]:
    return _declared(_TABLE, elements)


def tables_used_in(elements: Iterable[Element]) -> list[str]:
    return _declared(_TABLE_USED, elements)


def entities_in(elements: Iterable[Element]) -> list[str]:
    """The names in a list such as "Recipe: title, servings", under a heading such as "Key entities"."""
    listed = (element for element in elements if says("entities", *element.section[-1:]))
    labels = (labelled(s.text)[0] for element in listed for s in read(element.text).statements if not s.lead)
    return [
        label for label in dict.fromkeys(labels) if 0 < len(label.split()) < 4 and not only("facet", label)
    ]


def functions_in(elements: Iterable[Element]) -> list[str]:
    return _declared(_FUNCTION, elements)


def routes_in(elements: Iterable[Element]) -> list[str]:
    found = (" ".join(route) for element in elements for route in _ROUTE.findall(element.text))
    return list(dict.fromkeys(found))


def resource_in(name: str) -> str:
    """`orders`, for a heading such as `GET /api/v1/orders/{id}`. Empty for any other."""
    route = _ROUTE.match(name.strip("`"))
    return re.sub(r"^(?:/api|/v\d+)*/", "", route[2]).partition("/")[0] if route else ""


def _declared(pattern: re.Pattern[str], elements: Iterable[Element]) -> list[str]:
    blocks = ("\n".join(block.lines) for element in elements for block in read(element.text).blocks)
    return list(dict.fromkeys("".join(groups) for block in blocks for groups in pattern.findall(block)))
