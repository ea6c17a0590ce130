"""The order of a model's tasks: users after makers, and each group listed as it is built."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

from plans.domain import ids
from plans.domain.edits.relabelling import with_tasks
from plans.domain.fingerprint import fingerprint
from plans.domain.graph import Graph
from plans.domain.plan import Plan, Status, in_order

_TOP_ID = re.compile(rf"(?<![\w.]){ids.GROUP_ID.pattern}\.[0-9]+")


def waiting_for_makers(plan: Plan, before: Plan | None = None) -> Plan:
    """Makes each task depend on the makers of the interfaces that it uses.

    Given `before`, only uses that are new since that plan count.
    """
    known = set(_uses(before)) if before else set()
    makers = defaultdict(list)
    for user, maker in _uses(plan):
        if (user, maker) not in known:
            makers[user].append(maker)
    position = {task.id: at for at, task in enumerate(plan.tasks)}
    waiting = []
    for user, needed in makers.items():
        task = plan.tasks_by_id[user]
        waits = sorted(dict.fromkeys([*task.depends_on, *needed]), key=lambda id_: position.get(id_, -1))
        waiting.append(replace(task, depends_on=tuple(waits)))
    return with_tasks(plan, waiting) if waiting else plan


def _uses(plan: Plan) -> Iterator[tuple[str, str]]:
    """Pairs of a task and the maker of an interface that it uses. A maker in a later phase is left to the checks."""
    for task in plan.tasks:
        for name in task.uses if task.status is Status.TODO else ():
            interface = plan.interfaces_by_name.get(name)
            maker = plan.tasks_by_id.get(interface.made_by) if interface else None
            if maker and maker.place.top_id != task.place.top_id and maker.place.phase <= task.place.phase:
                yield task.id, maker.id


def in_building_order(plan: Plan) -> Plan:
    """Renumbers the tasks in each group so that each comes after those it waits for.

    Ids are swapped, and every mention of them is updated. So use it only on a plan that nobody has seen yet.
    """
    wave = {id_: number for number, tasks in enumerate(Graph(plan).waves) for id_ in tasks}
    groups = defaultdict(list)
    for task in plan.top_level_tasks:
        groups[task.place.group_id].append(task)
    new_ids: dict[str, str] = {}
    for tasks in groups.values():
        listed = [task.id for task in tasks]
        by_wave = sorted(listed, key=wave.__getitem__)
        new_ids |= {old: new for old, new in zip(by_wave, listed, strict=True) if old != new}
    if not new_ids:
        return plan
    was_fresh = plan.challenge and plan.challenge.fingerprint == fingerprint(plan)
    ours = ("overview", "questions", "objections", "challenge", "interfaces", "phases", "tasks", "fallbacks")
    plan = replace(plan, **{name: _renamed(getattr(plan, name), new_ids) for name in ours})
    plan = replace(plan, tasks=in_order(plan.tasks))
    if was_fresh and plan.challenge:
        plan = replace(plan, challenge=replace(plan.challenge, fingerprint=fingerprint(plan)))
    return plan


def _renamed(value: Any, new_ids: Mapping[str, str]) -> Any:
    if type(value) is str:
        return _TOP_ID.sub(lambda found: new_ids.get(found[0], found[0]), value)
    if isinstance(value, tuple):
        return tuple(_renamed(item, new_ids) for item in value)
    if is_dataclass(value) and not isinstance(value, type):
        # An element's id is the design's own, even where it looks like a task's.
        names = (each.name for each in fields(value) if each.name not in {"covers", "references", "elements"})
        return replace(value, **{name: _renamed(getattr(value, name), new_ids) for name in names})
    return value
