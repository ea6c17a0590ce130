"""A design: its documents, and the elements that code splits them into."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import PurePosixPath
from typing import Literal

from plans.text.phrases import line_range

LANGUAGES = {
    ".sql": "sql",
    ".ddl": "sql",
    ".yaml": "yaml",
    ".yml": "yaml",
    ".json": "json",
    ".avsc": "json",
    ".ts": "typescript",
    ".prisma": "prisma",
    ".graphql": "graphql",
    ".graphqls": "graphql",
    ".gql": "graphql",
    ".proto": "protobuf",
    ".thrift": "thrift",
    ".dbml": "dbml",
    ".py": "python",
}
"""The suffixes of the documents that are code."""
GENERATED_ENDING = r"_[0-9a-f]{4}(?:~[0-9]+)?"
"""The pattern that ends an id which Planner made up: a hash, and the number of a repeat."""


class Kind(StrEnum):
    REQUIREMENT = "requirement"
    CONSTRAINT = "constraint"
    COMPONENT = "component"
    ENDPOINT = "endpoint"
    TABLE = "table"
    CONFIG = "config"
    TEST = "test"
    DECISION = "decision"
    RISK = "risk"
    NON_GOAL = "non_goal"
    QUESTION = "question"
    CONTEXT = "context"

    @property
    def usually_needs_work(self) -> bool:
        return self not in {Kind.DECISION, Kind.RISK, Kind.NON_GOAL, Kind.QUESTION, Kind.CONTEXT}


@dataclass(frozen=True, kw_only=True, slots=True)
class Element:
    """A passage of the design that a plan must account for."""

    id: str
    kind: Kind = Kind.REQUIREMENT
    needs_work: bool = True
    text: str = ""
    """The passage as it is written."""
    document: str = ""
    lines: tuple[int, int] | None = None
    """First and last line, counted from 1."""
    section: tuple[str, ...] = ()
    """The headings above the passage, outermost first."""
    own_id: bool = False
    """Whether the design itself gave the id. No engine may demote such an element."""
    same_as: str | None = None
    """The element that this one repeats. It is covered when that one is."""
    applies_to: Literal["all"] | tuple[str, ...] = ()
    """For a constraint: the ids of the groups whose tasks it binds."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Document:
    """One file of a design, decoded, with LF line ends. Elements count their lines in `text`."""

    name: str
    text: str

    @property
    def language(self) -> str:
        """The language of a text that is code. Empty for all others, whose text is Markdown."""
        return LANGUAGES.get(PurePosixPath(self.name).suffix.lower(), "")


@dataclass(frozen=True, kw_only=True)
class Design:
    title: str
    documents: tuple[Document, ...]
    elements: tuple[Element, ...]
    """In reading order, each with the class that rules gave it."""
    notices: tuple[str, ...] = ()
    """What the reader left out or was unsure of, to be shown to whoever uploaded the design."""


def source_of(element: Element) -> str:
    """Where an element is in the design, such as `design.md:31-32`."""
    lines = line_range(element.lines)
    return f"{element.document}:{lines}" if element.document and lines else element.document
