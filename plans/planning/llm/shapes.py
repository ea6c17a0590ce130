"""The shape of an answer, and how its JSON is found in what a model said."""

import json
import re
from collections.abc import Iterator
from enum import StrEnum
from typing import Any, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

_FAULTS_NAMED = 8
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")

_REASONING = re.compile(r"\A\s*<(think|thinking|reasoning)>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
# Some chat templates open the tag themselves, so that only its end is in the answer.
_UNOPENED_REASONING = re.compile(r"\A(?!\s*[{`]).*?</think>", re.DOTALL)
_OBJECT_START = re.compile(r'\{\s*["}]')
_STRING_OR_BRACE = re.compile(r'"(?>[^"\\]|\\.)*+(?:"|\\?\Z)|[{}]', re.DOTALL)


class Shape(BaseModel):
    """A field's docstring is what the model is told about it. Fields that nobody asked for are ignored."""

    model_config = ConfigDict(
        frozen=True,
        str_strip_whitespace=True,
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
    )

    @classmethod
    def read(cls, said: str) -> Self:
        try:
            return cls.model_validate(read_object(said))
        except ValidationError as error:
            faults = [f"`{_path(fault['loc'])}`: {fault['msg']}." for fault in error.errors()]
            more = [f"And {len(faults) - _FAULTS_NAMED} more."] if len(faults) > _FAULTS_NAMED else []
            raise Unreadable(" ".join(faults[:_FAULTS_NAMED] + more)) from None

    @classmethod
    def answer_schema(cls) -> dict[str, Any]:
        """Every field is required, since providers' strict modes allow few optional ones, or none."""
        return _bare(cls.model_json_schema(mode="serialization"))

    @classmethod
    def described(cls) -> str:
        """The fields as a Markdown list, since some servers never show the schema to the model."""
        return "\n".join(_describe(cls, "", {}))

    @model_validator(mode="before")
    @classmethod
    def _take_plain_meaning(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        named = {_snake_case(name): value for name, value in given.items() if value is not None}
        fields = cls.model_fields
        return {name: _as_meant(named[name], fields[name].annotation) for name in fields if name in named}


class Unreadable(Exception):
    """An answer cannot be used. The message tells whoever gave it what to mend."""


class Unfinished(Unreadable):
    """The answer stops before its end."""


def read_object(said: str) -> dict[str, Any]:
    try:
        # Numbers stay as they were written: the id 2.10 is not the id 2.1.
        found: dict[str, Any] = json.loads(object_text(said), strict=False, parse_float=str, parse_int=str)
    except json.JSONDecodeError as error:
        near = error.doc[max(0, error.pos - 40) : error.pos + 20]
        raise Unreadable(f"The answer is not valid JSON: {error.msg}, near {near!r}.") from None
    except RecursionError:
        raise Unreadable("The answer is nested too deeply.") from None
    return found


def object_text(said: str) -> str:
    """The longest outermost object. An object inside an unfinished one is never taken for the answer."""
    text, tagged = _REASONING.subn("", said)
    if not tagged:
        text = _UNOPENED_REASONING.sub("", text)
    objects, at = [], 0
    while start := _OBJECT_START.search(text, at):
        at = _end_of_object(text, start.start())
        objects.append(text[start.start() : at])
    if not objects:
        raise Unreadable("The answer holds no JSON object.")
    return max(objects, key=len)


def is_unfinished(said: str) -> bool:
    try:
        object_text(said)
    except Unreadable as error:
        return isinstance(error, Unfinished)
    return False


def _as_meant(value: Any, annotation: Any) -> Any:
    annotation = _without_none(annotation)
    if get_origin(annotation) is list:
        items = value if isinstance(value, list) else [value]
        return [_as_meant(item, get_args(annotation)[0]) for item in items if item not in (None, "")]
    if not isinstance(value, str):
        return value
    return _snake_case(value) if _is_a(annotation, StrEnum) else _UNSTORABLE.sub("", value)


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", name.strip()).lower()


def _without_none(annotation: Any) -> Any:
    return get_args(annotation)[0] if type(None) in get_args(annotation) else annotation


def _is_a(annotation: Any, kind: type) -> bool:
    return get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, kind)


def _path(location: tuple[int | str, ...]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in location).lstrip(".")


def _bare(schema: dict[str, Any]) -> dict[str, Any]:
    """Without the prose, which the prompt holds already."""
    bare = {key: value for key, value in schema.items() if key not in {"title", "description", "default"}}
    for key in bare.keys() & {"properties", "$defs"}:
        bare[key] = {name: _bare(inner) for name, inner in bare[key].items()}
    return bare


def _describe(shape: type[Shape], indent: str, seen: dict[type, str]) -> Iterator[str]:
    for name, field in shape.model_fields.items():
        annotation: Any = _without_none(field.annotation)
        is_list = get_origin(annotation) is list
        item = get_args(annotation)[0] if is_list else annotation
        if item in seen:
            kind = f"object as in `{seen[item]}`"
        elif _is_a(item, StrEnum):
            kind = " | ".join(item)
        else:
            kind = {str: "text", int: "number", bool: "true | false"}.get(item, "object")
        meaning = " ".join((field.description or "").split())
        yield f"{indent}- `{name}` ({f'list of {kind}' if is_list else kind}) {meaning}".rstrip()
        if _is_a(item, Shape) and item not in seen:
            seen[item] = name
            yield from _describe(item, f"{indent}  ", seen)


def _end_of_object(text: str, start: int) -> int:
    depth = 0
    for token in _STRING_OR_BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(token.group(), 0)
        if depth == 0:
            return token.end()
    raise Unfinished("The answer stops before its JSON object ends.")
