"""What the JSON formats of other tools, Task Master's and `stages`, share.

An export carries Planner's own copy of each task beside the tool's fields, so that an import loses nothing. Where
the tool or a person has since changed one of the tool's fields, that change wins.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, TypeVar

from pydantic import ConfigDict, TypeAdapter, ValidationError

from plans.domain.ids import TASK_ID
from plans.domain.plan import Plan, Task
from plans.errors import BadInput
from plans.formats.plan_json import first_fault
from plans.text.phrases import count, excerpt, listing

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class CarriedTask:
    """Planner's own copy of a task, stored in another tool's file."""

    task: Task
    subtasks: tuple[Task, ...] = ()
    written: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The lists that the tool was given, where they are not the task's own."""
    prose: str = ""
    """A digest of the text that was written for the builder, to tell whether it has been edited."""

    def merged(self, name: str, found: Sequence[str]) -> tuple[str, ...]:
        """The task's own list, with what was added to or taken from the tool's since."""
        own: tuple[str, ...] = getattr(self.task, name)
        written, now = set(self.written.get(name, own)), set(found)
        kept = [value for value in own if value in now or value not in written]
        return (*kept, *(value for value in found if value not in written and value not in own))


def carry(task: Task, prose: str, subtasks: Iterable[Task] = (), **written: Iterable[str]) -> Any:
    lists = {name: tuple(values) for name, values in written.items()}
    differing = {name: values for name, values in lists.items() if values != getattr(task, name)}
    return _brief_data(
        CarriedTask(task=task, subtasks=tuple(subtasks), written=differing, prose=prose_digest(prose))
    )


def carry_plan(plan: Plan) -> Any:
    return _brief_data(replace(plan, tasks=()))


def prose_digest(prose: str) -> str:
    return hashlib.sha256(prose.encode()).hexdigest()[:12]


def parsed(name: str, kind: type[T], data: Mapping[str, Any]) -> T:
    """Validates `data` as a `kind`. Raises BadInput with the path of the first value that does not fit."""
    given = _without_nulls(data)
    hashable: type = kind
    try:
        value: T = _adapter(hashable).validate_python([given])[0]
    except ValidationError as error:
        raise BadInput(f"{name}: {first_fault(error, given)}") from None
    return value


def left_out(name: str, objects: Iterable[Any], known: Iterable[str]) -> Iterator[str]:
    """A notice of the fields that hold something and have no place in a plan."""
    fields = {key: None for each in objects for key, value in each.items() if value not in (None, "", [], {})}
    placed = set(known)
    if unknown := [excerpt(key) for key in fields if key not in placed]:
        yield f"{name}: left out {count(len(unknown), 'field')} that a plan has no place for: {listing(unknown, 30)}."


def first_free_phase(plan: Plan, tasks: Iterable[Task]) -> int:
    used = [task.place.phase for task in tasks if TASK_ID.fullmatch(task.id)]
    return 1 + max([*used, *(phase.number for phase in plan.phases)], default=0)


def _brief_data(value: object) -> Any:
    kind: type = type(value)
    return _adapter(kind).dump_python((value,), mode="json", exclude_defaults=True)[0]


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(tuple[kind], config=ConfigDict(coerce_numbers_to_str=True))


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
