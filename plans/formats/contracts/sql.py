"""Reads SQL into tables. What cannot be read is named, and the rest is still read."""

import logging
import re
from collections.abc import Iterable, Iterator

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from plans.domain.contracts import Contracts
from plans.domain.design import Document
from plans.domain.limits import DEFAULT_LIMITS, Limits
from plans.domain.migration.statements import Sql
from plans.formats.contracts.passage import Passage, Places
from plans.formats.contracts.signs import DEFINITION
from plans.formats.contracts.sql_catalog import Catalog, NotUnderstood, enum_key
from plans.formats.documents.code.masking import check_depth
from plans.formats.documents.code.sql import masked_sql, statements

# It warns of each statement that it does not know. Those are reported here, with their lines.
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)

_CHANGES_NO_TABLE = re.compile(
    r"(?:SET|USE|BEGIN|START|COMMIT|END|PRAGMA|LOCK|UNLOCK|COMMENT|SELECT|INSERT|UPDATE|DELETE|COPY|GRANT|REVOKE)\b"
    r"|ALTER \w+ \S+ OWNER TO |(?:CREATE|ALTER) SEQUENCE \S+_seq\b",
    re.IGNORECASE,
)
_MYSQL = re.compile(r"\bENGINE ?=|\bAUTO_INCREMENT\b|\bUNSIGNED\b|TABLE (?:IF NOT EXISTS )?`", re.IGNORECASE)
_NEW_MEMBER = re.compile(r"ALTER TYPE (\S+) ADD VALUE (?:IF NOT EXISTS )?'((?:[^']|'')*)'", re.IGNORECASE)
_IDENTITY = re.compile(
    r"ALTER TABLE (?:ONLY )?(?:public\.)?(\S+) ALTER (?:COLUMN )?(\S+) "
    r"ADD (GENERATED (?:ALWAYS|BY DEFAULT) AS IDENTITY)",
    re.IGNORECASE,
)
_ALTER = re.compile(r"ALTER\s+TABLE\s+(?:IF\s+EXISTS\s+)?(?:ONLY\s+)?\S+\s", re.IGNORECASE)
_CREATE = re.compile(r"CREATE\s+TABLE\s[^(]*\(", re.IGNORECASE)
_DIRECTION = re.compile(
    r"--\W*(?:goose |migrate\W+)?(?:(?P<down>down|roll ?back|revert|undo)|up|forward)\b", re.IGNORECASE
)
_UNDOING = re.compile(r"^(?!.*(?:\band\b|[&/])).*\b(?:roll(?:ing)? ?back|revert|undo|down)\b", re.IGNORECASE)
_ELLIPSIS = re.compile(r"^[ \t]*(?:\.\.\.|…).*$|(?<=,)[ \t]*(?:\.\.\.|…)", re.MULTILINE)
# sqlglot meets some broken SQL with an error that is not its own.
_FAILURES = (SqlglotError, NotUnderstood, RecursionError, AttributeError, LookupError, TypeError, ValueError)


def read_schema(
    name: str, text: str, dialect: str = "postgres", limits: Limits = DEFAULT_LIMITS
) -> Contracts:
    """The tables that a file of SQL leaves behind, and the statements that were not read."""
    check_depth(Document(name=name, text=text), masked_sql(text), limits)
    catalog = Catalog(dialect)
    for written, _ in _statements(Passage(text, 1, Places(name)), catalog):
        if not _CHANGES_NO_TABLE.match(" ".join(written[:300].split())):
            _Reader(catalog, dialect, keeps_case=dialect != "postgres").read(written)
    return Contracts(tables=catalog.tables(), unread=tuple(catalog.unread))


def read_sketches(passages: Iterable[Passage]) -> Contracts:
    """A design's SQL: in any dialect, among queries, with `...` in it, and often with its own rollback."""
    catalog = Catalog("postgres")
    for passage in passages:
        _read_sketch(passage, catalog)
    return Contracts(tables=catalog.tables(), unread=tuple(catalog.unread))


def _read_sketch(passage: Passage, catalog: Catalog) -> None:
    dialect = "sqlite" if "AUTOINCREMENT" in passage.text.upper() else "postgres"
    reader = _Reader(catalog, "mysql" if _MYSQL.search(passage.text) else dialect, keeps_case=True)
    is_undoing = bool(_UNDOING.match(passage.lead[:300]))
    for written, above in _statements(passage, catalog):
        for direction in _DIRECTION.finditer(above):
            is_undoing = bool(direction["down"])
        first, _ = catalog.source.lines or (0, 0)
        if DEFINITION.match(written) and not is_undoing and passage.places.is_meant(first):
            reader.read(_ELLIPSIS.sub("", written))


def _statements(passage: Passage, catalog: Catalog) -> Iterator[tuple[str, str]]:
    """Each statement and the comments above it. The catalog is told where it stands."""
    text, line, done = passage.text, passage.first_line, 0
    for start, end, _ in statements(masked_sql(text)):
        first = line + text.count("\n", done, start)
        line = first + text.count("\n", start, end)
        catalog.source = passage.places.source(first, line)
        yield text[start:end], text[done:start]
        done = end


class _Reader:
    def __init__(self, catalog: Catalog, dialect: str, *, keeps_case: bool) -> None:
        self.catalog, self.dialect, self.keeps_case = catalog, dialect, keeps_case

    def read(self, written: str) -> None:
        flat = " ".join(written.split())
        if (member := _NEW_MEMBER.fullmatch(flat)) and (key := enum_key(member[1])) in self.catalog.enums:
            self.catalog.enums[key] = tuple(
                dict.fromkeys((*self.catalog.enums[key], member[2].replace("''", "'")))
            )
        elif identity := _IDENTITY.match(flat):
            self.catalog.set_generated(identity[1].strip('"'), identity[2].strip('"'), identity[3].upper())
        elif head := _ALTER.match(written):
            for action in _items(written[head.end() :]):
                self._apply(head[0] + self._plain(action))
        elif not self._parsed(written) and (head := _CREATE.match(written)):
            self._create_in_part(head[0], written)
        else:
            self._apply(written)

    def _plain(self, action: str) -> str:
        """sqlglot reads a new check only if it has a name, which may be empty."""
        named = f"ADD CONSTRAINT {Sql(self.dialect).name('')} CHECK"
        return re.sub(r"(?i)\bNOT\s+VALID$", "", re.sub(r"(?i)^ADD\s+CHECK\b", named, action))

    def _create_in_part(self, head: str, written: str) -> None:
        """One line that cannot be read does not cost the whole table."""
        parts = {part: self._parsed(f"{head}{part}\n)") for part in _items(written[len(head) :])}
        sound = [part for part, parsed in parts.items() if parsed]
        if not sound or (masked := masked_sql(written)).count("(") != masked.count(")"):
            self.catalog.pass_over(written)
            return
        self._apply(head + "\n,".join(sound) + "\n)")
        for part in (part for part in parts if part not in sound):
            self.catalog.pass_over(f"{head}… {part}")

    def _apply(self, written: str) -> None:
        try:
            self.catalog.apply(self._parsed(written) or exp.Command())
        except _FAILURES:
            self.catalog.pass_over(written)

    def _parsed(self, written: str) -> exp.Expr | None:
        try:
            statement = sqlglot.parse_one(written, read=self.dialect)
        except _FAILURES:
            return None
        for node in statement.walk():
            node.comments = None
            if isinstance(node, exp.Identifier) and not node.quoted and not node.name.islower():
                is_kept = self.keeps_case and not (node.name.isupper() and self.dialect == "postgres")
                node.set("quoted", is_kept)
                node.set("this", node.name if is_kept else node.name.lower())
        return None if isinstance(statement, exp.Command) else statement


def _items(text: str) -> Iterator[str]:
    """What stands between the commas of a list, up to the bracket that closes it."""
    code, depth, start = masked_sql(text) + ")", 0, 0
    for mark in re.finditer(r"[()\[\],]", code):
        depth += (mark[0] in "([") - (mark[0] in ")]")
        if depth < 0 or (mark[0] == "," and not depth):
            if item := code[start : mark.start()].strip():
                first = code.index(item, start)
                yield text[first : first + len(item)]
            start = mark.end()
        if depth < 0:
            return
