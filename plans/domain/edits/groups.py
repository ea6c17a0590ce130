"""Edits to groups, and to the plan's title, goal and overview."""

from dataclasses import replace

from plans.domain import ids
from plans.domain.edits.relabelling import home_of, next_id, without_mentions
from plans.domain.edits.state import NOT_APPROVED, BuildState, find_phase
from plans.domain.plan import Group, Overview, Phase, Plan, groups_in_order
from plans.errors import BadInput, WrongState
from plans.text.phrases import excerpt, listing


def add_group(plan: Plan, phase: int, title: str, state: BuildState = NOT_APPROVED) -> tuple[Plan, str]:
    number = state.landing(plan, find_phase(plan, phase).number)
    group = Group(id=next_id(plan, f"P{number}"), title=titled(title, "group"))
    return with_group(plan, group), group.id


def rename_group(plan: Plan, group_id: str, title: str) -> Plan:
    return with_group(plan, replace(find_group(plan, group_id), title=titled(title, "group")))


def remove_group(plan: Plan, group_id: str) -> Plan:
    group = find_group(plan, group_id)
    if held := [task.id for task in plan.top_level_tasks if task.place.group_id == group.id]:
        raise WrongState(f"{group.id} still holds {listing(held)}. Move or remove its tasks first.")
    phase = find_phase(plan, phase_of(group.id))
    plan = with_phase(plan, replace(phase, groups=tuple(g for g in phase.groups if g.id != group.id)))
    return without_mentions(plan, {group.id})


def find_group(plan: Plan, group_id: str) -> Group:
    """Finds a group, or raises BadInput. A phase's T, V and F groups are found even if it does not list them yet."""
    if match := ids.GROUP_ID.fullmatch(group_id):
        for group in find_phase(plan, int(match[1])).groups:
            if group.id == group_id:
                return group
        if match[2] in ids.STANDARD_GROUPS or any(home_of(task.id) == group_id for task in plan.tasks):
            return Group(id=group_id, title=ids.STANDARD_GROUPS.get(match[2], ""))
    raise BadInput(f"{excerpt(group_id)} is no group of this plan. Name one that it has, or add it first.")


def landing_group(plan: Plan, group_id: str, state: BuildState) -> tuple[Plan, str]:
    """The group that new work should go to, and the plan with that group in it.

    It is the given group, unless its phase is complete. Then it is a group of the same title in the active phase.
    """
    group = find_group(plan, group_id)
    return group_like(plan, group, state.landing(plan, phase_of(group.id)))


def group_like(plan: Plan, group: Group, phase: int) -> tuple[Plan, str]:
    """Finds or adds a group of the same title in another phase. The same constraints apply to it."""
    name = name_of(group.id)
    if name in ids.STANDARD_GROUPS or phase == phase_of(group.id):
        twin = find_group(plan, f"P{phase}.{name}")
    else:
        numbered = (g for g in find_phase(plan, phase).groups if name_of(g.id).isdecimal())
        fresh = Group(id=next_id(plan, f"P{phase}"), title=group.title)
        twin = next((g for g in numbered if g.title == group.title), fresh)
    elements = tuple(
        replace(e, applies_to=(*e.applies_to, twin.id))
        if e.applies_to != "all" and group.id in e.applies_to and twin.id not in e.applies_to
        else e
        for e in plan.elements
    )
    return with_group(replace(plan, elements=elements), twin), twin.id


def with_group(plan: Plan, group: Group) -> Plan:
    phase = find_phase(plan, phase_of(group.id))
    groups = {**{g.id: g for g in phase.groups}, group.id: group}
    return with_phase(plan, replace(phase, groups=groups_in_order(groups.values())))


def with_phase(plan: Plan, phase: Phase) -> Plan:
    return replace(plan, phases=tuple(phase if p.number == phase.number else p for p in plan.phases))


def groups_of(plan: Plan) -> dict[str, Group]:
    """All groups by id, including any that holds a task but is not listed by its phase."""
    held = {task.place.group_id: task.place.group for task in plan.top_level_tasks}
    unlisted = {id_: Group(id=id_, title=ids.STANDARD_GROUPS.get(name, "")) for id_, name in held.items()}
    return unlisted | {group.id: group for phase in plan.phases for group in phase.groups}


def phase_of(group_id: str) -> int:
    return int(group_id.partition(".")[0].removeprefix("P"))


def name_of(group_id: str) -> str:
    """The last part of a group's id: its number, or T, V or F."""
    return group_id.rpartition(".")[2]


def change_head(
    plan: Plan, *, title: str | None = None, goal: str | None = None, overview: Overview | None = None
) -> Plan:
    """Changes the plan's title, goal or overview. A value that is not given stays as it is."""
    return replace(
        plan,
        title=plan.title if title is None else titled(title, "plan"),
        goal=plan.goal if goal is None else goal.strip(),
        overview=overview or plan.overview,
    )


def titled(title: str, thing: str) -> str:
    if not title.strip():
        raise BadInput(f"The {thing} has no title. Give it one.")
    return " ".join(title.split())
