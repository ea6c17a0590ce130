"""What the values of an SQL type are, and whether another type holds them all."""

import math
import re
from enum import Enum, auto
from typing import NamedTuple


class Family(Enum):
    INTEGER = auto()
    DECIMAL = auto()
    FLOAT = auto()
    TEXT = auto()
    BINARY = auto()
    BOOLEAN = auto()
    UUID = auto()
    JSON = auto()
    DATE = auto()
    TIME = auto()
    TIMESTAMP = auto()
    INTERVAL = auto()
    OTHER = auto()


_BITS = {"TINYINT": 8, "SMALLINT": 16, "MEDIUMINT": 24, "INT": 32, "INTEGER": 32, "BIGINT": 64}
_MANTISSA = {"REAL": 24, "FLOAT": 24, "DOUBLE": 53}
_LENGTHS = {"TINY": 2**8 - 1, "": 2**16 - 1, "MEDIUM": 2**24 - 1, "LONG": 2**32 - 1}
_PADDED = {"CHAR", "NCHAR", "BINARY"}
_FAMILIES = {
    Family.INTEGER: "|".join(_BITS),
    Family.DECIMAL: "DECIMAL|NUMERIC",
    Family.FLOAT: "|".join(_MANTISSA),
    Family.TEXT: "N?(?:VAR)?CHAR|(?:TINY|MEDIUM|LONG|CI)?TEXT",
    Family.BINARY: "BYTEA|(?:VAR)?BINARY|(?:TINY|MEDIUM|LONG)?BLOB",
    Family.BOOLEAN: "BOOLEAN",
    Family.UUID: "UUID",
    Family.JSON: "JSONB?",
    Family.DATE: "DATE",
    Family.TIME: "TIME|TIMETZ",
    Family.TIMESTAMP: "TIMESTAMP|TIMESTAMPTZ|DATETIME",
    Family.INTERVAL: "INTERVAL",
}


class SqlType(NamedTuple):
    name: str
    family: Family
    sizes: tuple[int, ...]
    unsigned: bool
    dimensions: int
    """Above zero for an array."""

    @property
    def has_zone(self) -> bool:
        return self.name.endswith("TZ")


def type_of(written: str) -> SqlType:
    name = re.split(r"[ (\[]", written.upper())[0]
    family = next((each for each, names in _FAMILIES.items() if re.fullmatch(names, name)), Family.OTHER)
    inside = "" if family is Family.OTHER else written.partition("(")[2].partition(")")[0]
    sizes = tuple(map(int, re.findall(r"[0-9]{1,10}", inside)))
    return SqlType(name, family, sizes, "UNSIGNED" in written.upper(), written.count("["))


def holds_all(old: SqlType, new: SqlType, dialect: str) -> bool:
    """Whether every value of `old` is still itself as a `new`."""
    if old.dimensions != new.dimensions or (new.unsigned and not old.unsigned):
        return False
    if old.family is new.family:
        return _is_as_wide(old, new, dialect)
    match old.family, new.family:
        case Family.INTEGER, Family.DECIMAL:
            return _digits(new)[0] >= len(str(2 ** _bits(old)))
        case Family.INTEGER, Family.FLOAT:
            return _MANTISSA[new.name] >= _bits(old)
        case Family.DATE, Family.TIMESTAMP:
            return True
        case _, Family.TEXT:
            return _length(new, dialect) >= (36 if old.family is Family.UUID else _LENGTHS[""])
    return False


def _is_as_wide(old: SqlType, new: SqlType, dialect: str) -> bool:
    match old.family:
        case Family.INTEGER:
            return _bits(new) >= _bits(old)
        case Family.DECIMAL:
            return all(after >= before for before, after in zip(_digits(old), _digits(new), strict=True))
        case Family.FLOAT:
            return _MANTISSA[new.name] >= _MANTISSA[old.name]
        case Family.TEXT | Family.BINARY:
            # CHAR drops trailing spaces, and BINARY pads with zeros.
            is_padded = new.name in _PADDED and (old.name not in _PADDED or new.name == "BINARY")
            if is_padded and dialect != "sqlite":
                return False
            return _length(new, dialect) >= _length(old, dialect)
        case Family.TIME | Family.TIMESTAMP | Family.INTERVAL:
            usual = (0,) if dialect == "mysql" else (6,)
            return (new.sizes or usual) >= (old.sizes or usual) and new.has_zone >= old.has_zone
    return old.family is not Family.OTHER


def _bits(kind: SqlType) -> int:
    return _BITS[kind.name] - (not kind.unsigned)


def _digits(kind: SqlType) -> tuple[float, float]:
    """Before the point, and after it."""
    if not kind.sizes:
        return math.inf, math.inf
    precision, scale, *_ = (*kind.sizes, 0)
    return precision - scale, scale


def _length(kind: SqlType, dialect: str) -> float:
    if kind.sizes or kind.name in _PADDED:
        return (*kind.sizes, 1)[0]
    return _LENGTHS.get(kind.name[:-4], math.inf) if dialect == "mysql" else math.inf
