"""What the clients were told. The drill holds the server to it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple


class Write(NamedTuple):
    """One change, as the event that must record it."""

    project: str
    action: str
    target: str
    mark: str = ""
    """What tells it from others of its kind: an agent's name, a commit or a comment."""


class Hold(NamedTuple):
    """A time in which a client had every right to think a task its own."""

    project: str
    task: str
    start: datetime
    end: datetime


class Defect(NamedTuple):
    project: str
    file: str


@dataclass
class Ledger:
    writes: list[Write] = field(default_factory=list)
    holds: list[Hold] = field(default_factory=list)
    defects: list[Defect] = field(default_factory=list)
    surprises: list[str] = field(default_factory=list)
    """Answers that no fault excuses."""
    unanswered: list[str] = field(default_factory=list)
    """Requests that met a fault, and were sent again."""
