"""Allocates unused ids, and updates every reference in a plan when ids change."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from plans.domain.design import Element
from plans.domain.edits.state import family
from plans.domain.plan import Plan, Task, Waiver, in_order

T = TypeVar("T")
_ABOUT_AN_ELEMENT = "uncovered-element"
_ABOUT_A_FILE = "file-conflict"


class IdAllocator:
    """Hands out ids that the plan has never used, not even for a task that was moved or removed."""

    def __init__(self, plan: Plan) -> None:
        self.used: set[str] = set()
        self._highest: dict[str, int] = defaultdict(int)
        self.reserve(plan.retired_ids)
        self.reserve(id_ for task in plan.tasks for id_ in (task.id, *task.former_ids))
        self.reserve(group.id for phase in plan.phases for group in phase.groups)

    def reserve(self, ids: Iterable[str]) -> None:
        for id_ in ids:
            while id_ and id_ not in self.used:
                self.used.add(id_)
                id_, _, last = id_.rpartition(".")
                if last.isdecimal():
                    self._highest[id_] = max(self._highest[id_], int(last))

    def take(self, home: str) -> str:
        """The next id in a phase (`P2`), in a group or under a task."""
        id_ = f"{home}.{self._highest[home] + 1}"
        self.reserve([id_])
        return id_


def once(items: Iterable[T]) -> tuple[T, ...]:
    """The items in order, without duplicates."""
    return tuple(dict.fromkeys(items))


def with_tasks(plan: Plan, tasks: Iterable[Task]) -> Plan:
    """Each of these tasks replaces the one with its id, or takes its place in reading order."""
    merged = {**plan.tasks_by_id, **{task.id: task for task in tasks}}
    return replace(plan, tasks=in_order(merged.values()))


def with_references(plan: Plan, new_ids: Mapping[str, str]) -> Plan:
    """Updates references to renamed tasks, groups and phases (as `P2`), but not their own ids."""
    return replace(
        plan,
        tasks=tuple(_following(task, new_ids, "depends_on") for task in plan.tasks),
        interfaces=tuple(replace(i, made_by=new_ids.get(i.made_by, i.made_by)) for i in plan.interfaces),
        objections=tuple(_following(objection, new_ids, "tasks") for objection in plan.objections),
        elements=tuple(
            e if e.applies_to == "all" else _following(e, new_ids, "applies_to") for e in plan.elements
        ),
        waivers=tuple(
            w if w.code in {_ABOUT_AN_ELEMENT, _ABOUT_A_FILE} else _about(w, new_ids) for w in plan.waivers
        ),
    )


def with_task_ids(plan: Plan, new_ids: Mapping[str, str]) -> Plan:
    """Moves tasks to unused ids, with their sub-tasks. `new_ids` may also name groups and phases."""
    moves = dict(new_ids)
    for old_id, new_id in new_ids.items():
        if task := plan.tasks_by_id.get(old_id):
            moves |= {part.id: new_id + part.id.removeprefix(old_id) for part in family(plan, task)}
    plan = with_references(plan, moves)
    tasks = (
        replace(task, id=moves[task.id], former_ids=task.all_ids) if task.id in moves else task
        for task in plan.tasks
    )
    return with_tasks(replace(plan, tasks=()), tasks)


def without_mentions(plan: Plan, gone: Collection[str]) -> Plan:
    """Removes references to these tasks, groups or phases from objections, waivers and constraints.

    An interface is removed with its maker. If a task still uses it, it stays without a maker, and the checks
    report that.
    """
    used = {name for task in plan.tasks for name in task.uses}
    return replace(
        plan,
        interfaces=tuple(
            replace(interface, made_by="") if interface.made_by in gone else interface
            for interface in plan.interfaces
            if interface.made_by not in gone or interface.name in used
        ),
        objections=tuple(_omitting(objection, gone, "tasks") for objection in plan.objections),
        elements=tuple(
            e if e.applies_to == "all" else _omitting(e, gone, "applies_to") for e in plan.elements
        ),
        waivers=tuple(
            w for w in plan.waivers if w.code in {_ABOUT_AN_ELEMENT, _ABOUT_A_FILE} or w.subject not in gone
        ),
    )


def with_element_ids(plan: Plan, new_ids: Mapping[str, str]) -> Plan:
    def renamed(element: Element) -> Element:
        original = element.same_as and new_ids.get(element.same_as, element.same_as)
        return replace(element, id=new_ids.get(element.id, element.id), same_as=original)

    new_ids = {old: new for old, new in new_ids.items() if old != new}
    if not new_ids:
        return plan
    return replace(
        plan,
        elements=tuple(map(renamed, plan.elements)),
        tasks=tuple(_following(task, new_ids, "covers", "references") for task in plan.tasks),
        questions=tuple(_following(question, new_ids, "elements") for question in plan.questions),
        objections=tuple(_following(objection, new_ids, "elements") for objection in plan.objections),
        waivers=tuple(_about(w, new_ids) if w.code == _ABOUT_AN_ELEMENT else w for w in plan.waivers),
    )


def without_elements(plan: Plan, gone: Collection[str], sparing: Collection[str]) -> Plan:
    """Removes the links to these elements, except from the spared tasks."""
    return replace(
        plan,
        elements=tuple(replace(e, same_as=None) if e.same_as in gone else e for e in plan.elements),
        tasks=tuple(t if t.id in sparing else _omitting(t, gone, "covers", "references") for t in plan.tasks),
        questions=tuple(_omitting(question, gone, "elements") for question in plan.questions),
        objections=tuple(_omitting(objection, gone, "elements") for objection in plan.objections),
        waivers=tuple(w for w in plan.waivers if w.code != _ABOUT_AN_ELEMENT or w.subject not in gone),
    )


def next_id(plan: Plan, group_id: str) -> str:
    """The id of the next task in a group, or of the next sub-task of a task."""
    return IdAllocator(plan).take(group_id)


def home_of(id_: str) -> str:
    """The id of the container: a sub-task's parent, a task's group, or a group's phase."""
    return id_.rpartition(".")[0]


def _about(waiver: Waiver, new_ids: Mapping[str, str]) -> Waiver:
    return replace(waiver, subject=new_ids.get(waiver.subject, waiver.subject))


def _following(item: T, new_ids: Mapping[str, str], *names: str) -> T:
    for name in names:
        ids = getattr(item, name)
        if any(new_ids.get(id_, id_) != id_ for id_ in ids):
            item = replace(item, **{name: once(new_ids.get(id_, id_) for id_ in ids)})  # type: ignore[type-var]
    return item


def _omitting(item: T, gone: Collection[str], *names: str) -> T:
    for name in names:
        ids = getattr(item, name)
        if any(id_ in gone for id_ in ids):
            item = replace(item, **{name: tuple(id_ for id_ in ids if id_ not in gone)})  # type: ignore[type-var]
    return item
