"""Edits to phases. A phase's number is part of its tasks' ids, so a new number gives them new ones."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from plans.domain import ids
from plans.domain.edits.groups import (
    find_group,
    group_like,
    groups_of,
    name_of,
    phase_of,
    remove_group,
    titled,
    with_phase,
)
from plans.domain.edits.relabelling import IdAllocator, once, with_task_ids, with_tasks, without_mentions
from plans.domain.edits.state import NOT_APPROVED, BuildState, find_phase, movable_task
from plans.domain.edits.tasks import add_task, move_task, redirected, remove_task
from plans.domain.plan import Complexity, Origin, Phase, Plan, Task, groups_in_order
from plans.errors import BadInput, WrongState


def add_phase(
    plan: Plan,
    title: str,
    starts_with: Sequence[str],
    state: BuildState = NOT_APPROVED,
    *,
    after: int | None = None,
    reason: str = "",
    exit_criteria: tuple[str, ...] = (),
) -> tuple[Plan, int]:
    """Moves the tasks and groups of `starts_with` to a new phase: the last, or the one behind `after`."""
    task_ids = once(id_ for named in starts_with for id_ in _tasks_named(plan, named))
    if not task_ids:
        raise BadInput("A phase cannot be empty. Name the tasks, or the group, that it starts with.")
    last = max(phase.number for phase in plan.phases)
    number = (last if after is None else after and find_phase(plan, after).number) + 1
    plan, new_ids = _renumbered(
        plan, {p.number: p.number + 1 for p in plan.phases if p.number >= number}, state
    )
    phase = Phase(number=number, title=titled(title, "phase"), reason=reason, exit_criteria=exit_criteria)
    plan = replace(plan, phases=tuple(sorted((*plan.phases, phase), key=lambda phase: phase.number)))
    for task_id in task_ids:
        plan = _moved_to_phase(plan, task_id, number)
    for group_id in once(new_ids.get(id_, id_) for id_ in starts_with if ids.GROUP_ID.fullmatch(id_)):
        plan = remove_group(plan, group_id)
    return _with_closing_tasks(plan, phase), number


def change_phase(
    plan: Plan,
    number: int,
    *,
    title: str | None = None,
    reason: str | None = None,
    exit_criteria: tuple[str, ...] | None = None,
) -> Plan:
    """Changes a phase's title, reason or exit criteria. A value that is not given stays as it is."""
    old = find_phase(plan, number)
    new = replace(
        old,
        title=old.title if title is None else titled(title, "phase"),
        reason=old.reason if reason is None else reason,
        exit_criteria=old.exit_criteria if exit_criteria is None else exit_criteria,
    )
    return with_phase(plan, new)


def remove_phase(plan: Plan, number: int, state: BuildState = NOT_APPROVED) -> Plan:
    """Removes a phase. Its tasks move to the open phase before it or, if there is none, to the next."""
    phase = find_phase(plan, number)
    _refuse_started(plan, [number], state)
    earlier = [p for p in plan.phases if p.number < number and p.number not in state.complete]
    later = [p for p in plan.phases if p.number > number]
    if not earlier and not later:
        raise WrongState(f"No open phase could take the work of phase {number}. Remove its tasks instead.")
    heir = earlier[-1] if earlier else later[0]
    for task in _tasks_of(plan, number):
        if task.is_validation and not task.covers and not task.manual:
            plan = remove_task(plan, task.id, state)
    # A V task waits for the rest of its phase, so none of the rest may wait for it.
    first = min(number, heir.number)
    plan = redirected(plan, {task.id for task in _tasks_of(plan, first) if task.is_validation}, ())
    numbers = IdAllocator(plan)
    new_ids: dict[str, str] = {}
    for group in [group for group in groups_of(plan).values() if phase_of(group.id) == number]:
        if held := [task for task in _tasks_of(plan, number) if task.place.group_id == group.id]:
            plan, home = group_like(plan, group, heir.number)
            new_ids |= {task.id: numbers.take(home) for task in held}
    plan = without_mentions(with_task_ids(plan, new_ids), {f"P{number}", *(g.id for g in phase.groups)})
    plan = change_phase(plan, heir.number, exit_criteria=once(heir.exit_criteria + phase.exit_criteria))
    plan = replace(plan, phases=tuple(p for p in plan.phases if p.number != number))
    return _renumbered(plan, {p.number: p.number - 1 for p in later}, state)[0]


def reorder_phase(plan: Plan, number: int, to: int, state: BuildState = NOT_APPROVED) -> Plan:
    """Moves a phase to the number `to`, and renumbers the phases in between."""
    numbers = sorted(phase.number for phase in plan.phases)
    order = [n for n in numbers if n != find_phase(plan, number).number]
    order.insert(numbers.index(find_phase(plan, to).number), number)
    return _renumbered(
        plan, {old: new for old, new in zip(order, numbers, strict=True) if old != new}, state
    )[0]


def _renumbered(plan: Plan, new: Mapping[int, int], state: BuildState) -> tuple[Plan, Mapping[str, str]]:
    _refuse_started(plan, list(new), state)
    numbers = IdAllocator(plan)
    new_ids = {f"P{old}": f"P{number}" for old, number in new.items()}
    for group in groups_in_order(groups_of(plan).values()):
        if (number := new.get(phase_of(group.id))) is not None:
            name = name_of(group.id)
            new_ids[group.id] = numbers.take(f"P{number}") if name.isdecimal() else f"P{number}.{name}"
    moving = [task for task in plan.top_level_tasks if task.place.phase in new]
    new_ids |= {task.id: numbers.take(new_ids[task.place.group_id]) for task in moving}
    plan = with_tasks(plan, (_retitled(task, new[task.place.phase]) for task in moving))
    phases = (
        replace(
            phase,
            number=new.get(phase.number, phase.number),
            groups=tuple(replace(group, id=new_ids.get(group.id, group.id)) for group in phase.groups),
        )
        for phase in plan.phases
    )
    plan = replace(plan, phases=tuple(sorted(phases, key=lambda phase: phase.number)))
    return with_task_ids(plan, new_ids), new_ids


def _retitled(task: Task, number: int) -> Task:
    """Updates the phase number in the title of a T or V task."""
    if not (task.is_test or task.is_validation):
        return task
    own_phase = rf"(?i)((?:phase|フェーズ|阶段|第) ?){task.place.phase}(?!\d)"
    return replace(task, title=re.sub(own_phase, rf"\g<1>{number}", task.title))


def _refuse_started(plan: Plan, numbers: Sequence[int], state: BuildState) -> None:
    if started := state.pinned(plan).intersection(numbers):
        raise WrongState(
            f"Phase {max(started)} has started, so it keeps its number. Change only later phases."
        )


def _tasks_of(plan: Plan, phase: int) -> list[Task]:
    return [task for task in plan.top_level_tasks if task.place.phase == phase]


def _tasks_named(plan: Plan, id_: str) -> list[str]:
    if ids.TASK_ID.fullmatch(id_):
        return [movable_task(plan, id_).id]
    group = find_group(plan, id_)
    return [task.id for task in plan.top_level_tasks if task.place.group_id == group.id]


def _moved_to_phase(plan: Plan, task_id: str, number: int) -> Plan:
    task = movable_task(plan, task_id)
    plan, group_id = group_like(plan, find_group(plan, task.place.group_id), number)
    return move_task(plan, task.id, group_id)[0]


def _with_closing_tasks(plan: Plan, phase: Phase) -> Plan:
    command = plan.overview.test_command
    passes = f"`{command}` exits 0" if command else "The whole test suite passes"
    closing = Task(
        id="", title="", gates=(command,) if command else (), owner_type="qa", origin=Origin.STANDARD
    )
    tasks = _tasks_of(plan, phase.number)
    work = [task for task in tasks if not task.manual and not task.is_validation]
    if not any(task.is_test for task in tasks):
        test = replace(
            closing,
            title=f"Test the work of phase {phase.number} together",
            depends_on=tuple(task.id for task in work),
            acceptance=tuple(f"A passing test exercises “{task.title}”" for task in work) or (passes,),
        )
        plan, _ = add_task(plan, f"P{phase.number}.{ids.TESTS}", test)
    if not any(task.is_validation for task in tasks):
        validation = replace(
            closing,
            title=f"Validate phase {phase.number}: {phase.title}",
            acceptance=once((passes, *phase.exit_criteria)),
            complexity=Complexity.LOW,
        )
        plan, _ = add_task(plan, f"P{phase.number}.{ids.VALIDATION}", validation)
    return plan
