"""Cuts a source file, such as a TypeScript, Prisma, GraphQL or protobuf schema, into its declarations."""

import re
from collections.abc import Iterator
from itertools import pairwise

from plans.designs.code.parts import CodeParts, Declaration, check_depth, masked, with_comments_above
from plans.domain.design import Document, Kind
from plans.limits import Limits

_STRING = (
    r'(?P<string>""".*?(?:"""|\Z)|' + r"'''.*?(?:'''|\Z)"
    r"""|"(?>[^"\\\n]|\\.)*+"?|'(?>[^'\\\n]|\\.)*+'?|`[^`]*`?)"""
)
_SLASHED = re.compile(rf"(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))|{_STRING}", re.DOTALL)
_HASHED = re.compile(rf"(?P<comment>#[^\n]*)|{_STRING}", re.DOTALL)
_DECLARES = re.compile(
    r"^(?:(?:export|default|declare|abstract|async|extend|const(?= enum)) +){0,5}"
    r"(?P<what>interface|type|enum|class|const|function|def|namespace|model|view|datasource|generator|input|union"
    r"|scalar|message|service|struct|exception|table) +\"?(?P<name>[\w$.]{1,100})",
    re.MULTILINE | re.IGNORECASE,
)
_PREAMBLE = re.compile(
    r"(?:import|from|syntax|edition|package|option|include)\b|export (?:type )?[*{]|'+;?\s*$"
)
# What the common database libraries write. A type or an interface alone says nothing of storage.
_STORED = re.compile(
    r"@Entity\b|@Table\b|\b(?:pg|mysql|sqlite)Table\(|\bdefineTable\(|\bmodels\.Model\b|__tablename__|\btable=True"
)
_KINDS = {
    **dict.fromkeys(["model", "table"], Kind.TABLE),
    **dict.fromkeys(["datasource", "generator"], Kind.CONFIG),
    "service": Kind.ENDPOINT,
}
_NOUNS = {"def": "function", "const": "definition"}
_OPERATIONS = {"Query", "Mutation", "Subscription"}


def outline(document: Document, limits: Limits) -> CodeParts:
    text, language = document.text, document.language
    code = masked(text, _HASHED if language in {"graphql", "python"} else _SLASHED)
    check_depth(document, code, limits)
    declarations: list[Declaration] = []
    earliest = 0
    for start, end in pairwise([*_starts(code, language), len(code)]):
        with_comments = with_comments_above(text, start, earliest, ("//", "/*", "*", "#"))
        declaration = _declaration(with_comments, code[start:end], text[start:end], language)
        if not declarations or declaration.caption or declaration.kind is not declarations[-1].kind:
            declarations.append(declaration)
        earliest = start
    return CodeParts(declarations or [Declaration(0, Kind.CONTEXT)])


def _starts(code: str, language: str) -> Iterator[int]:
    """The lines that open a statement: outside all brackets, and not indented."""
    # A decorator, or in GraphQL a description, belongs to the declaration below it.
    leads = "@'" if language == "graphql" else "@"
    offset = depth = 0
    led = False
    margin = min((len(line) - len(line.lstrip()) for line in code.split("\n") if line.strip()), default=0)
    for line in code.split("\n"):
        first = line[margin : margin + 1]
        if not depth and (first.isalpha() or first in {"@", "'", "_"}):
            if not led:
                yield offset + margin
            led = first in leads and not _DECLARES.search(line.partition(" ")[2])
        depth = max(depth + sum(map(line.count, "[({")) - sum(map(line.count, "])}")), 0)
        offset += len(line) + 1


def _declaration(start: int, code: str, written: str, language: str) -> Declaration:
    if _PREAMBLE.match(code):
        return Declaration(start, Kind.CONTEXT)
    # DBML puts names in quotes, which the mask hides.
    match = _DECLARES.search(code) or _DECLARES.match(written)
    if not match:
        return Declaration(start, Kind.COMPONENT)
    what, name = match["what"].lower(), match["name"]
    kind = _KINDS.get(what, Kind.COMPONENT)
    if _STORED.search(code):
        kind, what = Kind.TABLE, "table"
    elif language == "graphql" and name in _OPERATIONS:
        kind = Kind.ENDPOINT
    noun = _NOUNS.get(what, what)
    return Declaration(start, kind, (f"{name} {noun}",), f"Define the `{name}` {noun}:")
