"""Reads a snapshot of a repository, from a zip or a folder. docs/reference/planning.md gives the rules."""

from plans.repository.snapshot import Snapshot, read_snapshot, snapshot_of
from plans.repository.stack import ci_files_in, command_in, stack_in

__all__ = ["Snapshot", "ci_files_in", "command_in", "read_snapshot", "snapshot_of", "stack_in"]
