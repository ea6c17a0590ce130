"""The changes from one schema to another, and their risks. docs/reference/schema-changes.md gives the rules."""

from plans.blueprint.schema_diff.comparing import schema_changes
from plans.blueprint.schema_diff.holds import tasks_touched
from plans.blueprint.schema_diff.risks import MigrationReport, Risk, SchemaChange
from plans.blueprint.schema_diff.statements import DIALECTS

__all__ = [
    "DIALECTS",
    "MigrationReport",
    "Risk",
    "SchemaChange",
    "schema_changes",
    "tasks_touched",
]
