"""Reads a design: files into documents, and documents into elements. docs/designs.md gives the rules."""

from plans.formats.documents.design import read_design
from plans.formats.documents.files import SUFFIXES, read_document
from plans.formats.documents.paths import load_paths

__all__ = ["SUFFIXES", "load_paths", "read_design", "read_document"]
