"""Writes a plan's endpoints as OpenAPI 3.1. What the design leaves open is an empty schema."""

import re
from collections.abc import Container, Iterator
from typing import Any

import yaml

from plans.domain.contracts import PLACEHOLDER, Body, Endpoint, Parameter
from plans.domain.plan import Plan
from plans.formats.contracts.json_schemas import from_text, schema_name

_STATUS = re.compile(r"[1-5](?:[0-9]{2}|XX)|default")
_NOT_STATED = "Not stated in the design."


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def write(plan: Plan) -> str:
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
