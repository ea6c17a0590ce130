"""Follow-up tasks. A done task is never rewritten, so when more is asked of it, a new task does the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from plans.domain.edits import BuildState, add_task
from plans.domain.edits.groups import landing_group, name_of, phase_of
from plans.domain.edits.relabelling import once, with_tasks
from plans.domain.fixes import with_fixes
from plans.domain.ownership import files_of, parts_of
from plans.domain.paths import file_key
from plans.domain.plan import Complexity, Plan, Status, Task
from plans.domain.terms import BriefChange, TermKind


@dataclass(frozen=True)
class Owed:
    """What the work of a done task still lacks."""

    why: str
    criteria: Sequence[str]
    covers: Sequence[str] = ()
    """With none, the follow-up covers all that the done task does."""


def owed_for(change: BriefChange) -> Owed:
    """What a task still owes when its brief changed while it was being built."""
    criteria = [
        term.text if term.kind is TermKind.CRITERION else f"The work meets the new {term.kind}: {term.text}"
        for term in change.added
    ]
    lines = "\n".join(f"- {line}" for line in change.lines)
    return Owed(
        f"Its brief changed while it was being worked on, and the work was done to the old one.\n\n{lines}",
        criteria,
        [term.element for term in change.added if term.kind is TermKind.REQUIREMENT],
    )


def with_follow_up(plan: Plan, done_id: str, owed: Owed, state: BuildState) -> tuple[Plan, str]:
    """Adds a follow-up to a done task, and returns the plan and the new task's id."""
    done = plan.tasks_by_id[done_id]
    parts = parts_of(plan, done)
    task = Task(
        id="",
        title=f"Follow up: {done.title}",
        objective=f"Bring the work of {done.id} up to date. {owed.why}",
        covers=_covers(plan, done, owed),
        references=once(id_ for part in parts for id_ in part.references),
        depends_on=(done.id,),
        uses=_interfaces(plan, done),
        files=files_of(plan, done),
        acceptance=once(owed.criteria),
        gates=once(gate for part in parts for gate in part.gates),
        owner_type=done.owner_type,
        complexity=Complexity.LOW,
        manual=done.manual,
        origin=done.origin,
    )
    if done.manual or done.is_validation:
        plan, key = add_task(plan, done.place.group_id, task, state)
    else:  # As with a fix, a validation that has begun says nothing of it.
        plan, group = landing_group(plan, done.place.group_id, state)
        plan, [key] = with_fixes(plan, phase_of(group), [(name_of(group), task)])
    return _awaited(plan, done, plan.tasks_by_id[key]), key


def with_more_owed(plan: Plan, done_id: str, follow_up_id: str, owed: Owed) -> Plan:
    """Adds further work to a follow-up that already exists."""
    task = plan.tasks_by_id[follow_up_id]
    task = replace(
        task,
        objective=task.objective if owed.why in task.objective else f"{task.objective}\n\n{owed.why}",
        covers=once((*task.covers, *_covers(plan, plan.tasks_by_id[done_id], owed))),
        uses=once((*task.uses, *_interfaces(plan, plan.tasks_by_id[done_id]))),
        acceptance=once((*task.acceptance, *owed.criteria)),
    )
    return with_tasks(plan, [task])


def _covers(plan: Plan, done: Task, owed: Owed) -> tuple[str, ...]:
    return once(owed.covers or (id_ for part in parts_of(plan, done) for id_ in part.covers))


def _interfaces(plan: Plan, done: Task) -> tuple[str, ...]:
    """All that it made or used, so that the follow-up's brief quotes them as they are now."""
    used = (name for part in parts_of(plan, done) for name in part.uses if name in plan.interfaces_by_name)
    return once((*_made_by(plan, done), *used))


def _made_by(plan: Plan, done: Task) -> list[str]:
    family = {part.id for part in parts_of(plan, done)}
    return [interface.name for interface in plan.interfaces if interface.made_by in family]


def _awaited(plan: Plan, done: Task, follow_up: Task) -> Plan:
    """Makes unstarted tasks wait for the follow-up if they build on the done task or write the same files."""
    files, phase = set(map(file_key, follow_up.files)), follow_up.place.phase
    family = {done.id, *(sub.id for sub in plan.subtasks_of(done))}
    made = set(_made_by(plan, done))

    def waits(task: Task) -> bool:
        if task.status.settled or task.status is Status.IN_PROGRESS or task.id == follow_up.id:
            return False
        if task.place.phase != phase:
            return task.place.phase > phase and done.manual and done.id in task.depends_on
        if follow_up.is_validation and not task.is_validation:
            return False  # A V task waits for the rest of its phase, so that would be a cycle.
        builds_on = any(
            family.intersection(part.depends_on) or made.intersection(part.uses)
            for part in parts_of(plan, task)
        )
        return builds_on or not files.isdisjoint(map(file_key, files_of(plan, task)))

    waiting = filter(waits, plan.top_level_tasks)
    return with_tasks(plan, [replace(t, depends_on=(*t.depends_on, follow_up.id)) for t in waiting])
