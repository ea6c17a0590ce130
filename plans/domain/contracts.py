"""The endpoints and tables that a design states. What it does not state is left empty."""

import re
from dataclasses import dataclass
from enum import StrEnum

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "TRACE")
PLACEHOLDER = re.compile(r"\{([^{}/]+)\}")


@dataclass(frozen=True, kw_only=True, slots=True)
class Source:
    """Where the design says it."""

    element: str = ""
    document: str = ""
    lines: tuple[int, int] | None = None
    by_model: bool = False
    """Whether a model read it from prose."""

    def __str__(self) -> str:
        lines = "-".join(map(str, dict.fromkeys(self.lines or ())))
        return ":".join(filter(None, [self.document, lines]))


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


class Rule(StrEnum):
    PRIMARY_KEY = "primary key"
    UNIQUE = "unique"
    FOREIGN_KEY = "foreign key"
    CHECK = "check"
    INDEX = "index"
    UNIQUE_INDEX = "unique index"

    @property
    def is_index(self) -> bool:
        return self in {Rule.INDEX, Rule.UNIQUE_INDEX}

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
    """SQL: a check's condition, a foreign key's actions, or all that follows `ON table` in an index."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Table:
    name: str
    columns: tuple[Column, ...] = ()
    constraints: tuple[Constraint, ...] = ()
    partial: bool = False
    """Whether it exists already, and the design gives only what changes."""
    dropped: tuple[str, ...] = ()
    """The columns that the design takes from such a table."""
    sources: tuple[Source, ...] = ()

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
        """Equal for two that differ only in what they call their parameters."""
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
