"""The record of a challenge: its objections, the changes that they caused, and each reviewer's turn."""

from dataclasses import dataclass
from enum import StrEnum

Value = str | bool | tuple[str, ...]


class Operation(StrEnum):
    ADD = "add"
    CHANGE = "change"
    MOVE = "move"
    REMOVE = "remove"


class Subject(StrEnum):
    PLAN = "plan"
    PHASE = "phase"
    GROUP = "group"
    TASK = "task"
    ELEMENT = "element"
    INTERFACE = "interface"


@dataclass(frozen=True, kw_only=True, slots=True)
class FieldChange:
    field: str
    before: Value
    after: Value


@dataclass(frozen=True, kw_only=True, slots=True)
class Change:
    """One difference between two plans. A patch is a list of these."""

    operation: Operation
    subject: Subject
    id: str
    """Its id afterwards or, if it was removed, the one that it had."""
    title: str = ""
    fields: tuple[FieldChange, ...] = ()


class Reviewer(StrEnum):
    ARCHITECT = "architect"
    PRODUCT_MANAGER = "product_manager"
    INVESTIGATOR = "investigator"
    CONTRARIAN = "contrarian"


class Audit(StrEnum):
    TRACEABILITY = "traceability"
    COVERAGE = "coverage"
    SIZE = "size"
    DEPENDENCIES = "dependencies"
    SCOPE = "scope"
    STRUCTURE = "structure"


class Ruling(StrEnum):
    OPEN = "open"
    """It holds up approval until it is mended or dismissed."""
    ACCEPTED = "accepted"
    DISMISSED = "dismissed"


@dataclass(frozen=True, kw_only=True, slots=True)
class Objection:
    id: str
    raised_by: Reviewer
    audit: Audit
    text: str
    round: int = 1
    tasks: tuple[str, ...] = ()
    elements: tuple[str, ...] = ()
    verdict: Ruling = Ruling.OPEN
    decided_by: str = ""
    """A reviewer's role, or the address of a lead."""
    reason: str = ""
    patch: tuple[Change, ...] = ()
    """What accepting it changed."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Handoff:
    """One turn of a challenge."""

    sender: str
    """A reviewer's role, or `checks`."""
    receiver: str
    """A reviewer's role, or `lead`."""
    status: str
    done: str = ""
    decisions: tuple[str, ...] = ()
    findings: tuple[str, ...] = ()
    open: tuple[str, ...] = ()
    pass_forward: str = ""
    call: str = ""
    """The name of the call in which the turn was taken."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Challenge:
    """The last challenge of a plan by a model."""

    model: str = ""
    """Empty where the calls were relayed, and so nothing shows that the reviewers worked apart."""
    fingerprint: str = ""
    """Of the plan as the challenge left it. Another means that the plan has changed since."""
    handoffs: tuple[Handoff, ...] = ()
