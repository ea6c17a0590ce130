"""The migration report as a value."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum


class Risk(StrEnum):
    LOW = "LOW"
    MEDIUM = "MEDIUM"
    HIGH = "HIGH"

    @property
    def rank(self) -> int:
        return list(Risk).index(self)


def highest(risks: Iterable[Risk]) -> Risk:
    return max(risks, key=lambda risk: risk.rank, default=Risk.LOW)


class ChangeKind(StrEnum):
    ADD_TABLE = "add_table"
    DROP_TABLE = "drop_table"
    ADD_COLUMN = "add_column"
    DROP_COLUMN = "drop_column"
    WIDEN_TYPE = "widen_type"
    NARROW_TYPE = "narrow_type"
    CHANGE_TYPE = "change_type"
    SET_NOT_NULL = "set_not_null"
    DROP_NOT_NULL = "drop_not_null"
    CHANGE_DEFAULT = "change_default"
    CHANGE_GENERATION = "change_generation"
    ADD_CONSTRAINT = "add_constraint"
    DROP_CONSTRAINT = "drop_constraint"
    ADD_INDEX = "add_index"
    DROP_INDEX = "drop_index"
    ADD_ENUM = "add_enum"
    DROP_ENUM = "drop_enum"
    CHANGE_ENUM = "change_enum"
    CHANGE_COLLATION = "change_collation"
    CHANGE_OPTIONS = "change_options"
    ADD_VIEW = "add_view"
    DROP_VIEW = "drop_view"
    ADD_TRIGGER = "add_trigger"
    DROP_TRIGGER = "drop_trigger"


@dataclass(frozen=True, kw_only=True, slots=True)
class SchemaChange:
    table: str
    column: str | None = None
    change: ChangeKind
    risk: Risk
    detail: str
    """The change, in a sentence."""
    data_loss: str = ""
    """What would be lost. Empty for nothing."""
    hint: str = ""
    """Where a drop and an add may be one rename."""
    forward_sql: str
    rollback_sql: str
    no_sql: str = ""
    """Why one of the two, or both, is only a comment. Empty where both are given."""


@dataclass(frozen=True, kw_only=True, slots=True)
class MigrationReport:
    risk: Risk = Risk.LOW
    """That of its riskiest change."""
    changes: tuple[SchemaChange, ...] = ()
    """In the order in which they run. They are rolled back in the reverse order."""
    forward_sql: str = ""
    """The whole migration."""
    rollback_sql: str = ""

    def __post_init__(self) -> None:
        """A report stored by 0.1.0 has only each change's own SQL."""
        if not self.forward_sql:
            object.__setattr__(self, "forward_sql", "\n".join(each.forward_sql for each in self.changes))
            object.__setattr__(
                self, "rollback_sql", "\n".join(each.rollback_sql for each in self.changes[::-1])
            )
