"""Reads a design: files into documents, and documents into elements. docs/reference/design-formats.md has the rules."""

from plans.designs.design import is_task_list, read_design
from plans.designs.files import SUFFIXES, load_paths, read_files, read_version

__all__ = [
    "SUFFIXES",
    "is_task_list",
    "load_paths",
    "read_design",
    "read_files",
    "read_version",
]
