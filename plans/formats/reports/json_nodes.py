"""JSON whose parts may be missing. A part of the wrong type is refused, with its place in the file."""

import json
from dataclasses import dataclass
from typing import TypeVar

from plans.domain.errors import BadInput
from plans.domain.limits import Limits
from plans.domain.phrases import excerpt
from plans.domain.text import marked
from plans.formats.reports.report import too_deep

T = TypeVar("T")


@dataclass(slots=True)
class Node:
    value: object
    name: str
    """The file's name."""
    place: str = ""

    def __getitem__(self, key: str) -> "Node":
        return Node(self._as(dict, "an object").get(key), self.name, f"{self.place}.{key}")

    def has(self, key: str) -> bool:
        return isinstance(self.value, dict) and key in self.value

    def at(self, index: int | None) -> "Node":
        items = self._as(list, "a list")
        value = items[index] if index is not None and 0 <= index < len(items) else None
        return Node(value, self.name, f"{self.place}[{index}]")

    @property
    def items(self) -> list["Node"]:
        return [self.at(index) for index in range(len(self._as(list, "a list")))]

    @property
    def values(self) -> list["Node"]:
        return [self[key] for key in self._as(dict, "an object")]

    @property
    def text(self) -> str:
        return str(self.value) if type(self.value) is int else self._as(str, "text")

    @property
    def number(self) -> int | None:
        """Some tools write a line number as text, or as 12.0."""
        if isinstance(self.value, str) and self.value.isdecimal() and len(self.value) < 10:
            return int(self.value)
        if isinstance(self.value, float) and self.value.is_integer():
            return int(self.value)
        return None if self.value is None else int(self._as(int, "a whole number"))

    def malformed(self, fault: str) -> BadInput:
        place = marked(excerpt(self.place.lstrip("."), 120))
        return BadInput(f"{self.name} is malformed: {place} {marked(fault)}. Send it as the tool wrote it.")

    def _as(self, wanted: type[T], described: str) -> T:
        if self.value is None:
            return wanted()
        if not isinstance(self.value, wanted):
            raise self.malformed(f"is not {described}")
        return self.value


def parse_json(name: str, text: str, limits: Limits) -> Node:
    try:
        value = json.loads(text)
    except RecursionError:
        raise too_deep(name, limits) from None
    except ValueError as error:
        raise BadInput(
            f"{name} is malformed or cut-off JSON ({error}). Send the whole file, as the tool wrote it."
        ) from None
    level = [value]
    for _ in range(limits.nesting + 1):
        inner = (part.values() if isinstance(part, dict) else part for part in level)
        level = [part for parts in inner for part in parts if isinstance(part, dict | list)]
        if not level:
            return Node(value, name)
    raise too_deep(name, limits)
