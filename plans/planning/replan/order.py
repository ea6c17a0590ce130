"""Fits changed work into the order of the plan: it is tested and validated, and collides with nothing."""

from collections.abc import Sequence
from dataclasses import replace

from plans.domain.checks import check
from plans.domain.edits import BuildState, add_task
from plans.domain.edits.relabelling import once, with_tasks
from plans.domain.paths import file_key
from plans.domain.plan import Origin, Plan, Status, Task
from plans.planning.assembly import order_shared_files
from plans.planning.replan.version import Version


def fitted_in(version: Version, plan: Plan, state: BuildState, exempt_files: Sequence[str]) -> Plan:
    known = version.current.tasks_by_id
    added = [task for task in plan.top_level_tasks if task.id not in known and not task.manual]
    for task in added:
        if task.place.group.isdecimal():
            plan = _tested(version, plan, task)
    for phase in sorted({task.place.phase for task in added}):
        plan = _validated(plan, phase, state)
    return _without_collisions(version.current, _without_stale_criteria(version, plan), exempt_files)


def _tested(version: Version, plan: Plan, task: Task) -> Plan:
    """The T task that tests what it follows waits for it too."""
    tests = [t for t in plan.top_level_tasks if t.is_test and t.place.phase == task.place.phase]
    waiting = [test for test in tests if test.status is Status.TODO and not test.manual]
    if not waiting or any(task.id in test.depends_on for test in tests):
        return plan
    test = next((test for test in waiting if set(test.depends_on) & set(task.depends_on)), waiting[0])
    earlier = (plan.tasks_by_id[id_] for id_ in test.depends_on if id_ in plan.tasks_by_id)
    names_each = any(_criterion(version, other) in test.acceptance for other in earlier)
    acceptance = once((*test.acceptance, _criterion(version, task))) if names_each else test.acceptance
    return with_tasks(plan, [replace(test, depends_on=(*test.depends_on, task.id), acceptance=acceptance)])


def _validated(plan: Plan, phase: int, state: BuildState) -> Plan:
    """Work that arrives after a phase was validated has it validated again."""
    validations = [
        t for t in plan.top_level_tasks if t.is_validation and t.place.phase == phase and not t.manual
    ]
    if not validations or not all(task.status.settled for task in validations):
        return plan
    again = replace(
        validations[-1], covers=(), references=(), depends_on=(), origin=Origin.STANDARD, source_id=None
    )
    return add_task(plan, again.place.group_id, again, state)[0]


def _without_stale_criteria(version: Version, plan: Plan) -> Plan:
    """A T task's criteria name the tasks that it tests."""
    renamed = {}
    for was in version.current.top_level_tasks:
        now = plan.tasks_by_id.get(was.id)
        is_gone = now is None or now.status is Status.SKIPPED is not was.status
        renamed[_criterion(version, was)] = _criterion(version, now) if now and not is_gone else ""
    tests = []
    for test in plan.top_level_tasks:
        if test.is_test and not test.status.settled:
            criteria = tuple(filter(None, (renamed.get(line, line) for line in test.acceptance)))
            tests.append(replace(test, acceptance=criteria or test.acceptance))
    return with_tasks(plan, tests)


def _criterion(version: Version, task: Task) -> str:
    return version.say("test_criterion", subject=task.title)


def _without_collisions(current: Plan, plan: Plan, exempt_files: Sequence[str]) -> Plan:
    """Tasks that newly share a file take turns, and one in progress goes first."""
    before, after = (check(each, exempt_files=exempt_files) for each in (current, plan))
    known = {(p.subject, p.tasks) for p in before.problems if p.code == "file-conflict"}
    new = [p for p in after.errors if p.code == "file-conflict" and (p.subject, p.tasks) not in known]
    if not new:
        return plan
    tasks = dict(plan.tasks_by_id)
    for problem in new:
        busy = [id_ for id_ in problem.tasks if tasks[id_].status is Status.IN_PROGRESS]
        for id_ in problem.tasks:
            if id_ not in busy:
                tasks[id_] = replace(tasks[id_], depends_on=once((*tasks[id_].depends_on, *busy)))
    contested = {(id_, problem.subject) for problem in new for id_ in problem.tasks}
    rivals = (
        replace(task, files=tuple(f for f in task.files if (task.place.top_id, file_key(f)) in contested))
        for task in tasks.values()
    )
    ordered = order_shared_files(replace(plan, tasks=tuple(rivals)), exempt_files)
    return with_tasks(plan, (replace(tasks[task.id], depends_on=task.depends_on) for task in ordered.tasks))
