"""Makes a project's rows say what a Plan says. Rows that already do are left alone."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass

from django.db.models import Min

from plans import models
from plans.domain import ids
from plans.domain.design import Element
from plans.domain.paths import file_key
from plans.domain.plan import Plan, Task
from plans.models.reviews import PATCH
from plans.store.loading import CHALLENGE, CONTRACTS, OVERVIEW, PATTERNS, PLAIN_COLUMNS, REPOSITORY
from plans.store.row_sync import RowSync, set_lists
from plans.store.scope import EVERYTHING, Scope, former_ids_of
from plans.store.writes import Columns, Pk, Writes


@dataclass(frozen=True)
class PlanWrites:
    head: Columns
    rows: Writes
    task_pks: Mapping[str, Pk]
    """Of the tasks in scope, by their new ids."""

    def run(self, project: models.Project) -> None:
        """Part of an action: the caller holds the project's lock and records the event."""
        for name, value in self.head.items():
            setattr(project, name, value)
        project.save(update_fields=self.head)
        self.rows.run()


def plan_writes(
    project: models.Project, plan: Plan, scope: Scope = EVERYTHING, renewed: Collection[str] = ()
) -> PlanWrites:
    """It only reads. The `renewed` tasks get new rows, and so none of the history of those that had their ids."""
    writes, mine = Writes(), {"project_id": project.pk}
    if scope.head:
        _put_review(writes, project, plan)
    if scope.interfaces:
        _put_interfaces(writes, project, plan)
    elements = RowSync(writes, project.elements.all(), "key", among=scope.elements)
    elements.put(
        mine | _element_columns(element, at)
        for at, element in enumerate(plan.elements)
        if scope.elements is None or element.id in scope.elements
    )
    phases = RowSync(writes, project.phases.all(), "number", among=scope.phases)
    phases.put(
        mine | {"number": p.number, "title": p.title, "reason": p.reason, "exit_criteria": p.exit_criteria}
        for p in plan.phases
    )
    phase_pks = phases.pks(phase.number for phase in plan.phases)
    groups = RowSync(writes, models.Group.objects.filter(phase__project=project), "key", among=scope.groups)
    groups.put(
        {"key": group.id, "title": group.title, "phase_id": phase_pks[phase.number], "position": at}
        for phase in plan.phases
        for at, group in enumerate(phase.groups)
    )
    wanted = [task for task in plan.tasks if scope.tasks is None or task.id in scope.tasks]
    group_pks = groups.pks(task.place.group_id for task in wanted)
    tasks = RowSync(writes, project.tasks.all(), "key", among=scope.tasks)
    tasks.drop(renewed)
    tasks.follow({former: task.id for task in wanted for former in task.former_ids})

    def placed(task: Task, parent: Pk | None = None) -> Columns:
        place = {"phase_id": phase_pks[task.place.phase], "group_id": group_pks[task.place.group_id]}
        return mine | place | {"parent_id": parent} | task_columns(task)

    tasks.put(placed(task) for task in wanted if task.is_top_level)
    subtasks = [(task, tasks.placed[task.place.top_id]) for task in wanted if not task.is_top_level]
    tasks.put(placed(task, parent) for task, parent in subtasks)
    # Before these writes run, an action may skip or reopen a task, and its sub-tasks with it. The plan decides.
    along = (task for task, parent in subtasks if "status" in tasks.changed.get(parent, ()))
    writes.update(models.Task, {tasks.placed[task.id]: {"status": task.status} for task in along})
    # Only now, so that a cascade cannot take a row that has only moved.
    for table in (tasks, groups, phases, elements):
        table.drop_the_rest()
    _put_relations(writes, wanted, tasks, elements)
    _put_former_ids(writes, project, plan, scope, tasks)
    return PlanWrites(_head_columns(project, plan) if scope.head else {}, writes, tasks.placed)


def _put_review(writes: Writes, project: models.Project, plan: Plan) -> None:
    mine = {"project_id": project.pk}
    questions = RowSync(writes, project.questions.all(), "key")
    questions.put(mine | _keyed(asdict(question)) for question in plan.questions)
    waivers = RowSync(writes, project.waivers.all(), "code", "subject")
    waivers.put(mine | asdict(waiver) for waiver in plan.waivers)
    objections = RowSync(writes, project.objections.all(), "key")
    objections.put(
        mine | _keyed(asdict(o)) | {"patch": PATCH.dump_python(o.patch, mode="json")} for o in plan.objections
    )
    for table in (waivers, objections, questions):
        table.drop_the_rest()


def _put_interfaces(writes: Writes, project: models.Project, plan: Plan) -> None:
    """A row keeps to its name. A draft may define a name twice, and the repeats get new rows."""
    held = project.interfaces.all()
    firsts = held.order_by().values("name").annotate(first=Min("pk")).values("first")
    writes.delete(models.Interface, "pk", held.exclude(pk__in=firsts).values_list("pk", flat=True))
    rows = RowSync(writes, held.filter(pk__in=firsts), "name")
    rows.put({"project_id": project.pk, "position": at} | asdict(i) for at, i in enumerate(plan.interfaces))
    rows.drop_the_rest()


def _put_former_ids(
    writes: Writes, project: models.Project, plan: Plan, scope: Scope, tasks: RowSync[models.Task]
) -> None:
    among = scope.former_ids
    leads_to = {key: task for key, task in former_ids_of(plan).items() if among is None or key in among}
    pks = tasks.pks(leads_to.values())
    rows = RowSync(writes, project.former_ids.all(), "key", among=among)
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


def _put_relations(
    writes: Writes, tasks: Sequence[Task], rows: RowSync[models.Task], elements: RowSync[models.Element]
) -> None:
    """Sets the files, dependencies and links of these tasks."""
    task_pks = rows.pks(key for task in tasks for key in task.depends_on)
    element_pks = elements.pks(key for task in tasks for key in task.covers + task.references)

    def target(key: str, pks: Mapping[str, Pk]) -> tuple[Pk | None, str]:
        return (pks[key], "") if key in pks else (None, key)

    def links(task: Task) -> Iterator[tuple[object, ...]]:
        for kind, keys in [
            (models.Link.Kind.COVERS, task.covers),
            (models.Link.Kind.REFERENCES, task.references),
        ]:
            yield from ((kind, *target(key, element_pks)) for key in keys)

    set_lists(
        writes,
        models.TaskFile,
        ("path", "key", "owner_id"),
        {
            task_pks[task.id]: [(path, file_key(path), task_pks[task.place.top_id]) for path in task.files]
            for task in tasks
        },
    )
    set_lists(
        writes,
        models.Dependency,
        ("on_id", "unknown"),
        {task_pks[task.id]: [target(key, task_pks) for key in task.depends_on] for task in tasks},
    )
    set_lists(
        writes,
        models.Link,
        ("kind", "element_id", "unknown"),
        {task_pks[task.id]: links(task) for task in tasks},
    )


def _head_columns(project: models.Project, plan: Plan) -> Columns:
    return {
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
