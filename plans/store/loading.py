"""Rows read back as the domain's values, in a fixed number of queries."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import get_origin

from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Coalesce
from pydantic import TypeAdapter

from plans import models
from plans.domain import task_fields
from plans.domain.contracts import Contracts
from plans.domain.design import Kind
from plans.domain.patterns import Pattern
from plans.domain.plan import (
    Checkpoint,
    Engine,
    Group,
    Overview,
    Phase,
    Plan,
    Status,
    Task,
)
from plans.domain.repository import Repository
from plans.domain.review import Challenge
from plans.errors import NotFound

OVERVIEW = TypeAdapter(Overview)
CONTRACTS = TypeAdapter(Contracts)
PATTERNS = TypeAdapter(tuple[Pattern, ...])
REPOSITORY: TypeAdapter[Repository | None] = TypeAdapter(Repository | None)
CHALLENGE: TypeAdapter[Challenge | None] = TypeAdapter(Challenge | None)

PLAIN_COLUMNS = task_fields.without(
    task_fields.TYPES, "id", "source_id", "covers", "references", "depends_on", "files", "former_ids"
)
"""The fields of a task that its row holds under the same name. The others are renamed, or have tables."""

# A column gives a list for a tuple and text for an enum, and calling the field's type turns each back.
_CONVERTERS = {name: get_origin(task_fields.TYPES[name]) or task_fields.TYPES[name] for name in PLAIN_COLUMNS}

_BATCH = 5000  # SQLite caps the parameters of a query.


def load_plan(project: models.Project) -> Plan:
    if not project.has_plan:
        raise NotFound(f"{project} has no plan yet. Upload a design and start a run.")
    # Each deferred field would otherwise cost a query of its own.
    if deferred := project.get_deferred_fields() & {"challenge", "contracts", "repository"}:
        project.refresh_from_db(fields=list(deferred))
    return replace(
        plan_head(project),
        questions=tuple(question.as_value() for question in project.questions.all()),
        objections=tuple(objection.as_value() for objection in project.objections.all()),
        challenge=CHALLENGE.validate_python(project.challenge),
        contracts=CONTRACTS.validate_python(project.contracts),
        checkpoints=tuple(
            Checkpoint(task=key, commit=commit, at=at.isoformat(timespec="seconds"), verified=verified)
            for key, commit, at, verified in project.tasks.filter(
                status=Status.DONE, parent=None
            ).values_list("key", "commit", "finished_at", "verified")
            if at
        ),
        repository=REPOSITORY.validate_python(project.repository),
        retired_ids=tuple(project.former_ids.filter(task=None).values_list("key", flat=True)),
        waivers=tuple(waiver.as_value() for waiver in project.waivers.all()),
        elements=tuple(element.as_value() for element in project.elements.all()),
        interfaces=tuple(interface.as_value() for interface in project.interfaces.all()),
        phases=tuple(phase_value(phase) for phase in project.phases.prefetch_related("groups")),
        tasks=values_of(list(project.tasks.all())),
    )


def plan_head(project: models.Project) -> Plan:
    """The plan without its rows. It costs no query."""
    return Plan(
        title=project.title,
        goal=project.goal,
        engine=Engine(project.engine) if project.engine else None,
        model=project.model,
        fallbacks=tuple(project.fallbacks),
        branch=project.branch,
        date=project.date,
        blueprint=project.blueprint,
        patterns=PATTERNS.validate_python(project.patterns),
        documents=tuple(project.document_names),
        overview=OVERVIEW.validate_python(project.overview),
    )


def get_task(project: models.Project, key: str) -> models.Task:
    """The task with that id, or the one that had it before it moved."""
    tasks = project.tasks.select_related("phase")
    task = tasks.filter(key=key).first() or tasks.filter(former_ids__key=key).first()
    if task is None:
        raise NotFound(f"{project} has no task {key}.")
    task.project = project
    return task


def plan_around(task: models.Task) -> Plan:
    """As much of the plan as one task's brief needs, at the same cost in a plan of any size."""
    repository = REPOSITORY.validate_python(task.project.repository)
    return replace(plan_slice(task.project, [task]), repository=repository)


def plan_slice(project: models.Project, rows: Sequence[models.Task]) -> Plan:
    """These tasks, with their sub-tasks and dependencies, and all else that their briefs quote."""
    top_ids = {row.place.top_id for row in rows}
    tasks = values_of(list(_family_and_dependencies([row.parent_id or row.pk for row in rows])))
    own = [task for task in tasks if task.place.top_id in top_ids]
    cited = {key for task in own for key in (*task.covers, *task.references)}
    elements = sorted(_cited_or_binding(project.pk, sorted(cited)), key=lambda element: element.position)
    return replace(
        plan_head(project),
        questions=tuple(question.as_value() for question in project.questions.all()),
        elements=tuple(element.as_value() for element in elements),
        interfaces=tuple(interface.as_value() for interface in _made_or_used(project.pk, own)),
        tasks=tasks,
    )


def phase_value(phase: models.Phase) -> Phase:
    return Phase(
        number=phase.number,
        title=phase.title,
        reason=phase.reason,
        exit_criteria=tuple(phase.exit_criteria),
        groups=tuple(Group(id=group.key, title=group.title) for group in phase.groups.all()),
    )


def _family_and_dependencies(tops: list[int]) -> QuerySet[models.Task]:
    # A union, because for an OR with a subquery PostgreSQL reads the tasks of every project.
    family = models.Task.objects.filter(Q(pk__in=tops) | Q(parent__in=tops)).order_by().values("pk")
    awaited = models.Dependency.objects.filter(task__in=family).order_by().values("on")
    return models.Task.objects.filter(pk__in=family.union(awaited))


def _cited_or_binding(project: int, keys: list[str]) -> QuerySet[models.Element]:
    # A union with no order, because each part has an index and neither an OR of them nor their sorting has one.
    elements = models.Element.objects.filter(project=project).order_by()
    cited, repeats = elements.filter(key__in=keys), elements.filter(same_as__in=keys)
    return cited.union(repeats, elements.filter(kind=Kind.CONSTRAINT))


def _made_or_used(project: int, tasks: Sequence[Task]) -> list[models.Interface]:
    rows = models.Interface.objects.filter(project=project).order_by()
    made = rows.filter(made_by__in=[task.id for task in tasks])
    used = {name for task in tasks for name in task.uses}
    return sorted(made.union(rows.filter(name__in=used)) if used else made, key=lambda row: row.position)


def task_value(row: models.Task) -> Task:
    return values_of([row])[0]


def values_of(rows: Sequence[models.Task]) -> tuple[Task, ...]:
    return tuple(chain.from_iterable(_values(rows[at : at + _BATCH]) for at in range(0, len(rows), _BATCH)))


def with_subtasks(rows: Sequence[models.Task]) -> tuple[Task, ...]:
    """The values of these rows, and of all that lies under them."""
    tops = list({row.parent_id or row.pk for row in rows})
    batches = (tops[at : at + _BATCH] for at in range(0, len(tops), _BATCH))
    under = (row for batch in batches for row in models.Task.objects.filter(parent__in=batch).order_by())
    return values_of(sorted({*rows, *under}, key=lambda row: row.position))


def version_of(task: Task) -> str:
    """Changes with whatever an editor can change. Progress is no conflict."""
    return hashlib.sha256(
        json.dumps(task_fields.values_to_hash(task, task_fields.TASK_FIELDS)).encode()
    ).hexdigest()[:16]


def _values(rows: Sequence[models.Task]) -> tuple[Task, ...]:
    pks = [row.pk for row in rows]
    files = _grouped(models.TaskFile.objects.filter(task__in=pks).values_list("task", "path"))
    awaited = Coalesce("on__key", "unknown", output_field=TextField())
    dependencies = _grouped(models.Dependency.objects.filter(task__in=pks).values_list("task", awaited))
    former_ids = _grouped(models.FormerId.objects.filter(task__in=pks).values_list("task", "key"))
    links = models.Link.objects.filter(task__in=pks).values_list(
        "task", "kind", Coalesce("element__key", "unknown")
    )
    cited = _grouped(((task, kind), key) for task, kind, key in links)
    return tuple(
        Task(
            id=row.key,
            covers=tuple(cited[row.pk, models.Link.Kind.COVERS]),
            references=tuple(cited[row.pk, models.Link.Kind.REFERENCES]),
            depends_on=tuple(dependencies[row.pk]),
            files=tuple(files[row.pk]),
            source_id=row.source_id or None,
            former_ids=tuple(former_ids[row.pk]),
            **{name: convert(getattr(row, name)) for name, convert in _CONVERTERS.items()},
        )
        for row in rows
    )


def _grouped(pairs: Iterable[tuple[object, str]]) -> defaultdict[object, list[str]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups
