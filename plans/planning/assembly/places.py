"""Gives each sketched phase, area and task its place, and turns keys into ids."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from plans.domain import ids
from plans.domain.design import Element
from plans.domain.plan import Group, Phase, Plan, Task
from plans.planning.assembly.closing_tasks import with_closing_tasks
from plans.planning.phrases import Phrases, phrases_for
from plans.planning.sketch import AreaSketch, PhaseSketch, TaskSketch


def assemble(base: Plan, phases: Sequence[PhaseSketch]) -> Plan:
    """`base` with the sketched phases and tasks. An unknown key is kept, for the checks to report."""
    say = phrases_for(element.text for element in base.elements)
    phases = with_closing_tasks(_without_empty(phases), base.overview, say)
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
