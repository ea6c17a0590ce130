"""Brings a schema of Swagger 2 or OpenAPI 3 to the JSON Schema of OpenAPI 3.1, keeping what is valid there."""

import json
import re
from collections.abc import Container
from typing import Any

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


def schema_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]", lambda found: f"_{ord(found[0]):x}", name) or "_"


def from_text(text: str, names: Container[str]) -> dict[str, Any]:
    """Open, for text that holds no schema."""
    try:
        return cleaned(json.loads(text), names)
    except (ValueError, RecursionError):
        return {}


def as_text(given: Any, names: Container[str]) -> str:
    return json.dumps(schema, ensure_ascii=False) if (schema := cleaned(given, names)) else ""


def cleaned(given: Any, names: Container[str]) -> dict[str, Any]:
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
            inner[key] = {name: cleaned(each, names) for name, each in value.items()}
        elif key in {"items", "additionalProperties", "not"}:
            inner[key] = value if isinstance(value, bool) else cleaned(value, names)
        elif key in {"allOf", "anyOf", "oneOf", "prefixItems"} and isinstance(value, list) and value:
            inner[key] = [cleaned(each, names) for each in value]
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
