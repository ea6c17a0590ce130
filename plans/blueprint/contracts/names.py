"""The SQL types that a design's words stand for, and the names that a database gives to constraints."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from plans.blueprint.schema_diff.column_types import Family, type_of
from plans.blueprint.schema_diff.statements import SERIALS
from plans.domain.contracts import Constraint, Rule, Table

_SUFFIXES = {Rule.PRIMARY_KEY: "pkey", Rule.UNIQUE: "key", Rule.FOREIGN_KEY: "fkey", Rule.CHECK: "check"}
_LONGEST_NAME = 63

PLAIN_OF_SERIAL = {serial: plain for plain, serial in SERIALS.items()}
_IN_WORDS = {"number": "DECIMAL", "str": "TEXT", "object": "JSONB", "dict": "JSONB", "bytes": "BYTEA"}


def with_constraint(table: Table, constraint: Constraint, dialect: str = "postgres") -> Table:
    """Under the name that the database would give it, if it has none."""
    taken = {each.name for each in table.constraints}
    name = constraint.name or next(
        each for each in _usual_names(table, constraint, dialect) if each not in taken
    )
    keyed = constraint.columns if constraint.rule is Rule.PRIMARY_KEY and dialect != "sqlite" else ()

    def is_replaced(other: Constraint) -> bool:
        """Only PostgreSQL keeps all of a table's constraints and indexes under distinct names."""
        return other.name == name and (
            dialect == "postgres" or (other.rule is constraint.rule and dialect == "mysql")
        )

    return replace(
        table,
        columns=tuple(
            replace(each, nullable=False) if each.name in keyed else each for each in table.columns
        ),
        constraints=(
            *(each for each in table.constraints if not is_replaced(each)),
            replace(constraint, name=name),
        ),
    )


@lru_cache(maxsize=1024)
def sql_type(words: str) -> str:
    """A type that a design names outside SQL, as PostgreSQL spells it. Empty if it is none that is known."""
    from sqlglot import exp
    from sqlglot.errors import SqlglotError

    words = " ".join(words.split())[:80]
    try:
        written = exp.DataType.build(_IN_WORDS.get(words.lower(), words), dialect="postgres").sql("postgres")
    except (SqlglotError, ValueError):
        return ""
    written = PLAIN_OF_SERIAL.get(written, written)
    is_plain = re.fullmatch(r"[A-Z ]+(?:\([\d, ]+\))?(?:\[\])*", written)
    return written if is_plain and type_of(written).family is not Family.OTHER else ""


def _usual_names(table: Table, constraint: Constraint, dialect: str) -> Iterator[str]:
    own, rule, columns = table.name.rpartition(".")[2], constraint.rule, "_".join(constraint.columns)
    if rule is Rule.PRIMARY_KEY or (rule is Rule.CHECK and len(constraint.columns) > 1):
        columns = ""
    for number in range(len(table.constraints) + 1):
        if dialect == "mysql" and rule in {Rule.FOREIGN_KEY, Rule.CHECK}:
            yield f"{own}_{'chk' if rule is Rule.CHECK else 'ibfk'}_{number + 1}"
        elif dialect == "mysql" and columns:
            yield constraint.columns[0] + (f"_{number + 1}" if number else "")
        else:
            yield _fitted(own, columns, f"{_SUFFIXES.get(rule, 'idx')}{number or ''}")


def _fitted(table: str, columns: str, suffix: str) -> str:
    """PostgreSQL shortens the longer part first."""
    table, columns = table[:_LONGEST_NAME], columns[:_LONGEST_NAME]
    while len(name := "_".join(filter(None, [table, columns, suffix]))) > _LONGEST_NAME:
        table, columns = (table[:-1], columns) if len(table) > len(columns) else (table, columns[:-1])
    return name
