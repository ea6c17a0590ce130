"""Where rules stand in for a model whose answers could not be used."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from plans.domain import ids
from plans.domain.coverage import uncovered
from plans.domain.design import Element, Kind
from plans.domain.phrases import listing
from plans.domain.plan import Origin, Phase, Plan, Task
from plans.planning.assembly import assemble
from plans.planning.builtin import plan_design, sketch_area
from plans.planning.model_engine.outline import Area, Outline, PhaseOutline
from plans.planning.model_engine.sitting import Sitting
from plans.planning.model_engine.sorting import Sorting, needs_task
from plans.planning.model_engine.tasks import distinct
from plans.planning.sketch import AreaSketch, PhaseSketch, TaskSketch


def outline_by_rules(sitting: Sitting) -> Outline:
    """The phases and groups of the `builtin` plan, for the model to draft afresh."""
    plan = plan_design(sitting.design, title=sitting.design.title, codebase=sitting.codebase)
    sitting.questions += plan.questions
    phases, sorting = [], Sorting()
    for phase in _sketches(plan):
        for area in phase.areas:
            for element_id in distinct(id_ for sketch in area.tasks for id_ in sketch.task.covers):
                sorting.areas[element_id].append(area.key)
        areas = [
            Area(
                key=area.key,
                title=area.title,
                files=list(distinct(f for s in area.tasks for f in s.task.files)),
            )
            for area in phase.areas
        ]
        if areas:
            criteria = list(phase.exit_criteria)
            phases.append(
                PhaseOutline(title=phase.title, reason=phase.reason, exit_criteria=criteria, areas=areas)
            )
    homes = sorting.homes(plan.elements, phases[0].areas[0].key)
    return Outline(goal=plan.goal, overview=plan.overview, phases=phases, elements=plan.elements, homes=homes)


def tasks_by_rules(
    sitting: Sitting, key: str, area: Area, elements: Sequence[Element], *, whole: bool
) -> list[TaskSketch]:
    """For a part of an area. An area that has no elements at all gets one task, from its outline."""
    if whole:
        task = Task(
            id=key,
            title=area.title,
            objective=area.purpose,
            files=distinct([file for made in area.delivers for file in made.files] or area.files),
            acceptance=distinct(made.what for made in area.delivers) or (area.purpose or area.title,),
            origin=Origin.STANDARD,
        )
        sketches: Sequence[TaskSketch] = [TaskSketch(task=task)]
    else:
        sketches = (
            sketch_area(sitting.design, key, area.title, elements, sitting.codebase).tasks if elements else ()
        )
    needs = tuple(area.needs)
    return [replace(s, task=replace(s.task, depends_on=s.task.depends_on or needs)) for s in sketches]


def finished_by_rules(sitting: Sitting, outline: Outline, plan: Plan) -> Plan:
    """Covers what is still uncovered, and numbers the plan afresh, since mends leave gaps in the ids."""
    left = uncovered(plan)
    if left:
        names = listing([element.id for element in left])
        sitting.fell_back("fill", f"rules planned {names}", "The model left them uncovered.")
    phases = _sketches(plan) or [PhaseSketch(title=plan.title)]
    left_ids = {element.id for element in left}
    # A repeat is covered with its original, if that needs work.
    own_work = [e for e in left if needs_task(e) or (e.same_as and e.same_as not in left_ids)]
    for (at, title), elements in _by_place(outline, plan, own_work).items():
        area = sketch_area(
            sitting.design, f"rules-{at}-{len(phases[at].areas)}", title, elements, sitting.codebase
        )
        phases[at] = _with_area(phases[at], area)
    unbound = {element.id for element in left if element.kind is Kind.CONSTRAINT}
    scoped = tuple(replace(e, applies_to="all") if e.id in unbound else e for e in plan.elements)
    return assemble(replace(plan, elements=scoped), phases)


def _by_place(
    outline: Outline, plan: Plan, elements: Sequence[Element]
) -> dict[tuple[int, str], list[Element]]:
    """By the index of a phase and the title of an area: where the kick-off meant each element to be built."""
    areas = {area.key: area.title for area in outline.areas}
    phase_of = {group.title: at for at, phase in enumerate(plan.phases) for group in phase.groups}
    places = defaultdict(list)
    for element in elements:
        title = areas[outline.homes.get(element.id, [outline.areas[-1].key])[0]]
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
