"""Edits to interfaces. An interface is known by its name, so the name never changes."""

from dataclasses import replace

from plans.domain.edits.relabelling import once, with_tasks
from plans.domain.edits.state import find_task, finished_ids
from plans.domain.plan import Interface, Plan, Status
from plans.errors import BadInput, NotFound, WrongState
from plans.text.phrases import excerpt

LONGEST_NAME = 200


def find_interface(plan: Plan, name: str) -> Interface:
    if name not in plan.interfaces_by_name:
        raise NotFound(f"The plan has no interface called “{excerpt(name)}”.")
    return plan.interfaces_by_name[name]


def add_interface(plan: Plan, interface: Interface) -> Plan:
    if not 0 < len(interface.name) <= LONGEST_NAME or interface.name != " ".join(interface.name.split()):
        raise BadInput(f"An interface needs a name of up to {LONGEST_NAME} characters, on one line.")
    if interface.name in plan.interfaces_by_name:
        raise WrongState(f"There is an interface called “{interface.name}”. Edit it, or choose another name.")
    return replace(plan, interfaces=(*plan.interfaces, _checked(plan, interface)))


def change_interface(plan: Plan, interface: Interface) -> Plan:
    """Replaces the interface of this name. If an import defined the name several times, all are replaced."""
    new = _checked(plan, interface, find_interface(plan, interface.name).made_by)
    return replace(plan, interfaces=once(new if old.name == new.name else old for old in plan.interfaces))


def remove_interface(plan: Plan, name: str) -> Plan:
    """Removes an interface, and takes it out of the `uses` of every open task."""
    find_interface(plan, name)
    finished = finished_ids(plan)
    users = (task for task in plan.tasks if name in task.uses and task.id not in finished)
    plan = with_tasks(plan, (replace(t, uses=tuple(each for each in t.uses if each != name)) for t in users))
    return replace(plan, interfaces=tuple(each for each in plan.interfaces if each.name != name))


def affected_by(plan: Plan, name: str) -> tuple[str, ...]:
    """The ids of the top-level tasks whose briefs quote it. Its maker comes first."""
    interface = plan.interfaces_by_name.get(name)
    maker = [task for task in plan.tasks if interface and task.id == interface.made_by]
    users = [task for task in plan.tasks if name in task.uses]
    return once(task.place.top_id for task in (*maker, *users) if task.status is not Status.SKIPPED)


def _checked(plan: Plan, interface: Interface, old_maker: str | None = None) -> Interface:
    if not interface.definition.strip():
        raise BadInput(f"“{excerpt(interface.name)}” needs a definition. Write its exact shape.")
    if interface.made_by == old_maker:
        return interface
    if not interface.made_by:
        raise BadInput(f"Name the task that makes “{excerpt(interface.name)}”.")
    return replace(interface, made_by=find_task(plan, interface.made_by).id)
