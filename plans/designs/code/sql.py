"""Cuts SQL into statements. It is scanned and not parsed, so that no dialect is refused."""

import re
from collections.abc import Iterator

from plans.designs.code.parts import CodeParts, Declaration, check_depth, masked, with_comments_above
from plans.domain.design import Document, Kind
from plans.limits import Limits

_QUOTED = (
    r"(?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z)|^#[^\n]*|^\\[a-z][^\n]*|(?<=FROM stdin;)\n.*?(?:^\\\.|\Z))"
    r"|(?P<string>'(?>{character})*+'?|(?<![\w$])(?P<tag>\$(?:[A-Za-z_]\w{{0,60}})?\$).*?(?:(?P=tag)|\Z))"
    r'|"[^"\n]{{0,200}}"|`[^`\n]{{0,200}}`'
)
_STANDARD = re.compile(_QUOTED.format(character=r"[^']"), re.DOTALL | re.MULTILINE)
# MySQL escapes a quote with a backslash, and marks the end of a routine as its DELIMITER line says.
_MYSQL = re.compile(
    _QUOTED.format(character=r"[^'\\]|\\.").replace(r"(?<![\w$])", "(?!)"), re.DOTALL | re.MULTILINE
)
_BOUNDARY = re.compile(
    r";|^[ \t]*(?:GO|/)[ \t]*$|^DELIMITER .*|^(?=CREATE\b|ALTER TABLE\b)"
    r"|\b(?:BEGIN|CASE|END(?:\s{1,20}(?:IF|LOOP|WHILE|REPEAT|CASE))?)\b",
    re.IGNORECASE | re.MULTILINE,
)
_PART = r'(?:"[^"]+"|`[^`]+`|\[[^\]]+\]|[\w$]+)'
_NAME = rf"(?:IF (?:NOT )?EXISTS )?(?:ONLY )?(?P<name>{_PART}(?:\.{_PART})*)"
_DEFINES = re.compile(
    r"(?P<verb>CREATE|ALTER|DROP) (?:[^ (]+ ){0,5}?"
    rf"(?P<what>TABLE|VIEW|INDEX|TYPE|FUNCTION|PROCEDURE|TRIGGER|POLICY|SEQUENCE|DOMAIN|SCHEMA|EXTENSION) {_NAME}",
    re.IGNORECASE,
)
_ON_TABLE = re.compile(rf"\b(?:ON(?: TABLE)?|INSERT INTO|^COPY) {_NAME}", re.IGNORECASE)
_HOUSEKEEPING = re.compile(
    r"(?:SET|USE|BEGIN|START|COMMIT|END|PRAGMA|LOCK|UNLOCK|COMMENT|SELECT pg_catalog)\b|.* OWNER TO |\W*$",
    re.IGNORECASE,
)
_ROUTINES = {"function", "procedure", "trigger"}


def outline(document: Document, limits: Limits) -> CodeParts:
    text = document.text
    code = masked_sql(text)
    check_depth(document, code, limits)
    found = list(statements(code))
    created = {_name(match).lower() for _, _, head in found if (match := _table(head, "CREATE"))}
    declarations: list[Declaration] = []
    earliest = 0
    for start, end, head in found:
        start = with_comments_above(text, start, earliest, ("--", "/*", "*", "#"))
        declaration = _declaration(start, head, created)
        earliest = end - 1
        # A thousand rows for one table are one thing to do.
        if not declarations or declaration.kind is Kind.TABLE or not _alike(declarations[-1], declaration):
            declarations.append(declaration)
    return CodeParts(declarations or [Declaration(0, Kind.CONTEXT)])


def masked_sql(text: str) -> str:
    is_mysql = re.search(r"(?im)^DELIMITER |\bENGINE ?=|\bAUTO_INCREMENT\b", text)
    return masked(text, _MYSQL if is_mysql else _STANDARD)


def statements(code: str) -> Iterator[tuple[int, int, str]]:
    """Where each starts and ends, and its first words."""
    start = blocks = 0
    in_routine = None
    for match in _BOUNDARY.finditer(code + ";"):
        word = match[0].upper().split()
        if word[:1] in (["BEGIN"], ["CASE"], ["END"]):
            if in_routine is None:
                defined = _DEFINES.match(_head(code[start : match.start()]))
                in_routine = bool(defined and defined["what"].lower() in _ROUTINES)
            if in_routine and word[1:] in ([], ["CASE"]):
                blocks = max(blocks + (-1 if word[0] == "END" else 1), 0)
        elif not blocks or word not in ([], [";"]) or match.end() > len(code):
            if words := (written := code[start : match.start()]).strip():
                first = start + len(written) - len(written.lstrip())
                yield first, first + len(words), _head(words)
            start, blocks, in_routine = match.end(), 0, None


def _head(statement: str) -> str:
    return " ".join(statement.lstrip()[:400].split())


def _table(head: str, verb: str) -> re.Match[str] | None:
    match = _DEFINES.match(head)
    return match if match and (match["verb"].upper(), match["what"].upper()) == (verb, "TABLE") else None


def _declaration(start: int, head: str, created: set[str]) -> Declaration:
    """A table that this file only alters joins `created`, so that it too is a `table` element just once."""
    dropped = _table(head, "DROP")
    if _HOUSEKEEPING.match(head) or (dropped and _name(dropped).lower() in created):
        return Declaration(start, Kind.CONTEXT)
    if table := _table(head, "CREATE") or _table(head, "ALTER"):
        name, is_new = _name(table), table["verb"].upper() == "CREATE"
        kind = Kind.TABLE if is_new or name.lower() not in created else Kind.COMPONENT
        created.add(name.lower())
        return Declaration(
            start, kind, (f"{name} table",), f"{'Create' if is_new else 'Alter'} the `{name}` table:"
        )
    defined, on_table = _DEFINES.match(head), _ON_TABLE.search(head)
    if defined:
        verb, what, name = defined["verb"].capitalize(), defined["what"].lower(), _name(defined)
        section = (
            f"{_name(on_table)} table"
            if on_table and what in {"index", "trigger", "policy"}
            else f"{name} {what}"
        )
        named = f"an {what}" if name.upper() == "ON" else f"the `{name}` {what}"
        return Declaration(start, Kind.COMPONENT, (section,), f"{verb} {named}:")
    if on_table and head.upper().startswith(("INSERT", "COPY")):
        name = _name(on_table)
        return Declaration(start, Kind.COMPONENT, (f"{name} table",), f"Add rows to `{name}`:")
    return Declaration(start, Kind.COMPONENT)


def _name(match: re.Match[str]) -> str:
    name = re.sub(r'["`\[\]]', "", match["name"])
    return re.sub(r"^(?:public|dbo)\.", "", name)


def _alike(one: Declaration, other: Declaration) -> bool:
    return (one.kind, one.caption) == (other.kind, other.caption)
