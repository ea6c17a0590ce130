"""Parses JSON with clear errors, and writes JSON that is safe to print."""

import json
import re
from collections import Counter
from typing import Any

from pydantic_core import to_json

from plans.errors import BadInput
from plans.limits import Limits
from plans.text.decoding import storable
from plans.text.phrases import excerpt

_RISKY_ESCAPE = re.compile(r"\\u(?:[dD][89a-fA-F]|0000)")
_STRING = re.compile(r'"(?>[^"\\]|\\.)*+"')
_LEFT_RAW = re.compile(r"[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def dump(data: object) -> str:
    text = to_json(data, indent=2).decode()  # Asked to indent, `json` falls back on an encoder in Python.
    return _LEFT_RAW.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n"


def looks_like_json(name: str, text: str) -> bool:
    return name.lower().endswith(".json") or text.lstrip().startswith("{")


def load(name: str, text: str, limits: Limits) -> Any:
    """Parses JSON within the limits. Fractions stay as text, since 2.10 and 2.1 are different element ids."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(fields := dict(pairs)) < len(pairs):
            [(repeated, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise BadInput(f"{name} gives the field {excerpt(repeated)!r} twice in one object. Keep one.")
        return fields

    try:
        data = json.loads(text, parse_float=str, parse_constant=str, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise BadInput(
            f"{name} is not valid JSON. {cause} at line {error.lineno}, column {error.colno}. Mend it there."
        ) from None
    except ValueError:
        raise BadInput(f"{name} holds a number with thousands of digits. Remove it.") from None
    except RecursionError:
        raise limits.too_deep(name) from None
    if _depth(data) > limits.nesting:
        raise limits.too_deep(name)
    if _RISKY_ESCAPE.search(text):
        _require_storable(name, text)
    return data


def _require_storable(name: str, text: str) -> None:
    for string in _STRING.finditer(text):
        if _RISKY_ESCAPE.search(string[0]) and not storable(value := json.loads(string[0])):
            what = "the NUL character" if "\0" in value else "half of a character"
            line = text.count("\n", 0, string.start()) + 1
            column = string.start() - text.rfind("\n", 0, string.start())
            raise BadInput(
                f"{name}: the text at line {line}, column {column} holds a \\u escape that is {what}. Remove it."
            )


def _depth(data: Any) -> int:
    depth, level = 0, [data] if isinstance(data, dict | list) else []
    while level:
        depth += 1
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is list or type(child) is dict
        ]
    return depth
