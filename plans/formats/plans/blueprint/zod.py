"""Writes a Zod schema and its inferred type for each table: the shape of a row, as JSON would carry it."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import count

from plans.domain.contracts import Column, Table
from plans.domain.migration.column_types import Family, type_of

_SCHEMAS = {
    Family.INTEGER: "z.number().int()",
    Family.DECIMAL: "z.union([z.number(), z.string()])",
    Family.FLOAT: "z.number()",
    Family.BOOLEAN: "z.boolean()",
    Family.UUID: "z.string().uuid()",
    Family.DATE: "z.coerce.date()",
    Family.TIMESTAMP: "z.coerce.date()",
    **dict.fromkeys([Family.TEXT, Family.BINARY, Family.TIME, Family.INTERVAL], "z.string()"),
}


def write(tables: Sequence[Table]) -> str:
    return "\n\n".join(['import { z } from "zod";', *map(_table, tables, _names(tables))]) + "\n"


def _names(tables: Sequence[Table]) -> Iterator[str]:
    taken: set[str] = set()
    for table in tables:
        stem = "".join(word[0].upper() + word[1:] for word in re.findall(r"[A-Za-z0-9]+", table.name))
        stem = stem if stem[:1].isalpha() else f"Table{stem}"
        name = next(each for n in count(1) if (each := f"{stem}{n if n > 1 else ''}") not in taken)
        taken.add(name)
        yield name


def _table(table: Table, name: str) -> str:
    columns = {column.name: column for column in table.columns}.values()
    about = f"{table.name} ({', '.join(map(str, table.sources))})".removesuffix(" ()")
    lines = [
        _comment(about + ". It exists already, and has other columns too." * table.partial),
        f"export const {name}Schema = z.object({{",
        *(f"  {_key(column.name)}: {_schema(column)},{_remark(column)}" for column in columns),
        "}).passthrough();" if table.partial else "});",
        f"export type {name} = z.infer<typeof {name}Schema>;",
    ]
    return "\n".join(lines)


def _schema(column: Column) -> str:
    kind = type_of(column.type)
    schema = _SCHEMAS.get(kind.family, "z.unknown()")
    if column.values:
        schema = f"z.enum({json.dumps(column.values)})"
    elif kind.family is Family.TEXT and kind.sizes:
        schema += f".max({kind.sizes[0]})"
    return schema + ".array()" * kind.dimensions + ".nullable()" * column.nullable


def _remark(column: Column) -> str:
    if not column.type:
        return " // The design gives no type."
    return (
        f" {_comment(column.type)}"
        if type_of(column.type).family is Family.OTHER and not column.values
        else ""
    )


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else json.dumps(name)


def _comment(text: str) -> str:
    """On one line, and never a directive to the compiler."""
    return "// " + " ".join(text.split()).lstrip("@/ ")
