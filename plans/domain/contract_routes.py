"""Finds `METHOD /path` in a line of a design, where it is a route of the design's own."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from typing import NamedTuple

from plans.domain.contracts import METHODS, Endpoint, Parameter

_METHOD = "|".join(METHODS)
_PATH = r"/(?:[A-Za-z0-9_./:~$@-]|\{[\w.:*?-]{1,80}\}|<[\w:-]{1,80}>|\[[\w.]{1,80}\]){0,400}+"
_ROUTE = re.compile(
    rf"(?<![A-Za-z0-9_/])(?P<methods>(?:{_METHOD})(?:[`*]? ?[/,|] ?[`*]?(?:{_METHOD})){{0,7}})"
    r"[ \t`*|:]{1,24}(?:(?:request |endpoint )?(?:to|at|on) [`*]{0,3})?"
    rf"(?P<path>{_PATH})(?!\*[^*])(?:\?(?P<query>[\w=&:{{}}<>,.%\[\]-]{{1,400}}))?"
)
_PARAMETER = re.compile(
    r"(?<=/)[:$](\w+)|\$?\{\.*([\w.-]+)[^}]*\}|<(?:\w+:)?([\w-]+)>|\[\.*(\w+)\]", re.ASCII
)
_AN_ID = re.compile(r"[0-9]+|(?=.*[0-9].*[0-9])[\w-]{4,80}")
_MOST_READINGS = 64
_LEAD = re.compile(r"[\s|*`>#/+\d.-]{0,24}(?:\w{1,20}[:|*` ]{2,6})?")
_NOT_OURS = re.compile(
    r"(?:\w['’]s(?: \w+){0,2}|\b(?:third.party|external|upstream)\b[^.;]{0,60}"
    r"|\b(?:no|not|never|instead of)(?: (?:provide|expose|offer|add|have|support))?(?: an?| the)?)[ `*(]+$|~~[`*]*$",
    re.IGNORECASE,
)
_OTHERS_SECTION = re.compile(
    r"third.party|\b(?:external|upstream|outbound) (?:apis?|services?|calls|dependencies|systems?)\b",
    re.IGNORECASE,
)


class Route(NamedTuple):
    endpoint: Endpoint
    leads: bool
    """Whether the line opens with it, as a definition does."""
    rest: str
    """What follows it on the line."""


def routes_in(line: str, section: Sequence[str] = ()) -> Iterator[Route]:
    """A whole address is someone else's, and so is a route that the words before it give away or deny."""
    if "/" not in line or any(map(_OTHERS_SECTION.search, section)):
        return
    for found in _ROUTE.finditer(line):
        before, path = line[max(found.start() - 100, 0) : found.start()], plain_path(found["path"])
        is_slash = path == "/" and re.match(rf" (?:{_METHOD})\b", line[found.end() :])
        if is_slash or path.startswith("//") or "..." in found["path"] or _NOT_OURS.search(before):
            continue
        names = re.findall(r"(?:^|&)([\w.-]+)", found["query"] or "")
        query = tuple(Parameter(name=name) for name in dict.fromkeys(names))
        for method in re.findall(_METHOD, found["methods"]):
            endpoint = Endpoint(method=method, path=path, parameters=query)
            yield Route(endpoint, bool(_LEAD.fullmatch(before)), line[found.end() : found.end() + 400])


def plain_path(path: str) -> str:
    """With `:id`, `<int:id>` and `[id]` as `{id}`. A name that comes twice is numbered, as OpenAPI demands."""
    seen: list[str] = []

    def braced(found: re.Match[str]) -> str:
        name = re.sub(r"\.|^(?=\d+$)", "_", next(filter(None, found.groups())))
        seen.append(name)
        return f"{{{name}{seen.count(name) if seen.count(name) > 1 else ''}}}"

    return _PARAMETER.sub(braced, path.rstrip(".:"))


def standing_for(endpoint: Endpoint, known: Mapping[tuple[str, str], Endpoint]) -> Endpoint | None:
    """Of those known by key, the one that it is an example of: `GET /orders/42` is `GET /orders/{id}`."""
    method, path = endpoint.key
    steps = [("{}", step) if _AN_ID.fullmatch(step) else (step,) for step in path.split("/")]
    readings = map("/".join, islice(product(*steps), _MOST_READINGS))
    return next(filter(None, (known.get((method, each)) for each in readings if each != path)), None)
