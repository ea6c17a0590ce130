"""Reads a snapshot of a repository, from a zip or a folder. docs/repository.md gives the rules."""

from plans.formats.repository.reading import read_snapshot, snapshot_of
from plans.formats.repository.snapshot import Snapshot

__all__ = ["Snapshot", "read_snapshot", "snapshot_of"]
