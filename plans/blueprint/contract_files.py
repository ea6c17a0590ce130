"""Writes a plan's endpoints as OpenAPI 3.1 and its tables as Zod schemas. What the design leaves open stays open."""

import json
import re
from collections.abc import Container, Iterator, Sequence
from itertools import count
from typing import Any

import yaml

from plans.blueprint.contracts.openapi import from_text, schema_name
from plans.blueprint.schema_diff.column_types import Family, type_of
from plans.domain.contracts import PLACEHOLDER, Body, Column, Endpoint, Parameter, Table
from plans.domain.plan import Plan

_STATUS = re.compile(r"[1-5](?:[0-9]{2}|XX)|default")
_NOT_STATED = "Not stated in the design."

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


def openapi_file(plan: Plan) -> str:
    schemas = {schema_name(each.name): each.schema for each in plan.contracts.schemas}
    paths: dict[str, dict[str, Any]] = {}
    spellings: dict[str, str] = {}
    for endpoint in (each for each in plan.contracts.endpoints if each.is_well_formed):
        # To OpenAPI, /a/{id} and /a/{key} are one path, and must be written once.
        path = spellings.setdefault(endpoint.key[1], endpoint.path)
        paths.setdefault(path, {}).setdefault(endpoint.method.lower(), _operation(endpoint, path, schemas))
    api = {"openapi": "3.1.0", "info": {"title": plan.title or "API", "version": "0.1.0"}, "paths": paths}
    if schemas:
        api["components"] = {"schemas": {name: from_text(text, schemas) for name, text in schemas.items()}}
    return yaml.dump(api, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1_000_000)


def zod_file(tables: Sequence[Table]) -> str:
    return "\n\n".join(['import { z } from "zod";', *map(_table, tables, _names(tables))]) + "\n"


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _operation(endpoint: Endpoint, path: str, names: Container[str]) -> dict[str, Any]:
    responses = {_status(each): _response(each, names) for each in endpoint.responses}
    operation = {
        "summary": endpoint.summary,
        "x-source": [str(each) for each in endpoint.sources],
        "parameters": list(_parameters(endpoint, path, names)),
        "requestBody": endpoint.request and _request(endpoint.request, names),
        "responses": responses or {"default": {"description": _NOT_STATED}},
    }
    return {key: value for key, value in operation.items() if value}


def _parameters(endpoint: Endpoint, path: str, names: Container[str]) -> Iterator[dict[str, Any]]:
    stated = {(each.name, each.place): each for each in endpoint.parameters}
    for own, name in zip(PLACEHOLDER.findall(endpoint.path), PLACEHOLDER.findall(path), strict=True):
        schema = from_text(stated.get((own, "path"), Parameter(name=own)).schema, names)
        yield {"name": name, "in": "path", "required": True, "schema": schema}
    for (name, place), each in stated.items():
        if place in {"query", "header", "cookie"}:
            yield {
                "name": name,
                "in": place,
                "required": each.required,
                "schema": from_text(each.schema, names),
            }


def _status(response: Body) -> str:
    if _STATUS.fullmatch(status := response.status.replace("x", "X")):
        return status
    return "default" if response.status else "2XX"


def _request(body: Body, names: Container[str]) -> dict[str, Any]:
    described = {"description": body.description} if body.description else {}
    return {**described, "content": {body.media_type or "*/*": {"schema": from_text(body.schema, names)}}}


def _response(body: Body, names: Container[str]) -> dict[str, Any]:
    content = _request(body, names) if body.media_type or body.schema else {}
    return {"description": body.description or _NOT_STATED, **content}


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
