"""The SQL type that a word of a design stands for."""

import re
from functools import lru_cache

from plans.domain.migration.column_types import Family, type_of
from plans.domain.migration.statements import SERIALS

PLAIN_OF_SERIAL = {serial: plain for plain, serial in SERIALS.items()}
_IN_WORDS = {"number": "DECIMAL", "str": "TEXT", "object": "JSONB", "dict": "JSONB", "bytes": "BYTEA"}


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
