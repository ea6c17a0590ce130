"""Reads the operations and schemas of an OpenAPI or Swagger description, and converts each schema to OpenAPI 3.1."""

import json
import re
from collections.abc import Container, Iterator
from typing import Any

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from plans.blueprint.contracts.excerpt import Excerpt
from plans.designs.code.structured import child, load, pairs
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

REFERENCE = "#/components/schemas/"

_TYPES = {
    "string": str,
    "integer": int,
    "number": (int, float),
    "boolean": bool,
    "array": list,
    "object": dict,
}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_PLAIN: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(["title", "description", "format"], (str,)),
    **dict.fromkeys(["readOnly", "writeOnly", "deprecated", "uniqueItems"], (bool,)),
    **dict.fromkeys(_BOUNDS, (int, float)),
    **dict.fromkeys(["const", "x-default"], (str, int, float, bool, list, dict)),
    **dict.fromkeys(["enum", "examples"], (list,)),
}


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


def schema_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]", lambda found: f"_{ord(found[0]):x}", name) or "_"


def from_text(text: str, names: Container[str]) -> dict[str, Any]:
    """Open, for text that holds no schema."""
    try:
        return _cleaned(json.loads(text), names)
    except (ValueError, RecursionError):
        return {}


def _cleaned(given: Any, names: Container[str]) -> dict[str, Any]:
    """A reference to anything but one of `names` is left open, and says what it was."""
    if not isinstance(given, dict):
        return {}
    schema = _kind(given) | {key: value for key, value in given.items() if _is_plain(key, value)}
    if isinstance(target := given.get("$ref"), str):
        name = schema_name(re.sub(r"^[^#]*#/(?:components/schemas|definitions)/", "", target))
        schema |= {"$ref": REFERENCE + name} if name in names else {"description": f"Defined in {target}"}
    for bound in ("Minimum", "Maximum"):
        if given.get(f"exclusive{bound}") is True and bound.lower() in schema:
            schema[f"exclusive{bound}"] = schema.pop(bound.lower())
    schema |= _inner(given, names)
    if isinstance(given.get("required"), list):
        required = {"required": list(dict.fromkeys(map(str, given["required"])))}
        # Beside allOf, validators want each required name to be defined.
        schema |= {"allOf": [*schema["allOf"], required]} if "allOf" in schema else required
    if given.get("default") is not None:
        schema["default" if _fits(given["default"], schema) else "x-default"] = given["default"]
    return schema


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
            NamedSchema(name=name, schema=_as_text(each, self.defined)) for name, each in self.defined.items()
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
            schema = _as_text({"type": "object", "properties": form}, self.defined)
            return Body(media_type="multipart/form-data", schema=schema)
        bodies = [
            operation.get("requestBody"),
            *(each for key, each in parameters.items() if key[1] == "body"),
        ]
        return next((self._body(body) for body in bodies if body), None)

    def _schema(self, parameter: dict[str, Any]) -> str:
        return _as_text(parameter.get("schema", parameter), self.defined)

    def _body(self, given: Any, status: str = "") -> Body:
        body = self.resolved(given)
        content = _mapping(body.get("content")) or ({"application/json": body} if "schema" in body else {})
        media_type = min(content, key=lambda name: "json" not in name, default="")
        schema = _as_text(_mapping(content.get(media_type)).get("schema"), self.defined)
        return Body(
            status=status, description=_words(body, "description"), media_type=media_type, schema=schema
        )


def _as_text(given: Any, names: Container[str]) -> str:
    return json.dumps(schema, ensure_ascii=False) if (schema := _cleaned(given, names)) else ""


def _kind(given: dict[str, Any]) -> dict[str, Any]:
    stated = given["type"] if isinstance(given.get("type"), list) else [given.get("type")]
    kinds = [kind for kind in (*_TYPES, "null") if kind in stated]
    if kinds and given.get("nullable") is True and "null" not in kinds:
        kinds.append("null")
    return {"type": kinds if len(kinds) > 1 else kinds[0]} if kinds else {}


def _is_plain(key: str, value: Any) -> bool:
    if key == "pattern" and isinstance(value, str):
        try:
            return bool(re.compile(value))
        except (re.error, OverflowError, RecursionError):
            return False
    return (type(value) is int and value >= 0) if key in _COUNTS else type(value) in _PLAIN.get(key, ())


def _inner(given: dict[str, Any], names: Container[str]) -> dict[str, Any]:
    inner: dict[str, Any] = {}
    for key, value in given.items():
        if key == "properties" and isinstance(value, dict):
            inner[key] = {name: _cleaned(each, names) for name, each in value.items()}
        elif key in {"items", "additionalProperties", "not"}:
            inner[key] = value if isinstance(value, bool) else _cleaned(value, names)
        elif key in {"allOf", "anyOf", "oneOf", "prefixItems"} and isinstance(value, list) and value:
            inner[key] = [_cleaned(each, names) for each in value]
    return inner


def _fits(value: Any, schema: dict[str, Any]) -> bool:
    """Whether a default plainly meets its own schema. One that does not would make the whole file invalid."""
    kind: Any = _TYPES.get(str(schema.get("type")), ())
    if not isinstance(value, kind) or isinstance(value, bool) != (kind is bool):
        return False
    within = isinstance(value, int | float) and schema.get("minimum", value) <= value <= schema.get(
        "maximum", value
    )
    allowed = {"type", "title", "description", "enum", *(["minimum", "maximum"] if within else [])}
    return allowed.issuperset(schema) and value in schema.get("enum", [value])
