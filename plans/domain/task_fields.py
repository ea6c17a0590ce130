"""The lists of a task's fields, all derived from the `Task` dataclass.

Each list names only what it leaves out. A new field is therefore stored, compared, edited, split and merged
as soon as it is in the dataclass and has a column of the same name.
"""

from collections.abc import Iterable, Mapping
from typing import Any, get_origin, get_type_hints

from plans.domain.plan import Task


def without(names: Iterable[str], *left_out: str) -> tuple[str, ...]:
    return tuple(name for name in names if name not in left_out)


TYPES: Mapping[str, Any] = get_type_hints(Task)

TASK_FIELDS = without(TYPES, "id", "status", "former_ids", "source_id")
"""What a task says, apart from its identity and its progress. Diffs and versions compare these."""

EDITABLE = without(TASK_FIELDS, "origin")
"""What a person can set, in a form or through the API."""

LISTS = tuple(name for name in EDITABLE if get_origin(TYPES[name]) is tuple)
TEXTS = tuple(name for name in EDITABLE if TYPES[name] is str)
FLAGS = tuple(name for name in EDITABLE if TYPES[name] is bool)

SENTENCES = without(LISTS, "covers", "references", "depends_on", "uses", "files", "gates")
"""The lists that hold prose, and not ids, paths or commands."""

# Stored hashes depend on these, so the set never changes.
_ALWAYS_HASHED = {
    *("title", "objective", "covers", "references", "depends_on", "files", "acceptance", "edge_cases"),
    *("tests", "gates", "owner_type", "complexity", "manual", "origin"),
}


def values_to_hash(task: Task, names: Iterable[str]) -> list[object]:
    """The values of these fields, for hashing.

    A field that was added later counts only where it is set, so adding a field changes no stored digest.
    """
    values = ((name, getattr(task, name)) for name in names)
    return [
        value if name in _ALWAYS_HASHED else {name: value}
        for name, value in values
        if value or name in _ALWAYS_HASHED
    ]
