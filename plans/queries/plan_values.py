"""Rows read back as the domain's values, in a fixed number of queries."""

from dataclasses import replace

from django.db.models import Q, QuerySet
from pydantic import TypeAdapter

from plans import models
from plans.domain.brief import Brief, brief_for
from plans.domain.contracts import Contracts
from plans.domain.design import Kind
from plans.domain.errors import NotFound
from plans.domain.patterns import Pattern
from plans.domain.plan import (
    Checkpoint,
    Engine,
    Group,
    Overview,
    Phase,
    Plan,
    Status,
)
from plans.domain.repository import Repository
from plans.domain.review import Challenge
from plans.queries.prepared import first, prepared
from plans.queries.task_values import values_of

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
    task = first(_task(project.pk, key)) or project.tasks.filter(former_ids__key=key).first()
    if task is None:
        raise NotFound(f"{project} has no task {key}.")
    task.project = project
    return task


def load_brief(task: models.Task) -> Brief:
    plan = plan_around(task)
    return brief_for(plan, plan.tasks_by_id[task.key])


def plan_around(task: models.Task) -> Plan:
    """As much of the plan as one task's brief needs, at the same cost in a plan of any size."""
    project, top_id = task.project, task.place.top_id
    tasks = values_of(_family_and_dependencies(task.parent_id or task.pk))
    cited = {key for each in tasks if each.place.top_id == top_id for key in (*each.covers, *each.references)}
    elements = sorted(_cited_or_binding(project.pk, sorted(cited)), key=lambda element: element.position)
    return replace(
        plan_head(project),
        questions=tuple(question.as_value() for question in _questions(project.pk)),
        elements=tuple(element.as_value() for element in elements),
        tasks=tasks,
        repository=REPOSITORY.validate_python(first(_repository(project.pk))),
    )


def _phase_value(phase: models.Phase) -> Phase:
    return Phase(
        number=phase.number,
        title=phase.title,
        reason=phase.reason,
        exit_criteria=tuple(phase.exit_criteria),
        groups=tuple(Group(id=group.key, title=group.title) for group in phase.groups.all()),
    )


@prepared
def _task(project: int, key: str) -> QuerySet[models.Task]:
    return models.Task.objects.select_related("phase").filter(project=project, key=key).order_by()


@prepared
def _family_and_dependencies(top: int) -> QuerySet[models.Task]:
    # A union, because for an OR with a subquery PostgreSQL reads the tasks of every project.
    family = models.Task.objects.filter(Q(pk=top) | Q(parent=top)).order_by().values("pk")
    awaited = models.Dependency.objects.filter(task__in=family).order_by().values("on")
    return models.Task.objects.filter(pk__in=family.union(awaited))


@prepared
def _cited_or_binding(project: int, keys: list[str]) -> QuerySet[models.Element]:
    # A union with no order, because each part has an index and neither an OR of them nor their sorting has one.
    elements = models.Element.objects.filter(project=project).order_by()
    repeats = elements.filter(same_as__in=keys)
    return elements.filter(key__in=keys).union(repeats, elements.filter(kind=Kind.CONSTRAINT))


@prepared
def _questions(project: int) -> QuerySet[models.Question]:
    return models.Question.objects.filter(project=project)


@prepared
def _repository(project: int) -> QuerySet[models.Project, object]:
    return models.Project.objects.filter(pk=project).values_list("repository", flat=True)
