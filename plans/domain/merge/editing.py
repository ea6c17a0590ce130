"""Merges one person's edit of some fields with what others saved in the meantime."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from plans.domain.merge.fields import merged_items
from plans.domain.review import FieldChange
from plans.errors import WrongState

Fields = Mapping[str, Any]
"""Values by the names of their fields."""


@dataclass(frozen=True)
class Seen:
    """What the editor saw before editing. If both fields are empty, the last save wins."""

    version: str = ""
    """The number of events that the project had when it was read."""
    fields: Fields = field(default_factory=dict)
    """What a form showed in the fields that were edited."""


UNSEEN = Seen()


class Stale(WrongState):
    """Raised when a request was made from a page that is out of date. Nothing is saved."""

    def __init__(self, message: str, theirs: Fields | None = None, yours: Fields | None = None) -> None:
        super().__init__(message)
        self.theirs, self.yours = theirs or {}, yours or {}

    @property
    def differences(self) -> tuple[FieldChange, ...]:
        """`before` is theirs, and `after` is yours."""
        return tuple(
            FieldChange(field=name, before=_shown(self.theirs[name]), after=_shown(value))
            for name, value in self.yours.items()
            if _frozen(value) != _frozen(self.theirs[name])
        )


class EditConflict(Stale):
    """Raised when two people changed the same field.

    `yours` is the other person's version with this edit applied, so it can be saved as it is.
    """

    def __init__(self, subject: str, theirs: Fields, yours: Fields) -> None:
        message = f"Someone changed {subject} while you were editing. Compare the two, then save again."
        super().__init__(message, theirs, yours)


def merged_edit(subject: str, theirs: Fields, mine: Fields, base: Fields, *, edited: bool) -> dict[str, Any]:
    """The values to save for the fields of `mine`. Raises EditConflict where both changed the same thing.

    `edited` is whether anyone has changed the subject since it was read. It decides for fields with no `base`.
    """
    merged, clashes = {}, False
    for name, given in mine.items():
        now, wanted = _frozen(theirs[name]), _frozen(given)
        if name not in base:
            merged[name], clash = wanted, edited and wanted != now
        elif isinstance(now, tuple):
            merged[name], clash = _merged_lines(tuple(base[name]), wanted, now)
        else:
            merged[name], clash = wanted, _words(now) not in (_words(base[name]), _words(wanted))
        clashes |= clash
    if clashes:
        raise EditConflict(subject, theirs, {**theirs, **merged})
    return merged


@contextmanager
def showing_both(theirs: Fields, mine: Fields) -> Iterator[None]:
    """Adds both versions to a refusal from the block, so that the editor sees what the id means now."""
    try:
        yield
    except Stale as refusal:
        raise Stale(str(refusal), theirs, theirs and {**theirs, **mine}) from None


def on_one_line(item: str) -> str:
    """An item of a list as a form shows it."""
    return " ".join(item.splitlines()).strip()


def _merged_lines(
    base: tuple[str, ...], mine: tuple[str, ...], theirs: tuple[str, ...]
) -> tuple[tuple[str, ...], bool]:
    """Also says whether both took out one line and put different lines in: two rewordings of it."""
    stored = {on_one_line(item): item for item in theirs}  # An item keeps its breaks unless it was edited.
    base, mine = (tuple(stored.get(line, line) for line in side) for side in (base, mine))
    if theirs == base:
        return mine, False
    both_took_out = set(base) - set(mine) - set(theirs)
    differ = set(mine) - set(base) != set(theirs) - set(base)
    return merged_items(base, mine, theirs), bool(both_took_out) and differ


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def _words(value: Any) -> Any:
    """Splits text into words for comparing, because a form does not preserve white space."""
    return value.split() if isinstance(value, str) else value


def _shown(value: Any) -> Any:
    return _frozen(value) if isinstance(value, bool | list | tuple) else str(value)
