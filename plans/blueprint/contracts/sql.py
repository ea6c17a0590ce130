"""Reads SQL into tables. What cannot be read is named, and the rest is still read."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from plans.blueprint.contracts.excerpt import DEFINITION, ElementsByLine, Excerpt
from plans.blueprint.contracts.sql_catalog import Catalog, NotUnderstood, enum_key
from plans.blueprint.contracts.sql_text import NAME, SqlText, masked, unquoted
from plans.blueprint.contracts.sql_verbatim import VerbatimReader
from plans.blueprint.schema_diff.statements import Sql
from plans.designs.code.parts import check_depth
from plans.designs.code.sql import masked_sql, statements
from plans.domain.contracts import Contracts
from plans.domain.design import Document
from plans.limits import DEFAULT_LIMITS, Limits

# It warns of each statement that it does not know. Those are reported here, with their lines.
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)

_CHANGES_NO_TABLE = re.compile(
    r"(?:SET|USE|BEGIN|START|COMMIT|END|PRAGMA|LOCK|UNLOCK|COMMENT|SELECT|INSERT|UPDATE|DELETE|COPY|GRANT|REVOKE)\b"
    r"|ANALYZE\b|VACUUM\b"
    r"|ALTER \w+ \S+ OWNER TO |(?:CREATE|ALTER) SEQUENCE \S+_seq\b",
    re.IGNORECASE,
)
_MYSQL = re.compile(
    r"\bENGINE ?=|\b(?:AUTO_INCREMENT|UNSIGNED|CHARACTER SET|(?:TINY|MEDIUM|LONG)(?:TEXT|BLOB))\b"
    r"|TABLE (?:IF NOT EXISTS )?`",
    re.IGNORECASE,
)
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
# MySQL runs these comments, and a dump puts a table's partitions in one.
_VERSIONED = re.compile(r"(?>\s*/\*M?!(?:(?!\*/).)*\*/)++(?=\s*;)", re.DOTALL)
_ABOUT_TABLE = (
    r"(?:(?:ALTER|CREATE) (?:\w+ )?TABLE\b ?(?:IF (?:NOT )?EXISTS ?)?|CREATE (?:\w+ )?INDEX\b.*?\bON\b ?)(?:ONLY )?"
    rf"(?:(?P<schema>{NAME})\.)?(?P<table>{NAME})"
)
_ELLIPSIS = re.compile(r"^[ \t]*(?:\.\.\.|…).*$|(?<=,)[ \t]*(?:\.\.\.|…)", re.MULTILINE)
# sqlglot meets some broken SQL with an error that is not its own.
_FAILURES = (SqlglotError, NotUnderstood, RecursionError, AttributeError, LookupError, TypeError, ValueError)


def read_schema(
    name: str, text: str, dialect: str = "postgres", limits: Limits = DEFAULT_LIMITS
) -> Contracts:
    """The tables that a file of SQL leaves behind, and the statements that were not read."""
    code = masked_sql(text) if dialect == "postgres" else masked(text, dialect)
    check_depth(Document(name=name, text=text), code, limits)
    catalog = Catalog(dialect)
    reader = (
        _Reader(catalog, dialect, keeps_case=False)
        if dialect == "postgres"
        else _FileReader(catalog, dialect, text)
    )
    for written, _ in _statements(Excerpt(text, 1, ElementsByLine(name)), code, catalog):
        if not _CHANGES_NO_TABLE.match(" ".join(written[:300].split())):
            known = len(catalog.unread)
            reader.read(written)
            if len(catalog.unread) > known:
                _mark_unread(catalog, written, str(catalog.unread[known]))
    return Contracts(tables=catalog.tables(), unread=tuple(catalog.unread))


def _mark_unread(catalog: Catalog, written: str, unread: str) -> None:
    """The table that the statement is about is no longer wholly known."""
    if found := SqlText.of(written[:1000], "sqlite").take(_ABOUT_TABLE):
        schema, name = (unquoted(found[0][part]) for part in ("schema", "table"))
        for table in map(catalog.table, (f"{schema}.{name}", name)):
            if not table.partial:
                catalog.keep(replace(table, unread=table.unread or unread))
                return


def read_sketches(passages: Iterable[Excerpt]) -> Contracts:
    """A design's SQL: in any dialect, among queries, with `...` in it, and often with its own rollback."""
    catalog = Catalog("postgres", is_design=True)
    for passage in passages:
        _read_sketch(passage, catalog)
    return Contracts(tables=catalog.tables(), unread=tuple(catalog.unread))


def _read_sketch(passage: Excerpt, catalog: Catalog) -> None:
    dialect = "sqlite" if "AUTOINCREMENT" in passage.text.upper() else "postgres"
    reader = _Reader(catalog, "mysql" if _MYSQL.search(passage.text) else dialect, keeps_case=True)
    is_undoing = bool(_UNDOING.match(passage.lead[:300]))
    for written, above in _statements(passage, masked_sql(passage.text), catalog):
        for direction in _DIRECTION.finditer(above):
            is_undoing = bool(direction["down"])
        first, _ = catalog.source.lines or (0, 0)
        if DEFINITION.match(written) and not is_undoing and passage.places.is_meant(first):
            reader.read(_ELLIPSIS.sub("", written))


def _statements(passage: Excerpt, code: str, catalog: Catalog) -> Iterator[tuple[str, str]]:
    """Each statement and the comments above it. The catalog is told where it stands."""
    text, line, done = passage.text, passage.first_line, 0
    for start, end, _ in statements(code):
        if hidden := _VERSIONED.match(text, end):
            end = hidden.end()
        first = line + text.count("\n", done, start)
        line = first + text.count("\n", start, end)
        catalog.source = passage.places.source(first, line)
        yield text[start:end], text[done:start]
        done = end


class _Reader:
    def __init__(self, catalog: Catalog, dialect: str, *, keeps_case: bool) -> None:
        self.catalog, self.dialect, self.keeps_case = catalog, dialect, keeps_case

    def read(self, written: str) -> None:
        self.catalog.written_in = self.dialect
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
        if not sound or (code := masked_sql(written)).count("(") != code.count(")"):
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


class _FileReader(_Reader):
    """A schema file of MySQL or SQLite. Definitions are kept as written, and sqlglot reads drops and renames."""

    def __init__(self, catalog: Catalog, dialect: str, file: str) -> None:
        super().__init__(catalog, dialect, keeps_case=True)
        self.verbatim = VerbatimReader(catalog, dialect, file)

    def read(self, written: str) -> None:
        try:
            if re.match(r"(?i)ALTER\s+TABLE\b", written):
                for action in self.verbatim.alter(written):
                    self._apply(action)
            elif not self.verbatim.create(written):
                if not re.match(r"(?i)DROP\b", written):
                    raise NotUnderstood
                self._apply(written)
        except _FAILURES:
            self.catalog.pass_over(written)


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
