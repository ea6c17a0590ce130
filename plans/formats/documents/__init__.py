"""Reads a design: files into documents, and documents into elements. docs/designs.md gives the rules."""

from plans.formats.documents.design import is_task_list, read_design
from plans.formats.documents.files import SUFFIXES, read_document, read_files
from plans.formats.documents.paths import load_paths

__all__ = [
    "SUFFIXES",
    "is_task_list",
    "load_paths",
    "read_design",
    "read_document",
    "read_files",
]
