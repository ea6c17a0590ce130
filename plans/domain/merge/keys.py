"""Gives each phase, group and task one key in all three plans, whatever its ids in them.

What the live plan holds has its live id as its key. The rest is `new ID` or `gone ID`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from plans.domain.edits.groups import groups_of, name_of
from plans.domain.edits.relabelling import home_of, with_references
from plans.domain.pairing import Pairing
from plans.domain.plan import Group, Phase, Plan, Task


@dataclass(frozen=True)
class Side:
    """One plan, whose references are keys. Its phases, groups and tasks keep their own ids."""

    plan: Plan
    phases: Mapping[str, Phase]
    groups: Mapping[str, Group]
    tasks: Mapping[str, Task]
    homes: Mapping[str, str]
    """For each task and group, the key of what holds it."""


@dataclass(frozen=True)
class Sides:
    base: Side
    proposed: Side
    live: Side


def keyed(base: Plan, proposed: Plan, live: Plan) -> Sides:
    in_live = _counterparts(base, live)
    base_keys = {id_: in_live.get(id_, f"gone {id_}") for id_ in _ids(base)}
    in_base = {new: old for old, new in _counterparts(base, proposed).items()}
    keys = {id_: base_keys[in_base[id_]] if id_ in in_base else f"new {id_}" for id_ in _ids(proposed)}
    live_groups = groups_of(live)
    for id_ in groups_of(proposed).keys() - in_base.keys():
        # Both may have opened a phase's T, V or F group.
        if not name_of(id_).isdecimal() and (twin := f"{keys[home_of(id_)]}.{name_of(id_)}") in live_groups:
            keys[id_] = twin
    return Sides(_side(base, base_keys), _side(proposed, keys), _side(live, {id_: id_ for id_ in _ids(live)}))


def phases_of(plan: Plan) -> dict[str, Phase]:
    """By id, in order, with those that hold a task but are not listed."""
    phases = {task.place.phase: Phase(number=task.place.phase) for task in plan.top_level_tasks}
    phases |= {phase.number: phase for phase in plan.phases}
    return {f"P{number}": phases[number] for number in sorted(phases)}


def _ids(plan: Plan) -> list[str]:
    return [*phases_of(plan), *groups_of(plan), *plan.tasks_by_id]


def _side(plan: Plan, keys: Mapping[str, str]) -> Side:
    plan = with_references(plan, keys)
    groups = groups_of(plan)
    return Side(
        plan,
        phases={keys[id_]: replace(phase, groups=()) for id_, phase in phases_of(plan).items()},
        groups={keys[id_]: group for id_, group in groups.items()},
        tasks={keys[task.id]: task for task in plan.tasks},
        homes={keys[id_]: keys.get(home_of(id_), home_of(id_)) for id_ in (*groups, *plan.tasks_by_id)},
    )


def _counterparts(old: Plan, new: Plan) -> dict[str, str]:
    """For each id of a plan, the id of the same thing in a later one."""
    tasks = Pairing(old.tasks_by_id, new.tasks_by_id)
    tasks.take((id_, id_) for id_ in old.tasks_by_id)
    tasks.take((id_, task.id) for task in new.tasks for id_ in task.former_ids)
    places = [(old.tasks_by_id[a].place, new.tasks_by_id[b].place) for a, b in tasks.pairs.items()]

    phases = Pairing(phases_of(old), phases_of(new))
    phases.by_sign(lambda phase: phase.title and (phase.number, phase.title))
    phases.by_votes((f"P{a.phase}", f"P{b.phase}") for a, b in places if a == b)
    phases.by_sign(lambda phase: phase.title)
    phases.by_votes((f"P{a.phase}", f"P{b.phase}") for a, b in places)
    phases.by_sign(lambda phase: f"P{phase.number}")

    groups = Pairing(groups_of(old), groups_of(new))
    renumbered = {a: b for a, b in phases.pairs.items() if a != b}
    groups.take(
        (id_, f"{phases.pairs.get(home_of(id_))}.{name_of(id_)}")
        for id_ in groups_of(old)
        if home_of(id_) not in renumbered or not name_of(id_).isdecimal()
    )
    moved = [(a.group_id, b.group_id) for a, b in places if a.group.isdecimal() and b.group.isdecimal()]
    groups.by_votes((a, b) for a, b in moved if renumbered.get(home_of(a)) == home_of(b))
    titled = {(home_of(id_), group.title): id_ for id_, group in groups.new.items()}
    groups.take(
        [(id_, titled.get((renumbered.get(home_of(id_), ""), g.title), "")) for id_, g in groups.old.items()]
    )
    return tasks.pairs | phases.pairs | groups.pairs
