"""Short ways to make plans. What they make passes every check, until a test says otherwise."""

from dataclasses import replace

from plans.domain.design import Element, Kind
from plans.domain.ids import STANDARD_GROUPS
from plans.domain.plan import Group, Origin, Phase, Plan, Task


def _frozen(fields):
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}


def element(element_id, text="A clerk can refund an order.", kind=Kind.REQUIREMENT, **fields):
    defaults = {"needs_work": Kind(kind).usually_needs_work, "document": "design.md", "lines": (1, 1)}
    return Element(id=element_id, text=text, kind=Kind(kind), **_frozen(defaults | fields))


def task(task_id, title="Refund an order", *, after=(), **fields):
    """`after` is short for `depends_on`. A task that covers nothing is of origin `standard`."""
    defaults = {
        "depends_on": after,
        "files": [] if ".V." in task_id else [f"shop/{task_id.lower().replace('.', '_')}.py"],
        "acceptance": ["`pytest` exits 0"],
        "origin": Origin.DESIGN if fields.get("covers") else Origin.STANDARD,
    }
    return Task(id=task_id, title=title, **_frozen(defaults | fields))


def plan(*tasks, **fields):
    """Just these tasks, with the phases and groups that their ids call for."""
    groups = {}
    for place in sorted((each.place for each in tasks), key=lambda place: place.order):
        title = STANDARD_GROUPS.get(place.group, f"Group {place.group}")
        groups.setdefault(place.phase, {})[place.group_id] = Group(id=place.group_id, title=title)
    phases = [Phase(number=n, title=f"Part {n}", groups=tuple(found.values())) for n, found in groups.items()]
    return Plan(tasks=tasks, **_frozen({"title": "Refunds", "phases": phases} | fields))


def sound_plan(*tasks, **fields):
    """As `plan`, with a T and a V task added to each phase that lacks them."""
    tasks = tasks or (task("P1.1.1"),)
    groups = {each.place.group_id for each in tasks}
    added = [
        task(f"P{phase}.{group}.1", title)
        for phase in {each.place.phase for each in tasks}
        for group, title in [("T", "Test a refund"), ("V", "All tests pass")]
        if f"P{phase}.{group}" not in groups
    ]
    return plan(*sorted([*tasks, *added], key=lambda each: each.place.order), **fields)


def with_task(base, task_id, **changes):
    """A copy of a plan in which one task is changed."""
    tasks = (replace(each, **_frozen(changes)) if each.id == task_id else each for each in base.tasks)
    return replace(base, tasks=tuple(tasks))
