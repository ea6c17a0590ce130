"""Cuts the documents that are code, and not Markdown, into elements."""

from importlib import import_module

from plans.designs.code.parts import CodeParts
from plans.domain.design import Document
from plans.limits import Limits

# The module that cuts each language, if not `schemas`. Imported when needed, since YAML is slow to load.
_CUTTERS = {"sql": "sql", "yaml": "structured", "json": "structured"}


def outline_of(document: Document, limits: Limits) -> CodeParts:
    cutter = import_module(f"{__name__}.{_CUTTERS.get(document.language, 'schemas')}")
    outline: CodeParts = cutter.outline(document, limits)
    return outline
