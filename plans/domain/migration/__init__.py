"""What it takes to go from one schema to another, and at what risk. docs/migrations.md gives the rules."""

from plans.domain.migration.comparing import schema_changes
from plans.domain.migration.holds import tasks_touched
from plans.domain.migration.report import MigrationReport, Risk, SchemaChange
from plans.domain.migration.statements import DIALECTS

__all__ = [
    "DIALECTS",
    "MigrationReport",
    "Risk",
    "SchemaChange",
    "schema_changes",
    "tasks_touched",
]
