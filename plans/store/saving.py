"""Makes a project's rows say what a Plan says. Rows that already do are left alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

from django.db.models import Min

from plans import models
from plans.domain import ids
from plans.domain.design import Element
from plans.domain.paths import file_key
from plans.domain.plan import Plan, Task
from plans.models.reviews import PATCH
from plans.store.loading import CHALLENGE, CONTRACTS, OVERVIEW, PATTERNS, PLAIN_COLUMNS, REPOSITORY
from plans.store.row_sync import Columns, RowSync, pks_by, set_lists
from plans.store.scope import EVERYTHING, Scope, former_ids_of


def write_plan(project: models.Project, plan: Plan, scope: Scope = EVERYTHING) -> None:
    """Part of an action: the caller holds the project's lock and records the event."""
    if scope.head:
        _write_head(project, plan)
        _write_review(project, plan)
    if scope.interfaces:
        _write_interfaces(project, plan)
    mine = {"project_id": project.pk}
    elements = RowSync(project.elements.all(), "key", among=scope.elements)
    elements.put(
        mine | _element_columns(element, at)
        for at, element in enumerate(plan.elements)
        if scope.elements is None or element.id in scope.elements
    )
    phases = RowSync(project.phases.all(), "number", among=scope.phases)
    phases.put(
        mine | {"number": p.number, "title": p.title, "reason": p.reason, "exit_criteria": p.exit_criteria}
        for p in plan.phases
    )
    phase_pks = dict(project.phases.values_list("number", "pk"))
    group_rows = models.Group.objects.filter(phase__project=project)
    groups = RowSync(group_rows, "key", among=scope.groups)
    groups.put(
        {"key": group.id, "title": group.title, "phase_id": phase_pks[phase.number], "position": at}
        for phase in plan.phases
        for at, group in enumerate(phase.groups)
    )
    wanted = [task for task in plan.tasks if scope.tasks is None or task.id in scope.tasks]
    group_pks = pks_by(group_rows, "key", (task.place.group_id for task in wanted))
    tasks = RowSync(project.tasks.all(), "key", among=scope.tasks)
    tasks.follow({former: task.id for task in wanted for former in task.former_ids})

    def placed(task: Task, parent: int | None = None) -> Columns:
        place = {"phase_id": phase_pks[task.place.phase], "group_id": group_pks[task.place.group_id]}
        return mine | place | {"parent_id": parent} | task_columns(task)

    tasks.put(placed(task) for task in wanted if task.is_top_level)
    subtasks = [task for task in wanted if not task.is_top_level]
    parents = pks_by(project.tasks.all(), "key", (task.place.top_id for task in subtasks))
    tasks.put(placed(task, parents[task.place.top_id]) for task in subtasks)
    # Only now, so that a cascade cannot take a row that has only moved.
    for table in (tasks, groups, phases, elements):
        table.drop_the_rest()
    _write_relations(project, wanted)
    _write_former_ids(project, plan, scope)


def _write_review(project: models.Project, plan: Plan) -> None:
    mine = {"project_id": project.pk}
    questions = RowSync(project.questions.all(), "key")
    questions.put(mine | _keyed(asdict(question)) for question in plan.questions)
    waivers = RowSync(project.waivers.all(), "code", "subject")
    waivers.put(mine | asdict(waiver) for waiver in plan.waivers)
    objections = RowSync(project.objections.all(), "key")
    objections.put(
        mine | _keyed(asdict(o)) | {"patch": PATCH.dump_python(o.patch, mode="json")} for o in plan.objections
    )
    for table in (waivers, objections, questions):
        table.drop_the_rest()


def _write_interfaces(project: models.Project, plan: Plan) -> None:
    """A row keeps to its name. A draft may define a name twice, and the repeats get new rows."""
    held = project.interfaces.all()
    firsts = held.order_by().values("name").annotate(first=Min("pk")).values("first")
    if repeats := held.exclude(pk__in=firsts):
        repeats.delete()
    rows = RowSync(held, "name")
    rows.put({"project_id": project.pk, "position": at} | asdict(i) for at, i in enumerate(plan.interfaces))
    rows.drop_the_rest()


def _write_former_ids(project: models.Project, plan: Plan, scope: Scope) -> None:
    among = scope.former_ids
    leads_to = {key: task for key, task in former_ids_of(plan).items() if among is None or key in among}
    pks = pks_by(project.tasks.all(), "key", leads_to.values())
    rows = RowSync(project.former_ids.all(), "key", among=among)
    rows.put(
        {"project_id": project.pk, "key": key, "task_id": pks.get(task)} for key, task in leads_to.items()
    )
    rows.drop_the_rest()


def task_columns(task: Task) -> Columns:
    plain = {name: getattr(task, name) for name in PLAIN_COLUMNS}
    return {name: list(value) if isinstance(value, tuple) else value for name, value in plain.items()} | {
        "key": task.id,
        "position": sortable(task.place),
        "source_id": task.source_id or "",
        "validates": task.is_validation,
    }


def sortable(place: ids.Place) -> str:
    """Digits alone, which every collation sorts alike."""
    return "".join(f"{number:07}" for number in place.order)


def _write_relations(project: models.Project, tasks: Sequence[Task]) -> None:
    """Sets the files, dependencies and links of these tasks."""
    task_pks = pks_by(
        project.tasks.all(), "key", (key for task in tasks for key in (task.id, *task.depends_on))
    )
    cited = (key for task in tasks for key in task.covers + task.references)
    element_pks = pks_by(project.elements.all(), "key", cited)

    def target(key: str, pks: Mapping[str, int]) -> tuple[int | None, str]:
        return (pks[key], "") if key in pks else (None, key)

    def links(task: Task) -> Iterator[tuple[object, ...]]:
        for kind, keys in [
            (models.Link.Kind.COVERS, task.covers),
            (models.Link.Kind.REFERENCES, task.references),
        ]:
            yield from ((kind, *target(key, element_pks)) for key in keys)

    set_lists(
        models.TaskFile.objects.all(),
        ("path", "key", "owner_id"),
        {
            task_pks[task.id]: [(path, file_key(path), task_pks[task.place.top_id]) for path in task.files]
            for task in tasks
        },
    )
    set_lists(
        models.Dependency.objects.all(),
        ("on_id", "unknown"),
        {task_pks[task.id]: [target(key, task_pks) for key in task.depends_on] for task in tasks},
    )
    set_lists(
        models.Link.objects.all(),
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
