"""The three-way merge of one value, and of the fields of one thing."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

from plans.text.phrases import excerpt

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Clash:
    """A part of a proposal that could not be applied, or someone's work that applying it would lose."""

    subject: str
    """The id of a task, group, phase (`P2`), element, question or objection. Empty for the plan itself."""
    message: str
    title: str = ""

    def __str__(self) -> str:
        name = f"{self.subject} “{excerpt(self.title)}”" if self.title else self.subject
        return f"{name}: {self.message}" if name else self.message


def names_of(kind: Any, *, but: Iterable[str] = ()) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind) if field.name not in but)


def merged_fields(
    base: T, proposed: T, live: T, names: Iterable[str], subject: str, clashes: list[Clash]
) -> T:
    """Applies to `live` what changed in these fields between `base` and `proposed`.

    Lists are merged item by item. If both sides changed any other field, the live value stays and a clash is
    added.
    """
    if base == proposed:
        return live
    changed = {}
    for name in names:
        old, theirs, ours = (getattr(side, name) for side in (base, proposed, live))
        if theirs in (old, ours):
            continue
        if ours == old:
            changed[name] = theirs
        elif all(isinstance(value, tuple) for value in (old, theirs, ours)):
            changed[name] = merged_items(old, theirs, ours)
        else:
            message = (
                f"The {name.replace('_', ' ')} was changed to “{_shown(ours)}”, and stays so. "
                f"The draft had “{_shown(theirs)}”."
            )
            clashes.append(Clash(subject, message))
    return replace(live, **changed)  # type: ignore[type-var]


def merged_items(base: tuple[T, ...], proposed: tuple[T, ...], live: tuple[T, ...]) -> tuple[T, ...]:
    """Merges lists three ways: an item that either side added is kept, and one that either removed is dropped."""
    old, kept = set(base), set(proposed)
    staying = (item for item in live if item in kept or item not in old)
    return tuple(dict.fromkeys((*staying, *(item for item in proposed if item not in old))))


def _shown(value: object) -> str:
    return excerpt(", ".join(value) if isinstance(value, tuple) else str(value), 400)
