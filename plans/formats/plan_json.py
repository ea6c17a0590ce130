"""The `json` format: the fields of a Plan, and the number of the format."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cache
from typing import Any, get_args

from pydantic import ConfigDict, TypeAdapter, ValidationError

from plans.domain.design import Element
from plans.domain.plan import Plan, Task
from plans.domain.test_contract import ContractRow, Profile, profile_of
from plans.errors import BadInput
from plans.formats import json_text
from plans.formats.reading import MANUAL, ReadPlan, placed, refuse_too_many_tasks
from plans.limits import Limits
from plans.text.phrases import count, excerpt, listing

FILE = "plan.json"
FORMAT = 1
# pydantic takes a configuration for a plain dataclass only from something that holds it, such as a tuple.
_ADAPTER = TypeAdapter(tuple[Plan], config=ConfigDict(coerce_numbers_to_str=True))
_DERIVED = ("type", "platform", "test_contract")
_ROW_FIELDS = [each.name for each in fields(ContractRow)]
_EXPECTED = {
    "dataclass_type": "should be an object",
    "missing": "is missing",
    "too_long": "has too many items",
    "tuple_type": "should be a list",
}


def write(plan: Plan) -> Mapping[str, str]:
    data = plan_to_data(plan)
    for task, written in zip(plan.tasks, data["tasks"], strict=True):
        written.update(profile_to_data(plan, task))
    return {FILE: json_text.dump(data)}


def profile_to_data(plan: Plan, task: Task) -> dict[str, Any]:
    """A task's read-only fields."""
    profile = profile_of(plan, task)
    rows = [{name: getattr(row, name) for name in _ROW_FIELDS} for row in profile.test_contract]
    return {"type": profile.type, "platform": profile.platform, "test_contract": rows}


def recognises(data: Any) -> bool:
    return isinstance(data, dict) and isinstance(data.get("format"), int)


def read(name: str, data: Any, limits: Limits) -> ReadPlan:
    if isinstance(data, dict) and isinstance(data.get("tasks"), list):
        refuse_too_many_tasks(name, len(data["tasks"]), limits)
    return _read_data(name, data)


def plan_to_data(plan: Plan) -> dict[str, Any]:
    return {"format": FORMAT, **_ADAPTER.dump_python((plan,), mode="json")[0]}


def plan_from_data(data: Mapping[str, Any]) -> Plan:
    return _read_data("The plan", dict(data)).plan


def plan_schema() -> dict[str, Any]:
    """The JSON Schema of what is written. Reading is a little more forgiving."""
    documented = TypeAdapter(tuple[Plan], config=ConfigDict(use_attribute_docstrings=True))
    definitions = documented.json_schema()["$defs"]
    plan = definitions.pop("Plan")
    profile = TypeAdapter(Profile).json_schema()
    definitions |= profile["$defs"]
    for name in _DERIVED:
        definitions["Task"]["properties"][name] = {**profile["properties"][name], "readOnly": True}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Plan",
        "type": "object",
        "required": ["format"],
        "properties": {"format": {"const": FORMAT}, **plan["properties"]},
        "$defs": definitions,
    }


def first_fault(error: ValidationError, given: Mapping[str, Any]) -> str:
    """The first fault, with its path and the id of the task or element that holds it."""
    first, *others = error.errors(include_url=False)
    steps = [step for step in first["loc"][1:] if isinstance(step, int) or step.isidentifier()]
    where = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")
    if (
        len(steps) > 2
        and isinstance(steps[1], int)
        and (holder := _id_at(given.get(str(steps[0])), steps[1]))
    ):
        where += f" (in {excerpt(str(holder))})"
    fault = _EXPECTED.get(first["type"], first["msg"].removeprefix("Input "))
    if first["type"] != "missing":
        fault += f", not {excerpt(repr(first['input']), 40)}"
    return f"{where} {fault}. Mend it" + (f" and {count(len(others), 'other fault')}." if others else ".")


def _read_data(name: str, data: Any) -> ReadPlan:
    _require_format(name, data)
    unknown: dict[str, None] = {}
    given = {key: value for key, value in data.items() if key not in {"format", "$schema"}}
    given = _known_fields(given, _shape_of(Plan), "", unknown)
    try:
        [plan] = _ADAPTER.validate_python([given])
    except ValidationError as error:
        raise BadInput(f"{name}: {first_fault(error, given)}") from None
    elements = tuple(map(_with_usual_need, plan.elements, given.get("elements", ())))
    tasks = tuple(replace(task, manual=True) if MANUAL.match(task.title) else task for task in plan.tasks)
    notice = f"{name}: left out {count(len(unknown), 'unknown field')}: {listing([*unknown], most=30)}."
    return ReadPlan(placed(name, replace(plan, elements=elements, tasks=tasks)), (notice,) if unknown else ())


def _require_format(name: str, data: Any) -> None:
    if not isinstance(data, dict) or data.get("format") is None:
        raise BadInput(
            f'{name} is not a plan in Planner\'s JSON, which is an object with "format": {FORMAT}, '
            '"phases" and "tasks". Add what is missing.'
        )
    version = data["format"]
    if type(version) is int and version > FORMAT:
        raise BadInput(
            f"{name} is in format {excerpt(str(version))}, which is newer than format {FORMAT}. "
            "Upgrade Planner to read it."
        )
    if str(version) not in {f"{FORMAT}", f"{FORMAT}.0"}:
        raise BadInput(f'{name}: the format is {excerpt(str(version))!r}. Set "format" to {FORMAT}.')


@dataclass(frozen=True)
class _Shape:
    names: frozenset[str]
    nested: Mapping[str, "_Shape"]


@cache
def _shape_of(kind: type) -> _Shape:
    nested = {
        field.name: _shape_of(inner)
        for field in fields(kind)
        for inner in (field.type, *get_args(field.type))
        if isinstance(inner, type) and is_dataclass(inner)
    }
    names = [field.name for field in fields(kind)]
    return _Shape(frozenset([*names, *_DERIVED] if kind is Task else names), nested)


def _known_fields(value: Any, shape: _Shape, path: str, unknown: dict[str, None]) -> Any:
    """A copy without nulls, so that they take their defaults. Adds what it does not know to `unknown`."""
    if isinstance(value, list):
        inside = f"{path[:-1]}[]."
        return [_known_fields(item, shape, inside, unknown) for item in value]
    if not isinstance(value, dict):
        return value
    if not shape.names.issuperset(value):
        unknown.update((f"{path}{excerpt(key)}", None) for key in value if key not in shape.names)
    given = {key: item for key, item in value.items() if item is not None}
    for key, inner in shape.nested.items():
        if key in given:
            given[key] = _known_fields(given[key], inner, f"{path}{key}.", unknown)
    return given


def _with_usual_need(element: Element, given: Mapping[str, Any]) -> Element:
    if "needs_work" in given or element.kind.usually_needs_work:
        return element
    return replace(element, needs_work=False)


def _id_at(items: Any, position: int) -> Any:
    item = items[position] if isinstance(items, list) and position < len(items) else None
    return item.get("id") if isinstance(item, dict) else None
