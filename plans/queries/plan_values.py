"""Rows read back as the domain's values, in a fixed number of queries."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Coalesce
from pydantic import TypeAdapter

from plans import models
from plans.domain.brief import Brief, brief_for
from plans.domain.contracts import Contracts
from plans.domain.design import Kind
from plans.domain.diff import TASK_FIELDS
from plans.domain.errors import NotFound
from plans.domain.patterns import Pattern
from plans.domain.plan import (
    Checkpoint,
    Complexity,
    Engine,
    Group,
    Origin,
    Overview,
    Phase,
    Plan,
    Status,
    Task,
)
from plans.domain.repository import Repository
from plans.domain.review import Challenge

OVERVIEW = TypeAdapter(Overview)
CONTRACTS = TypeAdapter(Contracts)
PATTERNS = TypeAdapter(tuple[Pattern, ...])
REPOSITORY: TypeAdapter[Repository | None] = TypeAdapter(Repository | None)
CHALLENGE: TypeAdapter[Challenge | None] = TypeAdapter(Challenge | None)


def load_plan(project: models.Project) -> Plan:
    if not project.has_plan:
        raise NotFound(f"{project} has no plan yet. Upload a design and start a run.")
    return replace(
        plan_head(project),
        questions=tuple(question.as_value() for question in project.questions.all()),
        objections=tuple(objection.as_value() for objection in project.objections.all()),
        challenge=CHALLENGE.validate_python(project.challenge),
        contracts=CONTRACTS.validate_python(project.contracts),
        checkpoints=tuple(
            Checkpoint(task=key, commit=commit, at=at.isoformat(timespec="seconds"))
            for key, commit, at in project.tasks.filter(status=Status.DONE, parent=None).values_list(
                "key", "commit", "finished_at"
            )
            if at
        ),
        repository=REPOSITORY.validate_python(project.repository),
        retired_ids=tuple(project.former_ids.filter(task=None).values_list("key", flat=True)),
        waivers=tuple(waiver.as_value() for waiver in project.waivers.all()),
        elements=tuple(element.as_value() for element in project.elements.all()),
        phases=tuple(_phase_value(phase) for phase in project.phases.prefetch_related("groups")),
        tasks=task_values(project.tasks.all()),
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
    return task


def load_brief(task: models.Task) -> Brief:
    plan = plan_around(task)
    return brief_for(plan, plan.tasks_by_id[task.key])


def plan_around(task: models.Task) -> Plan:
    """As much of the plan as one task's brief needs, at the same cost in a plan of any size."""
    project, top = task.project, task.parent_id or task.pk
    family = models.Task.objects.filter(Q(pk=top) | Q(parent=top)).values("pk")
    awaited = models.Dependency.objects.filter(task__in=family).exclude(on=None).values_list("on", flat=True)
    tasks = task_values(models.Task.objects.filter(Q(pk=top) | Q(parent=top) | Q(pk__in=list(awaited))))
    cited = {
        key
        for value in tasks
        if value.place.top_id == task.place.top_id
        for key in (*value.covers, *value.references)
    }
    # A union, because each part has an index and an OR of them has none.
    unordered = project.elements.order_by()
    elements = unordered.filter(key__in=cited).union(
        unordered.filter(same_as__in=cited), unordered.filter(kind=Kind.CONSTRAINT)
    )
    return replace(
        plan_head(project),
        questions=tuple(question.as_value() for question in project.questions.all()),
        elements=tuple(element.as_value() for element in elements.order_by("position")),
        tasks=tasks,
        repository=REPOSITORY.validate_python(project.repository),
    )


def task_values(tasks: QuerySet[models.Task]) -> tuple[Task, ...]:
    return values_of(list(tasks))


def values_of(rows: Sequence[models.Task]) -> tuple[Task, ...]:
    if not rows:
        return ()
    # SQLite caps the parameters of a query, so for many rows it is the whole project's that are read.
    among: Iterable[models.Task] = (
        rows if len(rows) < 500 else models.Task.objects.filter(project=rows[0].project_id)
    )
    files = _grouped(models.TaskFile.objects.filter(task__in=among).values_list("task", "path"))
    dependencies = _grouped(
        models.Dependency.objects.filter(task__in=among).values_list(
            "task", Coalesce("on__key", "unknown", output_field=TextField())
        )
    )
    links = models.Link.objects.filter(task__in=among).values_list(
        "task", "kind", Coalesce("element__key", "unknown")
    )
    former_ids = _grouped(models.FormerId.objects.filter(task__in=among).values_list("task", "key"))
    cited = _grouped(((task, kind), key) for task, kind, key in links)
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


def task_value(task: models.Task) -> Task:
    return values_of([task])[0]


def version_of(task: Task) -> str:
    """Changes with whatever an editor can change. Progress is no conflict."""
    return hashlib.sha256(json.dumps([getattr(task, name) for name in TASK_FIELDS]).encode()).hexdigest()[:16]


def _grouped(pairs: Iterable[tuple[object, str]]) -> defaultdict[object, list[str]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups


def _phase_value(phase: models.Phase) -> Phase:
    return Phase(
        number=phase.number,
        title=phase.title,
        reason=phase.reason,
        exit_criteria=tuple(phase.exit_criteria),
        groups=tuple(Group(id=group.key, title=group.title) for group in phase.groups.all()),
    )
