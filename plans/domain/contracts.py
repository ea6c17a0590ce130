"""The endpoints and tables that a design states. What it does not state is left empty."""

import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import islice, product
from typing import NamedTuple

from plans.text.phrases import line_range

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "TRACE")
PLACEHOLDER = re.compile(r"\{([^{}/]+)\}")
WHOLE_TABLE = "*"
OMITTED_IF_EMPTY = {"exclude_if": operator.not_}
"""Tells pydantic to leave a field out of JSON while it is empty."""

_METHOD = "|".join(METHODS)
_PATH = r"/(?>[A-Za-z0-9_./:~$@-]|\{[\w.:*?-]{1,80}\}|<[\w:-]{1,80}>|\[[\w.]{1,80}\]){0,400}+"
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


@dataclass(frozen=True, kw_only=True, slots=True)
class Source:
    """Where the design says it."""

    element: str = ""
    document: str = ""
    lines: tuple[int, int] | None = None
    by_model: bool = False
    """Whether a model read it from prose."""
    interface: str = field(default="", metadata=OMITTED_IF_EMPTY)
    """Set where an interface of the plan says it, and not the design. The next two are that interface's."""
    made_by: str = field(default="", metadata=OMITTED_IF_EMPTY)
    assumed: bool = field(default=False, metadata=OMITTED_IF_EMPTY)

    def __str__(self) -> str:
        if self.interface:
            return f"the interface {' '.join(self.interface.split())}" + ", which is assumed" * self.assumed
        return ":".join(filter(None, [self.document, line_range(self.lines)]))


@dataclass(frozen=True, kw_only=True, slots=True)
class Column:
    name: str
    type: str = ""
    """As SQL spells it: `VARCHAR(255)`. Empty where the design leaves it open."""
    nullable: bool = True
    default: str = ""
    """An SQL expression."""
    generated: str = ""
    """`SERIAL`, or the clause by which the database fills it, such as `GENERATED ALWAYS AS IDENTITY`."""
    values: tuple[str, ...] = ()
    """The members of its type, if that is an enumeration."""
    collation: str = field(default="", metadata=OMITTED_IF_EMPTY)
    """Its `CHARACTER SET` and `COLLATE` clauses."""
    options: str = field(default="", metadata=OMITTED_IF_EMPTY)
    """Every other clause of its definition, as written."""
    mysql_type: str = field(default="", metadata=OMITTED_IF_EMPTY)
    """Its type and character set in a design that is written for MySQL, where `type` loses size and sign."""


class Rule(StrEnum):
    PRIMARY_KEY = "primary key"
    UNIQUE = "unique"
    FOREIGN_KEY = "foreign key"
    CHECK = "check"
    INDEX = "index"
    UNIQUE_INDEX = "unique index"
    FULLTEXT_INDEX = "fulltext index"
    SPATIAL_INDEX = "spatial index"

    @property
    def is_index(self) -> bool:
        return self.endswith("index")

    @property
    def is_key(self) -> bool:
        return self in {Rule.PRIMARY_KEY, Rule.UNIQUE, Rule.UNIQUE_INDEX}


@dataclass(frozen=True, kw_only=True, slots=True)
class Constraint:
    """A key, a check or an index."""

    rule: Rule
    name: str = ""
    """The design's, or else the one that the database would give."""
    columns: tuple[str, ...] = ()
    target: str = ""
    """The table that a foreign key points at."""
    target_columns: tuple[str, ...] = ()
    """Empty for that table's primary key."""
    clause: str = ""
    """SQL: a check's condition, a foreign key's actions, or a key's or index's columns and what follows them."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Dependent:
    """A view or a trigger in SQLite, where a copy of a table has to work round them."""

    kind: str
    name: str
    on: str = ""
    """The table or view that a trigger fires on."""
    sql: str

    def is_on(self, name: str) -> bool:
        return self.on.casefold() == name.casefold()

    def mentions(self, name: str) -> bool:
        return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", self.sql, re.IGNORECASE))


@dataclass(frozen=True, kw_only=True, slots=True)
class Table:
    name: str
    columns: tuple[Column, ...] = ()
    constraints: tuple[Constraint, ...] = ()
    partial: bool = False
    """Whether it exists already, and the design gives only what changes."""
    dropped: tuple[str, ...] = ()
    """The columns that the design takes from such a table, or `*` where it drops the table."""
    sources: tuple[Source, ...] = ()
    options: tuple[str, ...] = field(default=(), metadata=OMITTED_IF_EMPTY)
    """What follows its columns, such as `STRICT` or `ENGINE=InnoDB`."""
    dependents: tuple[Dependent, ...] = field(default=(), metadata=OMITTED_IF_EMPTY)
    """Its triggers, and the views that read it before any other table."""
    unread: str = field(default="", metadata=OMITTED_IF_EMPTY)
    """The first thing said of it that could not be read. Its definition may then be incomplete."""

    @property
    def has_rowid(self) -> bool:
        return "WITHOUT ROWID" not in self.options

    def column(self, name: str) -> Column | None:
        return next((column for column in self.columns if column.name == name), None)


@dataclass(frozen=True, kw_only=True, slots=True)
class Parameter:
    name: str
    place: str = "query"
    """`path`, `query`, `header` or `cookie`."""
    required: bool = False
    schema: str = ""
    """A JSON Schema, as JSON text. Empty where the design leaves it open."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Body:
    """A request, or one response."""

    status: str = ""
    """A response's code. Empty for a request, and where the design gives none."""
    description: str = ""
    media_type: str = ""
    schema: str = ""
    """A JSON Schema, as JSON text. Empty where the design leaves it open."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Endpoint:
    method: str
    path: str
    """With its parameters in braces: `/orders/{id}`."""
    summary: str = ""
    parameters: tuple[Parameter, ...] = ()
    request: Body | None = None
    responses: tuple[Body, ...] = ()
    sources: tuple[Source, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def key(self) -> tuple[str, str]:
        """Identifies an endpoint regardless of what its path parameters are called."""
        return self.method, PLACEHOLDER.sub("{}", self.path).rstrip("/")

    @property
    def is_well_formed(self) -> bool:
        """Whether OpenAPI can hold it."""
        names = PLACEHOLDER.findall(self.path)
        plain = re.fullmatch(r"/[^\s{}?#]*", PLACEHOLDER.sub("x", self.path))
        simple = all(re.fullmatch(r"[\w-]+", name) and not name.isdigit() for name in names)
        return self.method in METHODS and bool(plain) and simple and len(set(names)) == len(names)


@dataclass(frozen=True, kw_only=True, slots=True)
class NamedSchema:
    """A type that endpoints refer to, as `#/components/schemas/NAME`."""

    name: str
    schema: str = ""
    """A JSON Schema, as JSON text."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Unread:
    """Something that looks like part of a contract, and could not be read."""

    text: str
    source: Source = Source()

    def __str__(self) -> str:
        return f"{self.source}: {self.text}"


@dataclass(frozen=True, kw_only=True, slots=True)
class Contracts:
    endpoints: tuple[Endpoint, ...] = ()
    tables: tuple[Table, ...] = ()
    schemas: tuple[NamedSchema, ...] = ()
    unread: tuple[Unread, ...] = ()


NO_CONTRACTS = Contracts()


class Route(NamedTuple):
    endpoint: Endpoint
    leads: bool
    """Whether the line opens with it, as a definition does."""
    rest: str
    """What follows it on the line."""


class RouteMention(NamedTuple):
    start: int
    method: str
    path: str
    """As it was written, without the punctuation of the sentence around it."""


def route_mentions(text: str) -> Iterator[RouteMention]:
    """Every `METHOD /path` in a text, whoever serves it. `routes_in` keeps only the design's own."""
    for found in _ROUTE.finditer(text) if "/" in text else ():
        path = found["path"].rstrip("/.:-") or "/"
        for method in re.findall(_METHOD, found["methods"]):
            yield RouteMention(found.start(), method, path)


def routes_in(line: str, section: Sequence[str] = ()) -> Iterator[Route]:
    """The design's own routes in a line. Full URLs, and routes said to be external or absent, are skipped."""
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
    """Rewrites `:id`, `<int:id>` and `[id]` as `{id}`, and numbers a repeated name, as OpenAPI demands."""
    seen: list[str] = []

    def braced(found: re.Match[str]) -> str:
        name = re.sub(r"\.|^(?=\d+$)", "_", next(filter(None, found.groups())))
        seen.append(name)
        return f"{{{name}{seen.count(name) if seen.count(name) > 1 else ''}}}"

    return _PARAMETER.sub(braced, path.rstrip(".:"))


def standing_for(endpoint: Endpoint, known: Mapping[tuple[str, str], Endpoint]) -> Endpoint | None:
    """The known endpoint that this one is an example of, if any: `GET /orders/42` is `GET /orders/{id}`."""
    method, path = endpoint.key
    steps = [("{}", step) if _AN_ID.fullmatch(step) else (step,) for step in path.split("/")]
    readings = map("/".join, islice(product(*steps), _MOST_READINGS))
    return next(filter(None, (known.get((method, each)) for each in readings if each != path)), None)
