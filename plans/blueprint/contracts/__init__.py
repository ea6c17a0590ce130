"""Reads the endpoints and tables that a design, or a plan's interfaces, state. See docs/reference/blueprint.md.

Each part of a document goes to the reader for its kind, and the results are merged. The readers of SQL and
OpenAPI are imported late, because their libraries are slow to import and many designs have neither.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from plans.blueprint.contracts.excerpt import DEFINITION, PATHS, ElementsByLine, Excerpt
from plans.blueprint.contracts.markdown import (
    DocumentParts,
    document_parts,
    read_columns,
    read_lines,
    read_rows,
)
from plans.blueprint.contracts.merging import merged
from plans.blueprint.contracts.prisma import MODEL, read_prisma
from plans.designs.blocks import DIAGRAM_LANGUAGES
from plans.domain.contracts import Contracts, Endpoint, Source, route_mentions
from plans.domain.design import Design, Document, Element, Kind
from plans.domain.plan import Interface, Plan
from plans.text.markdown import fence_for

_STRUCTURED = {"yaml": "yaml", "yml": "yaml", "json": "json", "openapi": "yaml"}
_TABLE_OR_SCHEMA = re.compile(
    r"[|{]|```|~~~|(?i:(?:create|alter|drop)[\s>]+(?:unique|unlogged|table|index|type))"
)
"""Wider than what any reader takes, since a quote's or a list's marks are still in the text."""


def contracts_in(design: Design) -> Contracts:
    """Reads a design's contracts. In a conflict OpenAPI and SQL win, then Prisma, then Markdown."""
    pieces = _pieces(design)
    from_sql = _from_sql(pieces)
    schemas = [each for language, each in pieces.code if language == "prisma" or MODEL.search(each.text)]
    return merged(
        *_from_openapi(pieces),
        from_sql,
        Contracts(tables=tuple(read_prisma(schemas, from_sql.tables))),
        *map(read_columns, pieces.grids),
        Contracts(endpoints=tuple(_routes(pieces))),
    )


def contracts_of(plan: Plan) -> Contracts:
    """The design's contracts, plus those that the plan's interfaces define. In a conflict the design wins.

    Interfaces are read on each call, so the result follows every edit to them.
    """
    return merged(plan.contracts, *map(_defined_by, plan.interfaces)) if plan.interfaces else plan.contracts


def _pieces(design: Design) -> DocumentParts:
    elements = defaultdict(list)
    for element in design.elements:
        elements[element.document].append(element)
    whole = DocumentParts()
    # A document with no element, such as a task list, is no part of the design.
    for document in (each for each in design.documents if elements[each.name]):
        places = ElementsByLine(document.name, elements[document.name])
        if document.language:
            whole.code.append((document.language, Excerpt(document.text, 1, places)))
        elif _may_state_contracts(document.text):
            pieces = document_parts(document.text, places)
            whole.code += pieces.code
            whole.grids += pieces.grids
            whole.prose += pieces.prose
    return whole


def _may_state_contracts(text: str) -> bool:
    """Parsing costs far more than this search, and a document of requirements often has none of these."""
    return bool(_TABLE_OR_SCHEMA.search(text)) or any(route_mentions(text))


def _from_openapi(pieces: DocumentParts) -> Iterator[Contracts]:
    for language, passage in pieces.code:
        if _is_openapi(language, passage) and passage.places.is_meant(passage.first_line):
            from plans.blueprint.contracts.openapi import read_openapi

            yield read_openapi(passage, _STRUCTURED[language])


def _is_openapi(language: str, passage: Excerpt) -> bool:
    return language in _STRUCTURED and bool(PATHS.search(passage.text))


def _from_sql(pieces: DocumentParts) -> Contracts:
    if not (passages := list(_sql(pieces))):
        return Contracts()
    from plans.blueprint.contracts.sql import read_sketches

    return read_sketches(passages)


def _sql(pieces: DocumentParts) -> Iterator[Excerpt]:
    """SQL also stands in other code, and bare in plain text, where only its capitals tell it from a sentence."""
    for language, passage in (*pieces.code, *(("prose", each) for each in pieces.prose)):
        found = DEFINITION.search(passage.text)
        if found and "sql" in language:
            yield passage
        elif found and (language != "prose" or found[0].isupper()):
            line = passage.first_line + passage.text.count("\n", 0, found.start())
            yield replace(passage, text=passage.text[found.start() :], first_line=line)


def _routes(pieces: DocumentParts) -> Iterator[Endpoint]:
    """A diagram shows calls to other systems just as it shows the design's own, so it states none."""
    for grid in pieces.grids:
        yield from read_rows(grid)
    for language, passage in pieces.code:
        if language not in DIAGRAM_LANGUAGES and not _is_openapi(language, passage):
            yield from read_lines(passage)
    for passage in pieces.prose:
        yield from read_lines(passage)


def _defined_by(interface: Interface) -> Contracts:
    fence = fence_for(interface.definition)
    text = f"{fence}\n{interface.definition}\n{fence}\n"
    whole = Element(
        id="", text=text, kind=Kind.COMPONENT, needs_work=True, document="", lines=(1, text.count("\n"))
    )
    found = contracts_in(Design(title="", documents=(Document(name="", text=text),), elements=(whole,)))
    sources = (Source(interface=interface.name, made_by=interface.made_by, assumed=interface.assumed),)
    return Contracts(
        endpoints=tuple(replace(each, sources=sources) for each in found.endpoints if each.is_well_formed),
        tables=tuple(replace(each, sources=sources) for each in found.tables if each.columns),
    )
