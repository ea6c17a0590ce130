"""Turns dataclasses into JSON's values and back, with pydantic's engine.

`TypeAdapter` would derive the same schema, but importing it takes as long as checking 5,000 tasks does.
"""

from dataclasses import MISSING, fields, is_dataclass
from enum import StrEnum
from types import NoneType, UnionType
from typing import Any, Generic, Literal, TypeVar, Union, get_args, get_origin

from pydantic_core import CoreConfig, CoreSchema, SchemaSerializer, SchemaValidator, core_schema

T = TypeVar("T")

_CONFIG = CoreConfig(coerce_numbers_to_str=True)
_SCALARS: dict[type, CoreSchema] = {
    str: core_schema.str_schema(),
    int: core_schema.int_schema(),
    bool: core_schema.bool_schema(),
}


class Codec(Generic[T]):
    def __init__(self, kind: type[T]) -> None:
        schema = _schema_of(kind)
        self._validator, self._serializer = SchemaValidator(schema, _CONFIG), SchemaSerializer(schema)

    def from_data(self, data: Any) -> T:
        """Raises pydantic's ValidationError."""
        value: T = self._validator.validate_python(data)
        return value

    def to_data(self, value: T) -> Any:
        return self._serializer.to_python(value, mode="json")


def _schema_of(kind: Any) -> CoreSchema:
    origin, arguments = get_origin(kind), get_args(kind)
    if kind in _SCALARS:
        return _SCALARS[kind]
    if origin is Literal:
        return core_schema.literal_schema(list(arguments))
    if origin is tuple:
        items = [_schema_of(item) for item in arguments if item is not ...]
        return core_schema.tuple_schema(items, variadic_item_index=0 if ... in arguments else None)
    if origin in {Union, UnionType}:
        first, *others = [_schema_of(choice) for choice in arguments if choice is not NoneType]
        schema = core_schema.union_schema([first, *others]) if others else first
        return core_schema.nullable_schema(schema) if NoneType in arguments else schema
    if isinstance(kind, type) and issubclass(kind, StrEnum):
        return core_schema.enum_schema(kind, list(kind), sub_type="str")
    if isinstance(kind, type) and is_dataclass(kind):
        return _dataclass_schema(kind)
    raise TypeError(f"{kind} has no JSON form. Give it one in {__name__}.")


def _dataclass_schema(kind: type) -> CoreSchema:
    members = []
    for field in fields(kind):
        schema = _schema_of(field.type)
        if field.default is not MISSING:
            schema = core_schema.with_default_schema(schema, default=field.default)
        members.append(core_schema.dataclass_field(field.name, schema))
    return core_schema.dataclass_schema(
        kind,
        core_schema.dataclass_args_schema(kind.__name__, members),
        [field.name for field in fields(kind)],
        slots=hasattr(kind, "__slots__"),
        config=_CONFIG,
    )
