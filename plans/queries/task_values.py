"""Task rows read back as the domain's values, in a fixed number of queries."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from django.db.models import QuerySet, TextField
from django.db.models.functions import Coalesce

from plans import models
from plans.domain.diff import TASK_FIELDS
from plans.domain.plan import Complexity, Origin, Status, Task
from plans.queries.prepared import prepared

_BATCH = 5000  # SQLite caps the parameters of a query.


def task_value(row: models.Task) -> Task:
    return values_of([row])[0]


def values_of(rows: Sequence[models.Task]) -> tuple[Task, ...]:
    return tuple(chain.from_iterable(_values(rows[at : at + _BATCH]) for at in range(0, len(rows), _BATCH)))


def with_subtasks(rows: Sequence[models.Task]) -> tuple[Task, ...]:
    """The values of these rows, and of all that lies under them."""
    tops = list({row.parent_id or row.pk for row in rows})
    under = (row for at in range(0, len(tops), _BATCH) for row in _subtasks(tops[at : at + _BATCH]))
    return values_of(sorted({*rows, *under}, key=lambda row: row.position))


def version_of(task: Task) -> str:
    """Changes with whatever an editor can change. Progress is no conflict."""
    return hashlib.sha256(json.dumps([getattr(task, name) for name in TASK_FIELDS]).encode()).hexdigest()[:16]


def _values(rows: Sequence[models.Task]) -> tuple[Task, ...]:
    pks = [row.pk for row in rows]
    files, dependencies, former_ids = (_grouped(query(pks)) for query in (_files, _dependencies, _former_ids))
    cited = _grouped(((task, kind), key) for task, kind, key in _links(pks))
    return tuple(
        Task(
            id=row.key,
            title=row.title,
            objective=row.objective,
            status=Status(row.status),
            covers=tuple(cited[row.pk, models.Link.Kind.COVERS]),
            references=tuple(cited[row.pk, models.Link.Kind.REFERENCES]),
            depends_on=tuple(dependencies[row.pk]),
            files=tuple(files[row.pk]),
            acceptance=tuple(row.acceptance),
            edge_cases=tuple(row.edge_cases),
            tests=tuple(row.tests),
            gates=tuple(row.gates),
            owner_type=row.owner_type,
            complexity=Complexity(row.complexity),
            manual=row.manual,
            origin=Origin(row.origin),
            source_id=row.source_id or None,
            former_ids=tuple(former_ids[row.pk]),
        )
        for row in rows
    )


def _grouped(pairs: Iterable[tuple[object, str]]) -> defaultdict[object, list[str]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups


@prepared
def _files(tasks: list[int]) -> QuerySet[models.TaskFile, tuple[int, str]]:
    return models.TaskFile.objects.filter(task__in=tasks).values_list("task", "path")


@prepared
def _dependencies(tasks: list[int]) -> QuerySet[models.Dependency, tuple[int, str]]:
    named = Coalesce("on__key", "unknown", output_field=TextField())
    return models.Dependency.objects.filter(task__in=tasks).values_list("task", named)


@prepared
def _former_ids(tasks: list[int]) -> QuerySet[models.FormerId, tuple[int | None, str]]:
    return models.FormerId.objects.filter(task__in=tasks).values_list("task", "key")


@prepared
def _links(tasks: list[int]) -> QuerySet[models.Link, tuple[int, str, str]]:
    return models.Link.objects.filter(task__in=tasks).values_list(
        "task", "kind", Coalesce("element__key", "unknown")
    )


@prepared
def _subtasks(tops: list[int]) -> QuerySet[models.Task]:
    return models.Task.objects.filter(parent__in=tops).order_by()
