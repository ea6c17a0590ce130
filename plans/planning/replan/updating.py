"""Brings the open tasks of a plan up to date with their passages, and removes those that have none left."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from plans.domain.design import Element
from plans.domain.edits import BuildState, add_task, remove_group, remove_task
from plans.domain.edits.labels import with_tasks
from plans.domain.edits.state import family, finished_ids
from plans.domain.plan import Origin, Plan, Status, Task
from plans.planning.replan.rewriting import Rewriting, reading_of, renumbered
from plans.planning.replan.version import Version


def updated(version: Version, plan: Plan, joining: Mapping[str, Sequence[str]], state: BuildState) -> Plan:
    """`joining` holds the new elements that each task is to cover."""
    finished, new_ids = finished_ids(plan), version.changes.new_ids
    withdrawn = {new_ids.get(id_) for id_ in version.dropped}
    tasks, rewritings = [], {}
    for was in version.current.tasks:
        if was.id in finished or was.status is Status.SKIPPED:
            continue
        task = plan.tasks_by_id[was.id]
        gone = withdrawn | _needless(version, was, task, state)
        covers = tuple(id_ for id_ in task.covers if id_ not in gone)
        for id_ in joining.get(task.id, ()):
            covers = _with_element(covers, id_, plan)
        old, new = _elements(version.current, was.covers), _elements(plan, covers)
        task = renumbered(version, replace(task, covers=covers))
        if joining.get(task.id) or len(new) != len(old) or any(id_ in version.reworded for id_ in covers):
            rewritings[task.id] = Rewriting(version, old, new)
            task = rewritings[task.id].task(task)
        tasks.append(task)
    plan = with_tasks(plan, tasks)
    for task_id, rewriting in rewritings.items():
        if task_id in plan.tasks_by_id:
            task = plan.tasks_by_id[task_id]
            is_empty = not any(part.covers for part in family(plan, task))
            plan = _emptied(plan, task, state) if is_empty else _with_steps(plan, task, rewriting, state)
    return plan


def _needless(version: Version, was: Task, task: Task, state: BuildState) -> frozenset[str]:
    """What a follow-up no longer has to cover, if nobody has begun it or given it criteria of their own."""
    reverted = version.reverted.intersection(task.covers)
    if not reverted or state.had_work(was):
        return frozenset()
    why = version.say("follow_up_objective", ids=version.say.series(was.depends_on))
    by_rules = reading_of(version.old_design, _elements(version.current, was.covers), version.codebase).task
    is_untouched = was.objective.startswith(why) and was.acceptance == by_rules.acceptance
    return reverted if is_untouched else frozenset()


def _with_element(covers: tuple[str, ...], element_id: str, plan: Plan) -> tuple[str, ...]:
    """It stands before the first element that follows it in its document."""
    new = plan.elements_by_id[element_id]
    for other in _elements(plan, covers):
        if other.document == new.document and other.lines and new.lines and other.lines > new.lines:
            at = covers.index(other.id)
            return (*covers[:at], element_id, *covers[at:])
    return (*covers, element_id)


def _elements(plan: Plan, ids: Sequence[str]) -> list[Element]:
    return [plan.elements_by_id[id_] for id_ in ids if id_ in plan.elements_by_id]


def _emptied(plan: Plan, task: Task, state: BuildState) -> Plan:
    """What a person or a finding added is theirs to remove, and a phase keeps its last T and V tasks."""
    if task.origin in {Origin.PERSON, Origin.FINDING}:
        return plan
    group_id = task.place.group_id
    is_last = [other.id for other in plan.top_level_tasks if other.place.group_id == group_id] == [task.id]
    if is_last and (task.is_test or task.is_validation):
        return with_tasks(plan, [replace(task, origin=Origin.STANDARD)])
    plan = remove_task(plan, task.id, state)
    binds = any(e.applies_to == (group_id,) for e in plan.elements)
    return remove_group(plan, group_id) if is_last and task.id not in plan.tasks_by_id and not binds else plan


def _with_steps(plan: Plan, task: Task, rewriting: Rewriting, state: BuildState) -> Plan:
    steps = {sub.title: sub for sub in plan.subtasks_of(task) if sub.place.parent_id == task.id}
    titles = rewriting.steps(list(steps))
    fresh = [title for title in titles if title not in steps]
    stale = [s for s in steps.values() if s.title not in titles and not s.status.settled and not s.covers]
    plan = with_tasks(plan, (replace(step, title=title) for step, title in zip(stale, fresh, strict=False)))
    for step in stale[len(fresh) :]:
        plan = remove_task(plan, step.id, state)
    for title in fresh[len(stale) :]:
        plan, _ = add_task(plan, task.id, Task(id="", title=title, owner_type=task.owner_type))
    return plan
