"""Makes a project's rows say what a Plan says. Rows that already do are left alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

from django.db.models import QuerySet

from plans import models
from plans.actions.row_sync import Columns, Table, set_lists
from plans.domain import ids
from plans.domain.design import Element
from plans.domain.paths import file_key
from plans.domain.plan import Plan, Task
from plans.models.reviews import PATCH
from plans.queries.plan_values import CHALLENGE, CONTRACTS, OVERVIEW, PATTERNS, REPOSITORY


def write_plan(project: models.Project, plan: Plan) -> None:
    """Part of an action: the caller holds the project's lock and records the event."""
    _write_head(project, plan)
    mine = {"project_id": project.pk}
    questions = Table(project.questions.all(), "key")
    questions.put(mine | _keyed(asdict(question)) for question in plan.questions)
    waivers = Table(project.waivers.all(), "code", "subject")
    waivers.put(mine | asdict(waiver) for waiver in plan.waivers)
    objections = Table(project.objections.all(), "key")
    objections.put(
        mine | _keyed(asdict(o)) | {"patch": PATCH.dump_python(o.patch, mode="json")} for o in plan.objections
    )
    elements = Table(project.elements.all(), "key")
    elements.put(mine | _element_columns(element, at) for at, element in enumerate(plan.elements))

    phases = Table(project.phases.all(), "number")
    phases.put(
        mine | {"number": p.number, "title": p.title, "reason": p.reason, "exit_criteria": p.exit_criteria}
        for p in plan.phases
    )
    groups = Table(models.Group.objects.filter(phase__project=project), "key")
    groups.put(
        {"key": group.id, "title": group.title, "phase_id": phases.pk(phase.number), "position": at}
        for phase in plan.phases
        for at, group in enumerate(phase.groups)
    )
    tasks = Table(project.tasks.all(), "key")
    tasks.follow({former: task.id for task in plan.tasks for former in task.former_ids})

    def placed(task: Task) -> Columns:
        parent = None if task.is_top_level else tasks.pk(task.place.top_id)
        place = {"phase_id": phases.pk(task.place.phase), "group_id": groups.pk(task.place.group_id)}
        return mine | place | {"parent_id": parent} | task_columns(task)

    tasks.put(placed(task) for task in plan.top_level_tasks)
    tasks.put(placed(task) for task in plan.tasks if not task.is_top_level)
    write_relations(project.tasks.all(), plan.tasks, tasks.pks(), elements.pks())
    former_ids = Table(project.former_ids.all(), "key")
    leads_to = dict.fromkeys(plan.retired_ids) | {
        id_: tasks.pk(t.id) for t in plan.tasks for id_ in t.former_ids
    }
    former_ids.put(mine | {"key": key, "task_id": task} for key, task in leads_to.items())
    # Last, so that a cascade cannot take a row that has only moved.
    for table in (former_ids, tasks, groups, phases, elements, waivers, objections, questions):
        table.drop_the_rest()


def task_columns(task: Task) -> Columns:
    return {
        "key": task.id,
        "position": sortable(task.place),
        "title": task.title,
        "objective": task.objective,
        "acceptance": list(task.acceptance),
        "edge_cases": list(task.edge_cases),
        "tests": list(task.tests),
        "gates": list(task.gates),
        "owner_type": task.owner_type,
        "complexity": task.complexity,
        "manual": task.manual,
        "origin": task.origin,
        "source_id": task.source_id or "",
        "status": task.status,
        "validates": task.is_validation,
    }


def sortable(place: ids.Place) -> str:
    """Digits alone, which every collation sorts alike."""
    return "".join(f"{number:07}" for number in place.order)


def write_relations(
    rows: QuerySet[models.Task],
    tasks: Sequence[Task],
    task_pks: Mapping[str, int],
    element_pks: Mapping[str, int],
) -> None:
    """Sets the files, dependencies and links of `tasks`, whose rows are `rows`."""

    def target(key: str, pks: Mapping[str, int]) -> tuple[int | None, str]:
        return (pks[key], "") if key in pks else (None, key)

    def links(task: Task) -> Iterator[tuple[object, ...]]:
        for kind, keys in [
            (models.Link.Kind.COVERS, task.covers),
            (models.Link.Kind.REFERENCES, task.references),
        ]:
            yield from ((kind, *target(key, element_pks)) for key in keys)

    set_lists(
        models.TaskFile.objects.filter(task__in=rows),
        ("path", "key", "owner_id"),
        {
            task_pks[task.id]: [(path, file_key(path), task_pks[task.place.top_id]) for path in task.files]
            for task in tasks
        },
    )
    set_lists(
        models.Dependency.objects.filter(task__in=rows),
        ("on_id", "unknown"),
        {task_pks[task.id]: [target(key, task_pks) for key in task.depends_on] for task in tasks},
    )
    set_lists(
        models.Link.objects.filter(task__in=rows),
        ("kind", "element_id", "unknown"),
        {task_pks[task.id]: links(task) for task in tasks},
    )


def _write_head(project: models.Project, plan: Plan) -> None:
    head = {
        "title": plan.title,
        "goal": plan.goal,
        "overview": OVERVIEW.dump_python(plan.overview, mode="json"),
        "engine": plan.engine or "",
        "model": plan.model,
        "fallbacks": list(plan.fallbacks),
        "date": plan.date,
        "challenge": CHALLENGE.dump_python(plan.challenge, mode="json"),
        "contracts": CONTRACTS.dump_python(plan.contracts, mode="json"),
        "patterns": PATTERNS.dump_python(plan.patterns, mode="json"),
        "repository": REPOSITORY.dump_python(plan.repository, mode="json"),
        "document_names": list(plan.documents),
        "state": project.state if project.has_plan else models.Project.State.DRAFT,
    }
    for name, value in head.items():
        setattr(project, name, value)
    project.save(update_fields=head)


def _element_columns(element: Element, position: int) -> Columns:
    first, last = element.lines or (None, None)
    return {
        "key": element.id,
        "position": position,
        "kind": element.kind,
        "needs_work": element.needs_work,
        "text": element.text,
        "document": element.document,
        "first_line": first,
        "last_line": last,
        "section": element.section,
        "own_id": element.own_id,
        "same_as": element.same_as or "",
        "applies_to": element.applies_to,
    }


def _keyed(columns: Columns) -> Columns:
    """A value's id is its row's key."""
    return {"key" if name == "id" else name: value for name, value in columns.items()}
