"""Reads the operations and schemas of an OpenAPI or Swagger description."""

import json
import re
from collections.abc import Iterator
from typing import Any

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from plans.blueprint.contracts.excerpt import Excerpt
from plans.blueprint.contracts.json_schemas import as_text, schema_name
from plans.designs.code.nodes import child, pairs
from plans.designs.code.structured import load
from plans.domain.contracts import (
    METHODS,
    Body,
    Contracts,
    Endpoint,
    NamedSchema,
    Parameter,
    Source,
    Unread,
    plain_path,
)
from plans.errors import BadInput
from plans.limits import DEFAULT_LIMITS
from plans.text.decoding import marked
from plans.text.phrases import excerpt

_LONGEST_CHAIN = 10


def read_openapi(passage: Excerpt, language: str) -> Contracts:
    try:
        root = load(f"api.{language}", passage.text, DEFAULT_LIMITS)
    except BadInput:
        source = passage.places.source(passage.first_line, passage.first_line + passage.text.count("\n"))
        return Contracts(unread=(Unread(text=excerpt(passage.text, 100), source=source),))
    api = _Api(_mapping(_value(root)))
    endpoints, unread = [], []
    for path, item in pairs(child(root, "paths")):
        shared = api.resolved(_value(item))
        written = {key.value: (key, node) for key, node in pairs(item)}
        methods = [name for name in shared if name.upper() in METHODS]
        for method in methods:
            source = _source(passage, *written.get(method, (path, item)))
            endpoints.append(api.endpoint(method, marked(path.value), shared, source))
        if not methods and path.value.startswith("/") and isinstance(item, MappingNode) and item.value:
            unread.append(
                Unread(text=marked(f"The operations of {path.value}"), source=_source(passage, path, item))
            )
    return Contracts(endpoints=tuple(endpoints), schemas=tuple(api.schemas()), unread=tuple(unread))


def _source(passage: Excerpt, key: Node, value: Node) -> Source:
    # A block ends where the next begins.
    is_block = isinstance(value, MappingNode) and not value.flow_style
    last = max(key.start_mark.line, min(value.end_mark.line - is_block, passage.text.count("\n")))
    return passage.places.source(passage.first_line + key.start_mark.line, passage.first_line + last)


def _value(node: Node | None) -> Any:
    """As JSON would have it: keys are text, and so are dates and YAML's `yes` and `no`."""
    if isinstance(node, MappingNode):
        own = {marked(key.value): _value(value) for key, value in pairs(node)}
        return _mapping(own.pop("<<", None)) | own
    if isinstance(node, SequenceNode):
        return [_value(item) for item in node.value]
    if not isinstance(node, ScalarNode):
        return None
    is_bare = not node.style and re.fullmatch(
        r"true|false|null|-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]{1,30})?", node.value
    )
    return json.loads(node.value) if is_bare else marked(node.value)


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _words(holder: dict[str, Any], *keys: str) -> str:
    return next((" ".join(holder[key].split()) for key in keys if isinstance(holder.get(key), str)), "")


class _Api:
    def __init__(self, root: dict[str, Any]) -> None:
        self.root = root
        defined = _mapping(_mapping(root.get("components")).get("schemas")) | _mapping(
            root.get("definitions")
        )
        self.defined = {schema_name(name): schema for name, schema in defined.items()}

    def schemas(self) -> Iterator[NamedSchema]:
        return (
            NamedSchema(name=name, schema=as_text(each, self.defined)) for name, each in self.defined.items()
        )

    def resolved(self, value: Any) -> dict[str, Any]:
        """Follows references within the file. No other file or address is opened."""
        for _ in range(_LONGEST_CHAIN):
            if not (target := _words(_mapping(value), "$ref")).startswith("#/"):
                break
            value = self.root
            for step in target.split("/")[1:]:
                value = _mapping(value).get(step.replace("~1", "/").replace("~0", "~"))
        return _mapping(value)

    def endpoint(self, method: str, path: str, item: dict[str, Any], source: Source) -> Endpoint:
        operation = _mapping(item[method])
        lists = (
            holder["parameters"] for holder in (item, operation) if isinstance(holder.get("parameters"), list)
        )
        given = {(_words(p, "name"), _words(p, "in")): p for each in lists for p in map(self.resolved, each)}
        parameters = (
            Parameter(
                name=name, place=place, required=each.get("required") is True, schema=self._schema(each)
            )
            for (name, place), each in given.items()
            if name and place in {"path", "query", "header", "cookie"}
        )
        responses = _mapping(operation.get("responses")).items()
        return Endpoint(
            method=method.upper(),
            path=plain_path(path),
            summary=_words(operation, "summary", "description"),
            parameters=tuple(parameters),
            request=self._request(operation, given),
            responses=tuple(
                self._body(each, status) for status, each in responses if not status.startswith("x-")
            ),
            sources=(source,),
        )

    def _request(self, operation: dict[str, Any], parameters: dict[tuple[str, str], Any]) -> Body | None:
        """Swagger 2 gives it among the parameters."""
        if form := {name: each for (name, place), each in parameters.items() if place == "formData"}:
            schema = as_text({"type": "object", "properties": form}, self.defined)
            return Body(media_type="multipart/form-data", schema=schema)
        bodies = [
            operation.get("requestBody"),
            *(each for key, each in parameters.items() if key[1] == "body"),
        ]
        return next((self._body(body) for body in bodies if body), None)

    def _schema(self, parameter: dict[str, Any]) -> str:
        return as_text(parameter.get("schema", parameter), self.defined)

    def _body(self, given: Any, status: str = "") -> Body:
        body = self.resolved(given)
        content = _mapping(body.get("content")) or ({"application/json": body} if "schema" in body else {})
        media_type = min(content, key=lambda name: "json" not in name, default="")
        schema = as_text(_mapping(content.get(media_type)).get("schema"), self.defined)
        return Body(
            status=status, description=_words(body, "description"), media_type=media_type, schema=schema
        )
