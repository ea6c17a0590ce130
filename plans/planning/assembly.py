"""Turns an engine's sketch into a plan: assigns the ids, and adds a T and a V task to each phase that lacks them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from heapq import heappop, heappush

from plans.domain import ids
from plans.domain.checks.workability import MOST_CRITERIA
from plans.domain.design import Element
from plans.domain.graph import Graph
from plans.domain.paths import DEFAULT_EXEMPT, file_key, is_exempt
from plans.domain.plan import Complexity, Group, Origin, Overview, Phase, Plan, Task
from plans.planning.conventions import main_language, suite_file
from plans.planning.phrases import Phrases, phrases_for

_ROOM = 72
"""Characters of a title that are left for what is tested."""


@dataclass(frozen=True, kw_only=True)
class TaskSketch:
    task: Task
    """Its `id` is a key that is unique in the whole draft, and its `depends_on` holds other keys."""
    steps: tuple[str, ...] = ()
    """The titles of its sub-tasks."""


@dataclass(frozen=True, kw_only=True)
class AreaSketch:
    """An implementation area. It becomes a group, and a constraint's `applies_to` names it by key."""

    key: str
    title: str
    tasks: tuple[TaskSketch, ...]


@dataclass(frozen=True, kw_only=True)
class PhaseSketch:
    title: str
    reason: str = ""
    exit_criteria: tuple[str, ...] = ()
    areas: tuple[AreaSketch, ...] = ()
    tests: tuple[TaskSketch, ...] = ()
    """Its T tasks. Assembly writes one where there is none."""
    validations: tuple[TaskSketch, ...] = ()
    """Its V tasks. Assembly writes one where there is none."""


def assemble(base: Plan, phases: Sequence[PhaseSketch]) -> Plan:
    """`base` with the sketched phases and tasks. An unknown key is kept, for the checks to report."""
    say = phrases_for(element.text for element in base.elements)
    phases = _with_closing_tasks(_without_empty(phases), base.overview, say)
    task_ids = numbering(phases)
    group_ids = defaultdict(list)
    for number, phase in enumerate(phases, 1):
        for group_id, area in _groups(number, phase):
            group_ids[area.key].append(group_id)
    return replace(
        base,
        elements=tuple(_scoped(element, group_ids) for element in base.elements),
        phases=tuple(_phase(number, phase, say) for number, phase in enumerate(phases, 1)),
        tasks=tuple(
            task for task_id, sketch in _placed(phases) for task in _tasks(task_id, sketch, task_ids)
        ),
    )


def numbering(phases: Sequence[PhaseSketch]) -> Mapping[str, str]:
    """The id that `assemble` gives to each task's key. A key that is used twice means its first task."""
    task_ids: dict[str, str] = {}
    for task_id, sketch in _placed(_without_empty(phases)):
        task_ids.setdefault(sketch.task.id, task_id)
    return task_ids


def order_shared_files(plan: Plan, exempt_files: Sequence[str] = DEFAULT_EXEMPT) -> Plan:
    """Adds the fewest dependencies that keep any two tasks of a phase from writing one file at once.

    Every new dependency points backwards in one order of the whole plan, so none can close a cycle.
    """
    graph = Graph(plan)
    waits = {task.id: graph.waits_for(task.id) for task in plan.top_level_tasks}
    order = list(_in_order(plan, waits))
    position = {task.id: at for at, task in enumerate(order)}
    reach: dict[str, int] = {}  # All that a task waits for, as one bit for each position.
    last_writer: dict[tuple[int, str], str] = {}
    added = defaultdict(list)
    for task in order:
        reached = 1 << position[task.id]
        for other in waits[task.id]:
            reached |= reach[other]
        files = [(task.place.phase, file) for file in _files(plan, task, exempt_files)]
        rivals = {last_writer[file] for file in files if file in last_writer}
        for rival in sorted(rivals, key=position.__getitem__, reverse=True):
            if not reached >> position[rival] & 1:
                added[task.id].append(rival)
                reached |= reach[rival]
        reach[task.id] = reached
        last_writer.update(dict.fromkeys(files, task.id))
    tasks = (
        replace(task, depends_on=(*task.depends_on, *added[task.id])) if task.id in added else task
        for task in plan.tasks
    )
    return replace(plan, tasks=tuple(tasks))


def _without_empty(phases: Sequence[PhaseSketch]) -> list[PhaseSketch]:
    pruned = (replace(phase, areas=tuple(area for area in phase.areas if area.tasks)) for phase in phases)
    return [phase for phase in pruned if phase.areas or phase.tests or phase.validations]


def _groups(number: int, phase: PhaseSketch) -> Iterator[tuple[str, AreaSketch]]:
    for position, area in enumerate(phase.areas, 1):
        yield f"P{number}.{position}", area


def _placed(phases: Sequence[PhaseSketch]) -> Iterator[tuple[str, TaskSketch]]:
    for number, phase in enumerate(phases, 1):
        groups = {group_id: area.tasks for group_id, area in _groups(number, phase)}
        groups[f"P{number}.{ids.TESTS}"] = phase.tests
        groups[f"P{number}.{ids.VALIDATION}"] = phase.validations
        for group_id, sketches in groups.items():
            for position, sketch in enumerate(sketches, 1):
                yield f"{group_id}.{position}", sketch


def _phase(number: int, phase: PhaseSketch, say: Phrases) -> Phase:
    groups = [Group(id=group_id, title=area.title) for group_id, area in _groups(number, phase)]
    groups += [
        Group(id=f"P{number}.{name}", title=say(f"group_{name}")) for name in (ids.TESTS, ids.VALIDATION)
    ]
    return Phase(
        number=number,
        title=phase.title,
        reason=phase.reason,
        exit_criteria=phase.exit_criteria,
        groups=tuple(groups),
    )


def _tasks(task_id: str, sketch: TaskSketch, task_ids: Mapping[str, str]) -> Iterator[Task]:
    task = sketch.task
    depends_on = dict.fromkeys(task_ids.get(key, key) for key in task.depends_on)
    yield replace(task, id=task_id, depends_on=tuple(depends_on))
    for position, step in enumerate(sketch.steps, 1):
        yield Task(
            id=f"{task_id}.{position}",
            title=step,
            owner_type=task.owner_type,
            manual=task.manual,
            origin=task.origin,
        )


def _scoped(element: Element, group_ids: Mapping[str, list[str]]) -> Element:
    """An area without tasks drops out. The checks report a constraint that is left with none."""
    if element.applies_to == "all" or not element.applies_to:
        return element
    groups = (group_id for key in element.applies_to for group_id in group_ids.get(key, ()))
    return replace(element, applies_to=tuple(dict.fromkeys(groups)))


def _with_closing_tasks(phases: Sequence[PhaseSketch], overview: Overview, say: Phrases) -> list[PhaseSketch]:
    files = (file for phase in phases for task in _work(phase) for file in task.files)
    language = main_language(files, overview.stack)
    gates = (overview.test_command,) if overview.test_command else ()
    passes = say("command_passes", command=overview.test_command) if gates else say("suite_passes")
    closed = []
    for number, phase in enumerate(phases, 1):
        phase = replace(phase, exit_criteria=phase.exit_criteria or (passes,))
        phase = replace(phase, tests=phase.tests or (_test(number, phase, language, gates, say),))
        validation = _validation(number, phase, passes, gates, say)
        closed.append(replace(phase, validations=phase.validations or (validation,)))
    return closed


def _work(phase: PhaseSketch) -> list[Task]:
    return [sketch.task for area in phase.areas for sketch in area.tasks]


def _test(number: int, phase: PhaseSketch, language: str, gates: tuple[str, ...], say: Phrases) -> TaskSketch:
    # Waiting for a manual task would let it hold the phase open.
    work = [task for task in _work(phase) if not task.manual]
    built = [task.title for task in work if task.origin is not Origin.STANDARD]
    subjects = (
        built if 0 < len(built) <= MOST_CRITERIA else [area.title for area in phase.areas] or [phase.title]
    )
    return TaskSketch(
        task=Task(
            id=f"tests of phase {number}",
            title=say("test_title", subjects=_listed(built, say) or say("quoted", text=phase.title)),
            objective=say("test_objective"),
            depends_on=tuple(task.id for task in work),
            files=(suite_file(f"phase {number} integration", language),),
            acceptance=tuple(say("test_criterion", subject=subject) for subject in subjects),
            gates=gates,
            owner_type="qa",
            origin=Origin.STANDARD,
        )
    )


def _listed(titles: Sequence[str], say: Phrases) -> str:
    names = dict.fromkeys(_thing_in(title, say) for title in titles)
    # Short, plain names say more in the room than quoted orders do.
    quote = say("quoted", text="")[0]
    return say.some(sorted(names, key=lambda name: (len(name) > _ROOM - 12, name.startswith(quote))), _ROOM)


def _thing_in(title: str, say: Phrases) -> str:
    """The subject of a title: `LoanService` for "Build LoanService: renew a loan". Other titles are quoted whole."""
    order = re.split(r"[:;] |[：；]", title.removeprefix(say("implement_that", text="")))[0]
    for verb in ("build", "define", "implement", "update", "address"):
        before, _, after = say.templates[verb].partition("{name}")
        if order.startswith(before) and order.endswith(after):
            return order.removeprefix(before).removesuffix(after)
    return say("quoted", text=order)


def _validation(
    number: int, phase: PhaseSketch, passes: str, gates: tuple[str, ...], say: Phrases
) -> TaskSketch:
    return TaskSketch(
        task=Task(
            id=f"validation of phase {number}",
            title=say("validate_title", number=number, title=phase.title),
            objective=say("validate_objective"),
            depends_on=tuple(sketch.task.id for sketch in phase.tests if not sketch.task.manual),
            acceptance=tuple(dict.fromkeys((passes, *phase.exit_criteria))),
            gates=gates,
            owner_type="qa",
            complexity=Complexity.LOW,
            origin=Origin.STANDARD,
        )
    )


def _files(plan: Plan, task: Task, exempt_files: Sequence[str]) -> set[str]:
    parts = (task, *plan.subtasks_of(task))
    return {file_key(file) for part in parts for file in part.files if not is_exempt(file, exempt_files)}


def _in_order(plan: Plan, waits: Mapping[str, Sequence[str]]) -> Iterator[Task]:
    """As near to reading order as dependencies allow. Tasks caught behind a cycle are left out."""
    open_waits = {task_id: len(others) for task_id, others in waits.items()}
    followers = defaultdict(list)
    for task_id, others in waits.items():
        for other in others:
            followers[other].append(task_id)
    tasks = plan.tasks_by_id
    ready = sorted(
        (tasks[task_id].place.order, task_id) for task_id, count in open_waits.items() if not count
    )
    while ready:
        _, task_id = heappop(ready)
        yield tasks[task_id]
        for follower in followers[task_id]:
            open_waits[follower] -= 1
            if not open_waits[follower]:
                heappush(ready, (tasks[follower].place.order, follower))
