"""Reads Prisma models as the PostgreSQL tables that they make."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from plans.blueprint.contracts.excerpt import Excerpt
from plans.blueprint.contracts.names import sql_type, with_constraint
from plans.blueprint.schema_diff.statements import SERIAL, literal
from plans.domain.contracts import Column, Constraint, Rule, Source, Table

MODEL = re.compile(r"^[ \t]*model \w+ *\{", re.MULTILINE)

_BLOCK = re.compile(
    r"^[ \t]*(?P<kind>model|enum) (?P<name>\w+) *\{(?P<body>(?>\"[^\"\n]*\"|//[^\n]*|[^{}])*+)\}",
    re.MULTILINE,
)
_COMMENT = re.compile(r'("[^"\n]*")|//.*')
_FIELD = re.compile(r'(?P<name>\w+)(?:\s+(?P<type>\w+)(?:\("[^"]*"\))?(?P<mark>\[\]|\?)?)?(?P<rest>\s+@.*)?')
_LEFT_OUT = re.compile(
    r"^\s*(?://\s*)?(?:\.\.\.|…)|//.*\b(?:existing|other) fields", re.IGNORECASE | re.MULTILINE
)
_DEFAULT = re.compile(
    r'@default\((?:"(?P<text>[^"]*)"|(?P<call>\w+)\((?:"(?P<sql>[^"]*)")?|(?P<plain>[\w.-]+))'
)
_TYPES = {
    "String": "TEXT",
    "Int": "INT",
    "BigInt": "BIGINT",
    "Float": "DOUBLE PRECISION",
    "Decimal": "DECIMAL(65, 30)",
    "Boolean": "BOOLEAN",
    "DateTime": "TIMESTAMP(3)",
    "Json": "JSONB",
    "Bytes": "BYTEA",
}
_RULES = {"id": Rule.PRIMARY_KEY, "unique": Rule.UNIQUE, "index": Rule.INDEX}
_ACTIONS = {"Cascade": "CASCADE", "Restrict": "RESTRICT", "SetNull": "SET NULL", "SetDefault": "SET DEFAULT"}


def read_prisma(passages: Sequence[Excerpt], known: Sequence[Table]) -> Iterator[Table]:
    """A model with no `@@map` is the table of `known` that differs from it only in case and number."""
    blocks = [block for passage in passages for block in _blocks(passage)]
    models = {block.name: block for block in blocks if block.kind == "model"}
    enums = {block.name: block for block in blocks if block.kind == "enum"}
    names = {name: _namesake(name, known) for name in models} | {b.name: b.table for b in blocks if b.table}
    for block in (block for block in blocks if block.kind == "model"):
        columns = (_column(field, enums) for field in block.fields if not _is_relation(field, models, enums))
        table = Table(
            name=names[block.name], columns=tuple(columns), partial=block.partial, sources=(block.source,)
        )
        for constraint in _constraints(block, models):
            target = constraint.target and (
                names.get(constraint.target) or _namesake(constraint.target, known)
            )
            table = with_constraint(table, replace(constraint, target=target))
        yield table


class _Field(NamedTuple):
    name: str
    type: str
    mark: str
    attributes: str

    @property
    def column(self) -> str:
        return _mapped(r"(?<!@)@map", self.attributes) or self.name


@dataclass(frozen=True)
class _Block:
    kind: str
    name: str
    lines: tuple[str, ...]
    partial: bool
    source: Source

    @property
    def table(self) -> str:
        return _mapped("@@map", "\n".join(self.lines))

    @property
    def fields(self) -> list[_Field]:
        found = filter(None, map(_FIELD.fullmatch, self.lines))
        return [
            _Field(each["name"], each["type"] or "", each["mark"] or "", each["rest"] or "") for each in found
        ]

    def columns(self, listed: str) -> tuple[str, ...]:
        by_field = {field.name: field.column for field in self.fields}
        return tuple(
            by_field.get(name, name)
            for name in re.findall(r"(?:^|,)\s*(\w+)", re.sub(r"\([^()]*\)", "", listed))
        )


def _blocks(passage: Excerpt) -> Iterator[_Block]:
    line, done = passage.first_line, 0
    for found in _BLOCK.finditer(passage.text):
        line, done = line + passage.text.count("\n", done, found.start()), found.start()
        if passage.places.is_meant(line):
            body = _COMMENT.sub(lambda each: each[1] or "", found["body"])
            lines = tuple(filter(None, map(str.strip, body.split("\n"))))
            if found["kind"] == "enum" and len(lines) == 1 and "@" not in body:
                lines = tuple(body.split())
            source = passage.places.source(line, line + found[0].count("\n"))
            yield _Block(found["kind"], found["name"], lines, bool(_LEFT_OUT.search(found["body"])), source)


def _mapped(attribute: str, text: str) -> str:
    found = re.search(rf'{attribute}\((?:name: *)?"([^"]+)"', text)
    return found[1] if found else ""


def _namesake(model: str, known: Sequence[Table]) -> str:
    plain = model.lower()
    spellings = {plain, f"{plain}s", f"{plain}es", f"{plain.removesuffix('y')}ies"}
    return next((table.name for table in known if table.name.lower().replace("_", "") in spellings), model)


def _is_relation(field: _Field, models: Mapping[str, _Block], enums: Mapping[str, _Block]) -> bool:
    """A list of something that the design does not define is taken for the far side of a relation."""
    is_unknown = field.type not in _TYPES and field.type not in enums
    return is_unknown and (field.type in models or "@relation" in field.attributes or field.mark == "[]")


def _column(field: _Field, enums: Mapping[str, _Block]) -> Column:
    native, enum = re.search(r"@db\.(\w+(?:\([\d, ]+\))?)", field.attributes), enums.get(field.type)
    kind = (sql_type(native[1]) if native else "") or _TYPES.get(field.type, "")
    members = {member.name: member.column for member in enum.fields} if enum else {}
    if enum and members:
        kind = f'"{enum.table or enum.name}"'
    column = Column(
        name=field.column,
        type=kind + "[]" * bool(kind and field.mark == "[]"),
        nullable=field.mark == "?" or not field.type,
        values=tuple(members.values()),
    )
    given = _DEFAULT.search(field.attributes)
    if not given:
        return column
    if given["call"] == "autoincrement":
        return replace(column, generated=SERIAL)
    # cuid() and uuid() are worked out by the client, and give the database no default.
    if given["call"]:
        return replace(column, default="CURRENT_TIMESTAMP" if given["call"] == "now" else given["sql"] or "")
    if given["plain"] and field.type in _TYPES:
        return replace(column, default=given["plain"].upper())
    return replace(column, default=literal(members.get(given["plain"], given["plain"]) or given["text"]))


def _constraints(block: _Block, models: Mapping[str, _Block]) -> Iterator[Constraint]:
    for field in block.fields:
        for name in re.findall(r"@(id|unique)\b", field.attributes):
            yield Constraint(rule=_RULES[name], columns=(field.column,))
        lists = dict(re.findall(r"\b(fields|references): *\[([^\]]*)\]", field.attributes))
        if len(lists) == 2:
            actions = re.findall(r"\bon(Delete|Update): *(\w+)", field.attributes)
            yield Constraint(
                rule=Rule.FOREIGN_KEY,
                columns=block.columns(lists["fields"]),
                target=field.type,
                target_columns=models.get(field.type, block).columns(lists["references"]),
                clause=" ".join(
                    f"ON {when.upper()} {_ACTIONS[what]}" for when, what in actions if what in _ACTIONS
                ),
            )
    for line in block.lines:
        if found := re.match(r"@@(id|unique|index)\([^\[]*\[([^\]]*)\]", line):
            yield Constraint(rule=_RULES[found[1]], columns=block.columns(found[2]))
