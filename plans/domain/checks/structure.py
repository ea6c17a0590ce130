"""Checks on ids, order and phases, and that the last challenge still speaks for the plan."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from plans.domain.checks.survey import Fault, Survey
from plans.domain.fingerprint import fingerprint
from plans.domain.ids import place_of
from plans.domain.plan import Origin
from plans.text.phrases import excerpt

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
