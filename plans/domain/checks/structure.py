"""Checks on a plan's structure: its ids, dependencies, phases and interfaces, and the age of its last challenge."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from plans.domain.checks.survey import Fault, Survey, TaskWithSubtasks
from plans.domain.fingerprint import fingerprint
from plans.domain.ids import place_of
from plans.domain.plan import Origin, Status
from plans.text.phrases import excerpt, listing

_LONGEST_LOOP_SHOWN = 30


def cycle(survey: Survey) -> Iterator[Fault]:
    for loop in survey.graph.cycles:
        steps = [*loop, loop[0]]
        if len(loop) > _LONGEST_LOOP_SHOWN:
            steps[_LONGEST_LOOP_SHOWN - 1 : -2] = [f"({len(loop) - _LONGEST_LOOP_SHOWN:,} more)"]
        message = (
            f"Tasks wait in a loop, so none can start: {' → '.join(steps)}. "
            f"{_unwritten_wait(survey, loop)}Remove one of the dependencies."
        )
        if len(loop) == 1:
            message = f"{loop[0]} waits for itself: {loop[0]} → {loop[0]}. Remove that dependency."
        yield Fault(loop[0], message, loop)


def _unwritten_wait(survey: Survey, loop: tuple[str, ...]) -> str:
    """Explains a step of the loop that the reader will not find in the task's own `depends_on`."""
    for task_id, target in pairwise([*loop, loop[0]]):
        task = survey.plan.tasks_by_id[task_id]
        if target in task.depends_on:
            continue
        if target.startswith(f"{task_id}."):
            return f"{task_id} waits for {target} because a parent waits for its sub-tasks. "
        if target not in survey.graph.depends_on(task_id):
            return f"{task_id} waits for {target} because a V task waits for the rest of its phase. "
        return f"{task_id} waits for {target} through a sub-task, which goes with its parent. "
    return ""


def unknown_dependency(survey: Survey) -> Iterator[Fault]:
    known = survey.plan.tasks_by_id
    for task in survey.plan.tasks:
        for target in dict.fromkeys(target for target in task.depends_on if target not in known):
            message = (
                f"{task.id} waits for {excerpt(target)}, which is not in the plan. "
                "Correct the id, add that task, or remove the dependency."
            )
            yield Fault(task.id, message, (task.id,))


def later_phase_dependency(survey: Survey) -> Iterator[Fault]:
    known = survey.plan.tasks_by_id
    for task in survey.plan.tasks:
        phase = task.place.phase
        for target in dict.fromkeys(task.depends_on):
            if target in known and (later := place_of(target).phase) > phase:
                message = (
                    f"{task.id} waits for {target}, but phase {later} starts only after phase {phase} ends. "
                    "Move one of them, or remove the dependency."
                )
                yield Fault(task.id, message, (task.id, target))


def duplicate_id(survey: Survey) -> Iterator[Fault]:
    plan = survey.plan
    ids = {
        "tasks": [task.id for task in plan.tasks],
        "elements": [element.id for element in plan.elements],
        "phases": [f"P{phase.number}" for phase in plan.phases],
        "groups": [group.id for phase in plan.phases for group in phase.groups],
        "questions": [question.id for question in plan.questions],
    }
    for things, used in ids.items():
        for id_, times in Counter(used).items():
            if times > 1:
                yield Fault(
                    id_,
                    f"{times} {things} have the id {id_}. Give each its own, or remove the repeats.",
                    tasks=(id_,) if things == "tasks" else (),
                    elements=(id_,) if things == "elements" else (),
                )


def empty_phase(survey: Survey) -> Iterator[Fault]:
    used = {task.place.phase for task in survey.plan.top_level_tasks}
    for number in sorted({phase.number for phase in survey.plan.phases} - used):
        yield Fault(f"P{number}", f"Phase {number} has no task. Give it tasks, or remove it.")
    if not survey.plan.phases and not used:
        yield Fault("P1", "The plan has no phase and no task. Add a phase with tasks.")


def no_tests(survey: Survey) -> Iterator[Fault]:
    phases = defaultdict(list)
    for task in survey.plan.top_level_tasks:
        phases[task.place.phase].append(task)
    for number, tasks in phases.items():
        mends = {}
        if not any(task.is_test for task in tasks):
            mends["T"] = f"P{number}.T.1 to test its work"
        if not any(task.is_validation for task in tasks):
            mends["V"] = f"P{number}.V.1 to say how the phase is shown to be finished"
        is_feature = number not in survey.plan.standard_phases
        if mends and is_feature and not all(task.status.settled for task in tasks):
            missing = " and ".join(f"no {group} task" for group in mends)
            message = f"Phase {number} has {missing}. Add {', and '.join(mends.values())}."
            yield Fault(f"P{number}", message, imported=any(task.origin is Origin.IMPORT for task in tasks))


def stale_review(survey: Survey) -> Iterator[Fault]:
    challenge = survey.plan.challenge
    if challenge and challenge.fingerprint != fingerprint(survey.plan):
        yield Fault("plan", "The plan has changed since its last challenge. Challenge it again.")


def interface_maker(survey: Survey) -> Iterator[Fault]:
    plan = survey.plan
    used = {name for work in survey.open_work for name in _used_by(work)}
    for name, times in Counter(interface.name for interface in plan.interfaces).items():
        maker = plan.tasks_by_id.get(plan.interfaces_by_name[name].made_by)
        if times > 1:
            yield Fault(name, f"The interface “{excerpt(name)}” is defined {times} times. Keep one of them.")
        elif maker is None or (maker.status is Status.SKIPPED and name in used):
            yield Fault(name, f"No task makes the interface “{excerpt(name)}”. Name the task that does.")


def interface_order(survey: Survey) -> Iterator[Fault]:
    plan = survey.plan
    needs = [
        (work.task, name, plan.tasks_by_id.get(maker.place.top_id, maker))
        for work in survey.open_work
        for name in _used_by(work)
        if (interface := plan.interfaces_by_name.get(name))
        and (maker := plan.tasks_by_id.get(interface.made_by))
        and not maker.status.settled
        and maker.place.phase >= work.task.place.phase
    ]
    early = survey.graph.not_waiting([(user.id, maker.id) for user, _, maker in needs])
    for user, name, maker in needs:
        if (user.id, maker.id) in early:
            message = (
                f"{user.id} uses “{excerpt(name)}” and does not come after {maker.id}, which makes it. "
                "Make it wait for that task, or move one of them."
            )
            yield Fault(user.id, message, (user.id, maker.id))


def unknown_interface(survey: Survey) -> Iterator[Fault]:
    for work in survey.open_work:
        if unknown := [name for name in _used_by(work) if name not in survey.plan.interfaces_by_name]:
            message = (
                f"{work.task.id} uses {listing([f'“{excerpt(name)}”' for name in unknown])}, which the plan "
                "does not define. Correct the name, or add the interface."
            )
            yield Fault(work.task.id, message, (work.task.id,))


def _used_by(work: TaskWithSubtasks) -> list[str]:
    return list(dict.fromkeys(name for part in work.parts for name in part.uses))
