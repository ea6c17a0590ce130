"""Reads a snapshot of a repository, from a zip or a folder. docs/repository.md gives the rules."""

from plans.formats.repository.reading import read_snapshot, snapshot_of
from plans.formats.repository.snapshot import Snapshot
from plans.formats.repository.stack import stack_in
from plans.formats.repository.testing import ci_files_in, command_in

__all__ = ["Snapshot", "ci_files_in", "command_in", "read_snapshot", "snapshot_of", "stack_in"]
