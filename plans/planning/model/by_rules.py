"""Where rules stand in for the part of a plan whose answers could not be used."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from plans.domain import ids
from plans.domain.coverage import uncovered
from plans.domain.design import Element, Kind
from plans.domain.plan import Origin, Phase, Plan, Task
from plans.planning.assembly import AreaSketch, PhaseSketch, TaskSketch, assemble, numbering
from plans.planning.model.layout import Area, Layout
from plans.planning.model.session import Session
from plans.planning.model.sorting import needs_task
from plans.planning.model.tasks import distinct
from plans.planning.outline import sketch_area
from plans.text.phrases import listing


def tasks_by_rules(session: Session, key: str, area: Area, elements: Sequence[Element]) -> list[TaskSketch]:
    """For a part of an area. An area that has no elements at all gets one task, from the layout."""
    if elements:
        sketches = sketch_area(session.design, key, area.title, elements, session.codebase).tasks
    else:
        task = Task(
            id=key,
            title=area.title,
            objective=area.purpose,
            files=distinct(area.files),
            acceptance=(area.purpose or area.title,),
            origin=Origin.STANDARD,
        )
        sketches = (TaskSketch(task=task),)
    return [replace(sketch, task=replace(sketch.task, uses=distinct(area.uses))) for sketch in sketches]


def finished_by_rules(session: Session, layout: Layout, plan: Plan) -> Plan:
    """Covers what is still uncovered, and numbers the plan afresh, since mends leave gaps in the ids."""
    left = uncovered(plan)
    if left:
        names = listing([element.id for element in left])
        session.fell_back("fill", f"rules planned {names}", "The model left them uncovered.")
    phases = _sketches(plan) or [PhaseSketch(title=plan.title)]
    left_ids = {element.id for element in left}
    # A repeat is covered with its original, if that needs work.
    own_work = [e for e in left if needs_task(e) or (e.same_as and e.same_as not in left_ids)]
    for (at, title), elements in _by_place(layout, plan, own_work).items():
        area = sketch_area(
            session.design, f"rules-{at}-{len(phases[at].areas)}", title, elements, session.codebase
        )
        phases[at] = _with_area(phases[at], area)
    unbound = {element.id for element in left if element.kind is Kind.CONSTRAINT}
    scoped = tuple(replace(e, applies_to="all") if e.id in unbound else e for e in plan.elements)
    new_ids = numbering(phases)
    interfaces = tuple(replace(each, made_by=new_ids.get(each.made_by, "")) for each in plan.interfaces)
    return assemble(replace(plan, elements=scoped, interfaces=interfaces), phases)


def _by_place(
    layout: Layout, plan: Plan, elements: Sequence[Element]
) -> dict[tuple[int, str], list[Element]]:
    """By the index of a phase and the title of an area: where the kick-off meant each element to be built."""
    areas = {area.key: area.title for area in layout.areas}
    phase_of = {group.title: at for at, phase in enumerate(plan.phases) for group in phase.groups}
    places = defaultdict(list)
    for element in elements:
        title = areas[layout.homes.get(element.id, [layout.areas[-1].key])[0]]
        places[phase_of.get(title, len(plan.phases) - 1), title].append(element)
    return places


def _with_area(phase: PhaseSketch, added: AreaSketch) -> PhaseSketch:
    home = next((area for area in phase.areas if area.title == added.title), None)
    areas = [replace(area, tasks=area.tasks + added.tasks) if area is home else area for area in phase.areas]
    return replace(phase, areas=tuple(areas if home else [*areas, added]))


def _sketches(plan: Plan) -> list[PhaseSketch]:
    """The plan as a sketch again, with its ids as the keys."""
    tasks = defaultdict(list)
    for task in plan.top_level_tasks:
        steps = tuple(step.title for step in plan.subtasks_of(task))
        tasks[task.place.group_id].append(TaskSketch(task=task, steps=steps))

    def sketch(phase: Phase) -> PhaseSketch:
        numbered = (group for group in phase.groups if group.id[-1].isdecimal())
        return PhaseSketch(
            title=phase.title,
            reason=phase.reason,
            exit_criteria=phase.exit_criteria,
            areas=tuple(AreaSketch(key=g.id, title=g.title, tasks=tuple(tasks[g.id])) for g in numbered),
            tests=tuple(tasks[f"P{phase.number}.{ids.TESTS}"]),
            validations=tuple(tasks[f"P{phase.number}.{ids.VALIDATION}"]),
        )

    return [sketch(phase) for phase in plan.phases]
